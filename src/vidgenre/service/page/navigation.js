// Moving between lists and videos, and keeping the page up with the service.

import { call, UNREACHABLE } from "./api.js";
import { retrainingOutcome } from "./model_words.js";
import { cards, genreNamed, inView, isHandedOut, isReading, state, tidied, update } from "./state.js";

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
  const failed = "That did not go through.";
  // `offline` ends by itself, as soon as the service answers again.
  return inTurn(step).catch(({ message }) => update(message === UNREACHABLE ? { offline: message, said: failed } : { error: `${failed} ${message}` }));
}

/** Return the changes that bring a video into view. Marks belong to the selection, if there is one. */
export function viewing(card) {
  const marked = state.selected.size ? state.marked : null;
  return { place: tidied({ ...state.place, video: card?.number }), seen: card?.version ?? 0, marked, segment: null };
}

export function open(number) {
  const card = cards().find((one) => one.number === number);
  if (card && card !== inView()) update(viewing(card));
}

export const move = (by) => open(cards()[cards().indexOf(inView()) + by]?.number);

export function go(place, { remember = true } = {}) {
  update({ place: tidied(place), list: null, listedAt: null, groups: null, selected: new Map(), marked: null, segment: null }, { remember });
  // An address copied from a colleague may name a video of their queue.
  const named = (list) => (isHandedOut() ? list.videos.find(isInView) : list.in_view);
  return act(() => refresh((list) => named(list) ?? list.videos[0]));
}

export const offset = () => Number(state.place.offset ?? 0);
export const hasNextPage = () => offset() + state.list.per_page < state.list.total;
const pageAt = (by) => tidied({ ...state.place, video: null, offset: Math.max(0, offset() + by * state.list.per_page) || null });
export const turnPage = (by) => go(pageAt(by));

/** Move on from videos that were just decided, and never back to one that the next key would relabel. */
export async function moveOn(decided) {
  if (!state.list) return; // The person has turned to another list meanwhile.
  const [before, asked] = [cards(), listAsked()];
  const following = before.slice(Math.max(0, before.indexOf(inView()))).filter(({ number }) => !decided.includes(number));
  const isNew = ({ number, by }) => by !== "person" && !before.some((card) => card.number === number);
  let isLast = false;
  await refresh(({ videos }) => {
    const listed = (card) => videos.find(({ number }) => number === card.number);
    const next = following.map(listed).find(Boolean) ?? (isHandedOut() ? videos[0] : videos.find(isNew));
    isLast = !next;
    return next ?? videos.find(isInView) ?? videos.at(-1);
  });
  if (!isLast || !inView() || asked !== listAsked()) return;
  if (!hasNextPage()) return update({ said: `${state.said} That was the last of this list.` });
  update({ place: pageAt(1), list: null }, { remember: true });
  await loadList();
}

/** Fetch the overview and the list. `choose` picks the video to show from the new list. */
export async function refresh(choose) {
  await loadOverview();
  await loadList(choose);
  showOverview();
}

const isInView = (card) => card.number === Number(state.place.video);
const listAsked = () => JSON.stringify({ ...state.place, video: null });

/** Return what is wrong with the service's own work, for as long as it is. */
function troubles({ reading_error: reading, retraining_error: retraining } = {}) {
  return [reading && `Reading stopped: ${reading}`, retraining && `Retraining failed: ${retraining}`];
}

async function loadOverview() {
  const [before, overview] = [state.overview, await call("GET", "")];
  const [[wasReading, wasRetraining], [reading, retraining]] = [troubles(before ?? {}), troubles(overview)];
  const news = { overview, offline: null };
  if ([wasReading, wasRetraining].includes(state.error) && ![reading, retraining].includes(state.error)) news.error = null;
  if (reading && reading !== wasReading) news.error = reading;
  if (before && overview.retrainings > before.retrainings) {
    Object.assign(news, retraining ? { error: retraining } : { said: retrainingOutcome(overview.models.at(-1)) });
  }
  if (before && (overview.model !== before.model || overview.retrainings > before.retrainings)) news.renewing = true;
  Object.assign(state, news);
}

/** Redraw once the list is as new as the overview. Only then may the page announce a new model. */
const showOverview = () => update({ renewing: state.renewing && state.overview.updating });

async function loadList(choose) {
  if (state.place.view === "groups") loadGroups();
  if (NOT_LISTS.includes(state.place.view)) return;
  if (state.place.genre && !genreNamed(state.place.genre)) update({ place: tidied({ ...state.place, genre: null }) });
  const [asked, listedAt] = [listAsked(), state.overview];
  const list = await call("GET", "/videos", state.place);
  // What is selected stays on the screen as it was, whatever the model or other people do meanwhile.
  if (asked !== listAsked() || state.selected.size) return;
  if (!list.videos.length && offset()) {
    update({ place: tidied({ ...state.place, offset: Math.max(0, Math.ceil(list.total / list.per_page) - 1) * list.per_page || null }) });
    return loadList(choose);
  }
  Object.assign(state, { list, listedAt });
  update(choose || !inView() ? viewing(choose ? choose(list) : list.videos[0]) : {});
}

/** Finding groups takes seconds, so nothing waits for it. */
async function loadGroups() {
  const listedAt = (state.listedAt = state.overview);
  const show = (changes) => state.listedAt === listedAt && update(changes);
  try {
    const groups = await call("GET", "/groups");
    // That there are none cannot be said while answers are still coming.
    show({ groups: groups.length || !(listedAt.updating || isReading(listedAt)) ? groups : null });
  } catch ({ message }) {
    show(message === UNREACHABLE ? { offline: message, listedAt: null } : { groups: [], error: message });
  }
}

function listIsDue() {
  const { overview, listedAt: then, place, selected } = state;
  if (isHandedOut()) return true; // Asking keeps the queue reserved, and retraining away from an audit.
  if (!then) return !state.error;
  const changed = overview.order !== then.order || overview.model !== then.model;
  return place.view === "groups" ? !overview.updating && (changed || then.updating) : changed && !selected.size;
}

/** Keep up with reading, retraining and other people, for as long as the page is open. */
export async function follow() {
  for (;;) {
    const { retraining, updating } = state.overview ?? {};
    await new Promise((resolve) => setTimeout(resolve, retraining || updating ? BUSY_POLL_MS : IDLE_POLL_MS));
    await inTurn(async () => {
      await loadOverview();
      if (listIsDue()) await loadList();
      showOverview();
    }).catch((error) => update({ offline: error.message }));
  }
}
