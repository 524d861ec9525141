// Moving between lists and videos, and keeping the page up with the service.

import { call } from "./api.js";
import { retrainingOutcome } from "./model_words.js";
import { cards, genreNamed, inView, state, tidied, update } from "./state.js";

export const PAGE = 36;
const [BUSY_POLL_MS, IDLE_POLL_MS] = [500, 2000];
const NOT_LISTS = ["genres", "groups"];
let lastStep = Promise.resolve();

/** Run steps one after another, so that an answer from the service never overtakes a later one. */
function inTurn(step) {
  const done = lastStep.then(step);
  lastStep = done.catch(() => {});
  return done;
}

/** Do something that the person asked for. Its failure shows until they do something else. */
export function act(step) {
  update({ error: null });
  return inTurn(step).catch((error) => update({ error: `That did not go through. ${error.message}` }));
}

/** Return the changes that bring a video into view. Marks belong to the selection, if there is one. */
export function viewing(card) {
  const marked = state.selected.size ? state.marked : null;
  return { place: tidied({ ...state.place, video: card?.number }), seen: card?.version ?? 0, marked };
}

export function open(number) {
  const card = cards().find((one) => one.number === number);
  if (card && card !== inView()) update(viewing(card));
}

export const move = (by) => open(cards()[cards().indexOf(inView()) + by]?.number);

export function go(place, { remember = true } = {}) {
  update({ place: tidied(place), list: null, groups: null, selected: new Map(), marked: null }, { remember });
  // An address copied from a colleague may name a video of their queue.
  const named = (list) => (state.place.view === "queue" ? list.videos.find(isInView) : list.in_view);
  const done = act(() => refresh((list) => named(list) ?? list.videos[0]));
  if (state.place.view === "groups") {
    done.then(() => call("GET", "/groups")).then(
      (groups) => update({ groups }),
      (error) => update({ groups: [], error: error.message }),
    );
  }
  return done;
}

export function turnPage(by) {
  go({ ...state.place, video: null, offset: Math.max(0, Number(state.place.offset ?? 0) + by * PAGE) || null });
}

/** Fetch the overview and the list. `choose` picks the video to show from the new list. */
export async function refresh(choose) {
  await loadOverview();
  await loadList(choose);
}

const isInView = (card) => card.number === Number(state.place.video);
const listAsked = () => JSON.stringify({ ...state.place, video: null });

async function loadOverview() {
  const [before, overview] = [state.overview, await call("GET", "")];
  const news = { overview, offline: null };
  if (overview.reading_error && overview.reading_error !== before?.reading_error) {
    news.error = `Reading stopped: ${overview.reading_error}`;
  }
  if (before && overview.retrainings > before.retrainings) {
    if (overview.retraining_error) Object.assign(news, { said: "", error: `Retraining failed: ${overview.retraining_error}` });
    else news.said = retrainingOutcome(overview.models.at(-1));
  }
  // Until the list has the new model's suggestions too, the page must not announce that model.
  Object.assign(state, news);
}

async function loadList(choose) {
  if (NOT_LISTS.includes(state.place.view)) return update({});
  if (state.place.genre && !genreNamed(state.place.genre)) update({ place: tidied({ ...state.place, genre: null }) });
  const asked = listAsked();
  const list = await call("GET", "/videos", state.place);
  if (asked !== listAsked()) return;
  if (!list.videos.length && Number(state.place.offset)) {
    update({ place: tidied({ ...state.place, offset: Math.max(0, Math.ceil(list.total / PAGE) - 1) * PAGE || null }) });
    return loadList(choose);
  }
  const listed = new Set(list.videos.map(({ number }) => number));
  Object.assign(state, { list, selected: new Map([...state.selected].filter(([number]) => listed.has(number))) });
  update(choose || !inView() ? viewing(choose ? choose(list) : list.videos[0]) : {});
}

/** Keep up with reading, retraining and other people, for as long as the page is open. */
export async function follow() {
  let listed = {}; // The overview as it was when this loop last fetched the list.
  for (;;) {
    const { retraining, updating } = state.overview ?? {};
    await new Promise((resolve) => setTimeout(resolve, retraining || updating ? BUSY_POLL_MS : IDLE_POLL_MS));
    await inTurn(async () => {
      await loadOverview();
      const { order, model } = state.overview;
      // Asking for the queue keeps it reserved. Other lists hold still under a selection.
      const due = state.place.view === "queue" || model !== listed.model || (order !== listed.order && !state.selected.size);
      await (due ? loadList() : update({}));
      if (due) listed = { order, model };
    }).catch((error) => update({ offline: error.message }));
  }
}
