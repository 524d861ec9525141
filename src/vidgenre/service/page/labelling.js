// Selecting, marking, labelling and undoing.

import { call, request } from "./api.js";
import { ask, counted, make } from "./dom.js";
import { act, refresh } from "./navigation.js";
import { cards, inView, markedGenres, selectedCards, state, tidied, update } from "./state.js";

const titleOf = (card) => card.title || card.name;

export const confirm = () => decide((card) => state.marked ?? card.proposed);
export const give = (genre) => decide(() => [genre]);
export const skip = () => decide(() => [], "skip");
export const none = () => decide(() => [], "none");
export const remove = () => decide(() => [], "remove");

export function mark(genre) {
  const marked = markedGenres();
  update({ marked: marked.includes(genre) ? marked.filter((one) => one !== genre) : [...marked, genre] });
}

export function select(number = inView()?.number) {
  const [selected, card] = [new Map(state.selected), cards().find((one) => one.number === number)];
  if (!selected.delete(number) && card) selected.set(number, card.version);
  update({ selected, marked: selected.size ? state.marked : null });
}

export function selectAll(all = !state.selected.size) {
  const selected = new Map(all ? cards().map((card) => [card.number, card.version]) : []);
  update({ selected, marked: all && state.selected.size ? state.marked : null });
}

/**
 * Store a decision on the selected videos, or else on the one in view, exactly as they are shown.
 * Another is not taken until the next video is on the screen, so none is labelled unseen.
 */
async function decide(genresOf, instead) {
  const shown = state.selected.size ? selectedCards() : [inView()].filter(Boolean);
  if (state.saving || !shown.length) return;
  const chosen = shown.filter((card) => (instead === "remove" ? card.by === "person" : instead || genresOf(card).length));
  if (!chosen.length) return update({ said: instead ? "There is no label to remove." : "Choose a genre first." });
  const decisions = chosen.map((card) => ({
    video: card.number,
    genres: genresOf(card),
    instead,
    seen: state.selected.get(card.number) ?? state.seen,
  }));
  const start = Math.max(0, cards().indexOf(inView()));
  const following = [...cards().slice(start), ...cards().slice(0, start)].filter((card) => !chosen.includes(card));
  const next = (list) => following.map((old) => list.videos.find((card) => card.number === old.number)).find(Boolean);

  update({ saving: true });
  await act(async () => {
    const saved = await store(decisions);
    update({ said: saved.length ? summary(saved, instead) : "Nothing was changed.", selected: new Map() });
    await refresh((list) => next(list) ?? list.videos[0]).catch((error) => update({ offline: error.message }));
  });
  update({ saving: false });
}

/** Send decisions, and return those that were stored. Another person's label is replaced only if asked. */
async function store(decisions) {
  if (!decisions.length) return [];
  try {
    await call("POST", "/actions", { decisions });
    return decisions;
  } catch (error) {
    if (error.status !== 409) throw error;
  }
  const now = await call("GET", "/cards", { videos: decisions.map(({ video }) => video).join() });
  const changed = now.filter((card) => card.version !== decisions.find(({ video }) => video === card.number).seen);
  const told = changed.slice(0, 5).map((card) => {
    const label = card.by === "person" ? `labelled it ${card.labels.join(" + ") || "“none of these”"}` : "removed its label";
    return make("p", {}, `${titleOf(card)}: ${card.who ?? "somebody"} ${label}.`);
  });
  const title = `${counted(changed.length, "video")} changed while you were looking`;
  const replace = await ask(title, told, { "": "Keep theirs", replace: "Replace with mine" });
  const versions = new Map(changed.map((card) => [card.number, card.version]));
  const wanted = decisions.filter(({ video }) => replace || !versions.has(video));
  return store(wanted.map((one) => ({ ...one, seen: versions.get(one.video) ?? one.seen })));
}

function summary(decisions, instead) {
  const first = [...cards(), state.list?.in_view].find((card) => card?.number === decisions[0].video);
  const what = decisions.length > 1 || !first ? counted(decisions.length, "video") : titleOf(first);
  const genres = new Set(decisions.map((one) => one.genres.join(" + ")));
  const verbs = { skip: "Skipped", none: "Saved “none of these” for", remove: "Removed the label of" };
  return `${verbs[instead] ?? `Saved ${genres.size > 1 ? "genres" : [...genres][0]} for`} ${what}.`;
}

export function undo() {
  return act(async () => {
    const { last_action: action, last_action_text: text } = await call("GET", "");
    if (action === null) return update({ said: "You have nothing to undo." });
    const { total, videos, note } = await call("DELETE", `/actions/${action}`);
    const said = total ? `Undid your change to ${total > 1 ? counted(total, "video") : titleOf(videos[0])}. ${note}`.trim() : `Undid: ${text}.`;
    Object.assign(state, { said, selected: new Map(), place: tidied({ ...state.place, video: videos[0]?.number ?? state.place.video }) });
    await refresh((list) => list.in_view ?? list.videos[0]);
  });
}

export function download() {
  return act(async () => {
    const answer = await request("v1/review/labels.csv");
    const href = URL.createObjectURL(await answer.blob());
    make("a", { href, download: "vidgenre-labels.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    const gone = Number(answer.headers.get("Left-Out"));
    if (gone) update({ error: `The download leaves out ${counted(gone, "labelled file")} that cannot be found. The list Missing has the labels.` });
  });
}

export function setName(name) {
  if (!localStorage.getItem("guest")) localStorage.setItem("guest", `Guest ${Math.random().toString(36).slice(2, 7)}`);
  localStorage.setItem("name", name.trim());
  update({ who: name.trim() || localStorage.getItem("guest") });
}
