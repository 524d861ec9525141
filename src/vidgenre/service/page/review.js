// The review's state, and what each action does to it.

import { call, request } from "./api.js";
import { $, counted, make, show } from "./dom.js";
import { outcome } from "./models.js";
import { numbered } from "./picker.js";
import { drawOverview, drawWork, PAGE } from "./screen.js";
import { togglePlaying } from "./stage.js";

const BUSY_POLL_MS = 400;
const IDLE_POLL_MS = 2000;

const state = {
  overview: null,
  view: "queue",
  offset: 0,
  total: 0,
  cards: [],
  current: null,
  marked: null, // The genres that the user has marked; null while they are the proposed ones.
  selected: new Set(),
  order: null, // Those of the overview, when the list was last fetched and at the last poll.
  model: null,
};
let turn = Promise.resolve();
let wakePoll = () => {};

const say = (text) => ($("said").textContent = $("said").title = text);
const draw = () => drawWork(state, actions);
const targets = () => state.cards.filter(({ number }) => state.selected.has(number));
const place = () => state.cards.findIndex(({ number }) => number === state.current?.number);

/** Run steps one after another, so that quick keys act in the order of their pressing. */
function inTurn(step) {
  const done = turn.then(step);
  turn = done.catch(() => {});
  return done;
}

function focus(card) {
  state.current = card ?? null;
  state.marked = null;
}

async function loadOverview() {
  const earlier = state.overview;
  const now = (state.overview = await call("GET", ""));
  if (earlier && now.models.length > earlier.models.length) say(outcome(now.models.at(-1)));
  drawOverview(state, actions);
}

/** Fetch the list. What the user is looking at, or has selected, stays as it is. */
async function loadCards() {
  const { total, videos } = await call("GET", `/videos?view=${state.view}&offset=${state.offset}`);
  if (!videos.length && state.offset) {
    state.offset = Math.max(0, state.offset - PAGE);
    return loadCards();
  }
  const held = new Map([state.current, ...targets()].filter(Boolean).map((card) => [card.number, card]));
  const listed = new Set(videos.map(({ number }) => number));
  const cards = [...[...held.values()].filter(({ number }) => !listed.has(number)), ...videos];
  Object.assign(state, { total, cards: cards.map((card) => held.get(card.number) ?? card) });
  if (state.view === "queue" && state.current && !state.selected.size && state.order !== state.overview.order) {
    state.cards = [...new Set([state.current, ...state.cards])]; // A new order begins after it.
  }
  state.order = state.overview.order;
  if (!state.current) focus(state.cards[0]);
  draw();
}

/** Store genres for the selected videos, or else for the one in view. */
async function decide(genresOf, skipping = false) {
  const chosen = state.selected.size ? targets() : [state.current];
  const cards = chosen.filter((card) => card && (skipping || genresOf(card).length));
  if (!cards.length) return say("Choose a genre first.");
  const decisions = cards.map((card) => ({ video: card.number, genres: genresOf(card) }));
  state.overview.last_action = (await call("POST", "/actions", { decisions })).action;
  const what = cards.length > 1 ? counted(cards.length, "video") : cards[0].title || cards[0].name;
  const genres = new Set(cards.map((card) => genresOf(card).join(" + ")));
  say(skipping ? `Skipped ${what}.` : `Saved ${genres.size > 1 ? "genres" : [...genres][0]} for ${what}.`);

  const isLeft = (card) => !cards.some(({ number }) => number === card.number);
  focus(state.cards.slice(place()).find(isLeft) ?? state.cards.find(isLeft));
  state.cards = state.cards.filter(isLeft);
  state.selected.clear();
  if (state.current) draw();
  await loadOverview().then(loadCards).catch(draw); // The labels are saved; the next poll reports this.
}

const steps = {
  confirm: () => decide((card) => state.marked ?? card.proposed),
  give: (genre) => decide(() => [genre]),
  skip: () => decide(() => [], true),
  digit: (digit, marking) => numbered(digit) && steps[marking ? "mark" : "give"](numbered(digit)),

  mark(genre) {
    const marked = state.marked ?? (state.selected.size ? [] : state.current.proposed);
    state.marked = marked.includes(genre) ? marked.filter((one) => one !== genre) : [...marked, genre];
    draw();
  },

  async addGenre(name, description, marking) {
    const genre = await call("POST", "/genres", { name, description });
    await loadOverview();
    await steps[marking ? "mark" : "give"](genre.name);
  },

  async undo() {
    if (state.overview.last_action === null) return say("There is nothing to undo.");
    const { videos } = await call("DELETE", `/actions/${state.overview.last_action}`);
    const [first] = videos;
    say(`Undid the change to ${videos.length > 1 ? counted(videos.length, "video") : first.title || first.name}.`);
    state.selected.clear();
    focus(first);
    await loadOverview();
    await loadCards();
  },

  open(number) {
    focus(state.cards.find((card) => card.number === number) ?? state.current);
    draw();
    scrollTo({ top: 0 });
  },

  move(by) {
    focus(state.cards[place() + by] ?? state.current);
    draw();
  },

  select(number = state.current?.number) {
    const listed = state.cards.some((card) => card.number === number);
    if (!state.selected.delete(number) && listed) state.selected.add(number);
    draw();
  },

  selectAll(all = !state.selected.size) {
    state.selected = new Set(all ? state.cards.map(({ number }) => number) : []);
    state.marked = null;
    draw();
  },

  async turnTo(view, offset) {
    Object.assign(state, { view, offset, selected: new Set() });
    focus(null);
    await loadOverview();
    await loadCards();
  },

  turnPage: (by) => steps.turnTo(state.view, Math.max(0, state.offset + by * PAGE)),
  play: () => togglePlaying(state.overview.media_key),

  async retrain() {
    await call("POST", "/models");
    say("Retraining. You can go on labelling meanwhile.");
    wakePoll();
  },

  async useModel(number) {
    await call("PUT", "/model", { number });
    say(`Using ${number ? `model ${number}` : "the first model"}.`);
    await steps.turnTo(state.view, 0);
  },

  async download() {
    const href = URL.createObjectURL(await (await request("v1/review/labels.csv")).blob());
    make("a", { href, download: "vidgenre-labels.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },
};

let failure = null;

function showTrouble(lost) {
  const { reading_error: reading, retraining_error: retraining } = state.overview ?? {};
  const background = (reading && `Reading stopped: ${reading}`) ?? (retraining && `Retraining failed: ${retraining}`);
  show($("trouble"), failure ?? lost ?? background);
}

function reported(step) {
  return async (...values) => {
    failure = await inTurn(() => step(...values)).then(
      () => null,
      (error) => `That did not go through. ${error.message}`,
    );
    showTrouble();
  };
}

export const actions = Object.fromEntries(Object.entries(steps).map(([name, step]) => [name, reported(step)]));
export const genres = () => state.overview.genres;

/** Keep up with reading, ranking and retraining, for as long as the page is open. */
export async function follow() {
  for (;;) {
    await inTurn(async () => {
      await loadOverview();
      if (state.order !== state.overview.order || !state.current) await loadCards();
    }).then(
      () => showTrouble(),
      (error) => showTrouble(error.message),
    );
    const busy = state.overview?.retraining || state.overview?.model !== state.model || !state.current;
    state.model = state.overview?.model;
    await new Promise((resolve) => {
      wakePoll = resolve;
      setTimeout(resolve, busy ? BUSY_POLL_MS : IDLE_POLL_MS);
    });
  }
}
