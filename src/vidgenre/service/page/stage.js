// The video in view: its frames, player, segments, text and evidence.

import { call, remembering } from "./api.js";
import { $, button, clock, date, fill, key, make, quiet, show, whenChanged } from "./dom.js";
import { explain } from "./evidence.js";
import { cards, inView, state } from "./state.js";

const framesOf = remembering(24, (number) => call("GET", `/videos/${number}/frames`).catch(() => []));
const isInView = (number) => inView()?.number === number;

export function drawStage(card) {
  drawFrames(card?.number);
  if (!card) return;
  fill($("name"), card.title, card.title ? quiet(` · ${card.name}`) : card.name);
  $("play").hidden = !card.has_file;
  drawNote(card);
  drawDetail(card.number, card.suggestions, card.version, state.overview.model);
}

export function togglePlaying() {
  if ($("player").hidden) playFrom(inView()?.start_s ?? 0);
  else stop();
}

function playFrom(time_s) {
  const [player, card] = [$("player"), inView()];
  if (!card?.has_file) return;
  if (player.hidden) player.src = `v1/review/videos/${card.number}/media?key=${state.overview.media_key}`;
  player.onerror = () => {
    stop();
    show($("note"), "This browser cannot play this file.");
  };
  player.ontimeupdate = () => card.end_s !== null && player.currentTime >= card.end_s && player.pause();
  player.currentTime = time_s;
  showPlayer(true);
  player.play().catch(() => {}); // A file that cannot play is reported by `onerror`.
}

function stop() {
  const player = $("player");
  player.onerror = null;
  player.removeAttribute("src");
  player.load();
  showPlayer(false);
}

function showPlayer(playing) {
  $("player").hidden = !playing;
  $("frames").hidden = playing;
  fill($("play"), playing ? "Frames " : "Play ", key("P"));
}

const drawFrames = whenChanged(async (number) => {
  stop();
  for (const id of ["frames", "text", "evidence", "segments"]) fill($(id));
  if (number === undefined) return;
  const frames = await framesOf(number);
  if (!isInView(number)) return;
  fill($("frames"), ...frames.map(figure));
  const after = cards().indexOf(inView()) + 1;
  for (const card of cards().slice(after, after + 2)) framesOf(card.number);
});

function figure({ image, index, time_s }) {
  const place = time_s === null ? `still ${index + 1}` : clock(time_s);
  return make("figure", {}, make("img", { src: image, alt: `Frame: ${place}`, draggable: false }), make("figcaption", {}, place));
}

const drawNote = whenChanged(({ error, suspect, match, has_file }) => {
  const time_s = match?.time_s ?? null;
  const parts = [
    error,
    suspect && "The model doubts this label. Keep it, or correct it.",
    match?.copy && "This looks like a copy.",
    match?.passage && `Matched: “${match.passage}”`,
    time_s !== null && has_file && button(`Play the match at ${clock(time_s)}`, () => playFrom(time_s), { className: "link" }),
  ].filter(Boolean);
  fill($("note"), ...parts.flatMap((part) => [part, " "]));
  $("note").hidden = !parts.length;
});

// It is fetched again whenever the suggestions, the label or the model have changed.
const drawDetail = whenChanged(async (number) => {
  const [detail, frames] = await Promise.all([call("GET", `/videos/${number}`).catch((error) => error), framesOf(number)]);
  if (!isInView(number)) return;
  if (detail instanceof Error) return show($("note"), detail.message);
  const { description, tags, record, learned, segments, history } = detail;
  fill($("text"), description && make("p", {}, description), tags.length && quiet(tags.join(", ")));
  fill($("segments"), ...segments.map((one) => segment(one, segments)));
  $("segments").hidden = !segments.length;
  const caveat = "The model has learned this video’s label. The percentages above come from a fit that had not.";
  const steps = history.flatMap(({ who, when, text }) => [make("dt", {}, who || "Somebody"), make("dd", {}, `${text} `, quiet(date(when)))]);
  fill($("evidence"), learned && quiet(caveat), ...explain(record ?? {}), steps.length && make("h3", {}, "History"), make("dl", { id: "history" }, ...steps));
  const telling = (record?.evidence?.moments ?? []).filter(({ source }) => source === "frames").map(({ index }) => index);
  frames.forEach(({ index }, place) => $("frames").children[place]?.classList.toggle("telling", telling.includes(index)));
});

function segment({ start_s, end_s, genres }, all) {
  const name = genres.join(" + ") || "no genre";
  const element = button(name, () => playFrom(start_s), { title: `${name}, ${clock(start_s)} to ${clock(end_s)}` });
  // The golden angle keeps the hues of any number of genres apart.
  const hue = 215 + 137.5 * [...new Set(all.map((one) => one.genres[0]))].indexOf(genres[0]);
  element.style.flexGrow = end_s - start_s;
  if (genres.length) element.style.setProperty("--tint", `hsl(${hue} 70% 50% / 0.35)`);
  return element;
}
