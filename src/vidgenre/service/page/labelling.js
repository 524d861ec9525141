// Selecting, marking, labelling and undoing.

import { call, request } from "./api.js";
import { loadDetail } from "./detail.js";
import { ask, counted, make, span } from "./dom.js";
import { act, moveOn, refresh } from "./navigation.js";
import { stepSegment } from "./segments.js";
import { cards, inView, markedGenres, selectedCards, state, subject, tidied, update } from "./state.js";

const titleOf = (card) => (card.cut_from ? `the segment ${span(card)}` : card.title || card.name);

export const confirm = () => decide((card) => state.marked ?? card.proposed);
export const give = (genre) => decide(() => [genre]);
export const skip = () => (state.segment ? stepSegment(1) : decide(() => [], "skip"));
export const none = () => decide(() => [], "none");
export const remove = () => decide(() => [], "remove");

export function mark(genre) {
  const marked = markedGenres();
  update({ marked: marked.includes(genre) ? marked.filter((one) => one !== genre) : [...marked, genre] });
}

export function select(number = inView()?.number) {
  const [selected, card] = [new Map(state.selected), cards().find((one) => one.number === number)];
  if (!selected.delete(number) && card) selected.set(number, card.version);
  update({ selected, marked: selected.size && !state.segment ? state.marked : null, segment: null });
}

export function selectAll(all = !state.selected.size) {
  const selected = new Map(all ? cards().map((card) => [card.number, card.version]) : []);
  update({ selected, marked: all && state.selected.size ? state.marked : null, segment: null });
}

/**
 * Store a decision on the selected videos, or else on the chosen segment or the video in view,
 * exactly as they are shown. Another is not taken until the screen shows the result.
 */
async function decide(genresOf, instead) {
  const [{ segment, selected }, whole] = [state, inView()];
  const shown = selected.size ? selectedCards() : [subject()].filter(Boolean);
  if (state.saving || !shown.length) return;
  const chosen = shown.filter((card) => (instead === "remove" ? card.by === "person" : instead || genresOf(card).length));
  if (!chosen.length) return update({ said: instead ? "There is no label to remove." : "Choose a genre first." });
  const target = ({ number, version, start_s, end_s }) => {
    if (!segment) return { video: number, seen: selected.get(number) ?? state.seen };
    return number ? { video: number, seen: version } : { video: whole.number, part: { start_s, end_s } };
  };
  const decisions = chosen.map((card) => ({ ...target(card), genres: genresOf(card), instead }));
  const named = (one) => (segment ? `the segment ${span(segment)}` : titleOf(chosen.find(({ number }) => number === one.video)));

  update({ saving: true });
  await act(async () => {
    // The picker shows whose label one video has. In a selection, such labels are easily overlooked.
    const saved = await store(selected.size ? await sparingOthers(decisions, chosen) : decisions);
    update({ said: saved.length ? summary(saved, named(saved[0])) : "Nothing was changed.", selected: new Map() });
    const showResult = segment ? showSegment() : moveOn(chosen.map(({ number }) => number));
    await showResult.catch((error) => update({ offline: error.message }));
  });
  update({ saving: false });
}

async function showSegment() {
  await refresh();
  await loadDetail();
  update({ marked: null });
}

/** Return the decisions, less those that would change other people's labels against the person's wish. */
async function sparingOthers(decisions, shown) {
  const changes = ({ genres, instead }, { labels }) => instead === "remove" || (instead !== "skip" && genres.toSorted().join("|") !== labels.toSorted().join("|"));
  const theirs = shown.filter((card, place) => card.by === "person" && card.who !== state.who && changes(decisions[place], card));
  if (!theirs.length || (await mayReplace(`Somebody else labelled ${counted(theirs.length, "selected video")}`, theirs))) return decisions;
  return decisions.filter((_, place) => !theirs.includes(shown[place]));
}

/** Send decisions, and return those that were stored. A label that has changed meanwhile is replaced only if asked. */
async function store(decisions) {
  if (!decisions.length) return [];
  try {
    await call("POST", "/actions", { decisions });
    return decisions;
  } catch (error) {
    if (!error.changed) throw error;
    const theirs = error.changed.filter(Boolean);
    const replace = await mayReplace(`${counted(theirs.length, "video")} changed while you were looking`, theirs);
    const again = decisions.map((one, place) => ({ ...one, seen: error.changed[place]?.version ?? one.seen }));
    return store(again.filter((_, place) => replace || !error.changed[place]));
  }
}

function mayReplace(title, theirs) {
  const told = theirs.slice(0, 5).map((card) => {
    const author = card.who ?? (card.by === "person" ? "the manifest" : "somebody");
    const label = card.by === "person" ? `labelled it ${card.labels.join(" + ") || "“none of these”"}` : "removed its label";
    return make("p", {}, `${titleOf(card)}: ${author} ${label}.`);
  });
  return ask(title, told, { "": "Keep theirs", replace: "Replace with mine" });
}

function summary(decisions, first) {
  const what = decisions.length > 1 ? counted(decisions.length, "video") : first;
  const genres = new Set(decisions.map((one) => one.genres.join(" + ")));
  const verbs = { skip: "Skipped", none: "Saved “none of these” for", remove: "Removed the label of" };
  return `${verbs[decisions[0].instead] ?? `Saved ${genres.size > 1 ? "genres" : [...genres][0]} for`} ${what}.`;
}

export function undo() {
  return act(async () => {
    const { last_action: action, last_action_text: text } = await call("GET", "");
    if (action === null) return update({ said: "You have nothing to undo." });
    const { total, videos, note } = await call("DELETE", `/actions/${action}`);
    const said = total ? `Undid your change to ${total > 1 ? counted(total, "video") : titleOf(videos[0])}. ${note}`.trim() : `Undid: ${text}.`;
    Object.assign(state, { said, selected: new Map(), place: tidied({ ...state.place, video: videos[0]?.cut_from ?? videos[0]?.number ?? state.place.video }) });
    await refresh((list) => list.in_view ?? list.videos[0]);
  });
}

export function download() {
  return act(async () => {
    const answer = await request("v1/review/labels.csv");
    const href = URL.createObjectURL(await answer.blob());
    make("a", { href, download: `vidgenre-${state.overview.facet || "labels"}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    const gone = Number(answer.headers.get("Left-Out"));
    if (gone) update({ error: `The download leaves out ${counted(gone, "labelled file")} that cannot be found. The list Missing has the labels.` });
  });
}
