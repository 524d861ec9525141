// The video in view: its frames, text and evidence.

import { call, remembering } from "./api.js";
import { detail, followDetail } from "./detail.js";
import { $, button, clock, date, fill, make, quiet, whenChanged } from "./dom.js";
import { explain } from "./evidence.js";
import { play, stop } from "./player.js";
import { drawSegments } from "./segments.js";
import { cards, inView, state } from "./state.js";

const framesOf = remembering(24, (number) => call("GET", `/videos/${number}/frames`));

export function drawStage(card) {
  followDetail(card);
  stopForAnother(card?.number);
  drawFrames(card?.number, Boolean(state.offline));
  drawDetail(detail() ?? {});
  markTellingFrames();
  drawSegments();
  if (!card) return;
  fill($("name"), card.title, card.title ? quiet(` · ${card.name}`) : card.name);
  $("play").hidden = !card.has_file;
  drawNote(card, detail()?.error);
}

const stopForAnother = whenChanged(() => {
  stop();
  fill($("frames"));
});

// Frames that could not be fetched are asked for again when the service comes back.
const drawFrames = whenChanged(async (number) => {
  if (number === undefined) return;
  const frames = await framesOf(number).catch(() => []);
  if (inView()?.number !== number) return;
  fill($("frames"), ...frames.map(figure));
  markTellingFrames();
  const after = cards().indexOf(inView()) + 1;
  for (const card of cards().slice(after, after + 2)) framesOf(card.number);
});

function figure({ image, index, time_s }) {
  const place = time_s === null ? `still ${index + 1}` : clock(time_s);
  const element = make("figure", {}, make("img", { src: image, alt: `Frame: ${place}`, draggable: false }), make("figcaption", {}, place));
  element.dataset.index = index;
  return element;
}

function markTellingFrames() {
  const telling = (detail()?.record?.evidence?.moments ?? []).filter(({ source }) => source === "frames").map(({ index }) => index);
  for (const element of $("frames").children) element.classList.toggle("telling", telling.includes(Number(element.dataset.index)));
}

const drawNote = whenChanged(({ error, suspect, match, has_file }, failure) => {
  const time_s = match?.time_s ?? null;
  const parts = [
    error ?? failure,
    suspect && "The model doubts this label. Keep it, or correct it.",
    match?.copy && "This looks like a copy.",
    match?.passage && `Matched: “${match.passage}”`,
    time_s !== null && has_file && button(`Play the match at ${clock(time_s)}`, () => play(time_s), { className: "link" }),
  ].filter(Boolean);
  fill($("note"), ...parts.flatMap((part) => [part, " "]));
  $("note").hidden = !parts.length;
});

const drawDetail = whenChanged(({ description, tags = [], record, learned, history = [] }) => {
  fill($("text"), description && make("p", {}, description), tags.length && quiet(tags.join(", ")));
  const caveat = "The model has learned this video’s label. The percentages above come from a fit that had not.";
  const steps = history.flatMap(({ who, when, text }) => [make("dt", {}, who || "Somebody"), make("dd", {}, `${text} `, quiet(date(when)))]);
  fill($("evidence"), learned && quiet(caveat), ...explain(record ?? {}), steps.length && make("h3", {}, "History"), make("dl", { id: "history" }, ...steps));
});
