// The strip of genres along the video, and choosing a segment to correct.

import { detail, isSameStretch } from "./detail.js";
import { $, button, fill, percent, span, whenChanged } from "./dom.js";
import { play, playingAt } from "./player.js";
import { state, update } from "./state.js";

export const segments = () => detail()?.segments ?? [];
const placeOf = (time_s) => (time_s === null ? -1 : segments().findLastIndex(({ start_s }) => start_s <= time_s + 0.001));

/** Let the keys label a segment, or with null the whole video. A selection keeps them for itself. */
function choose(segment) {
  if (!state.selected.size) update({ segment, marked: null });
}

function chooseAndPlay(segment) {
  if (!segment) return;
  choose(segment);
  play(segment.start_s, segment.end_s);
}

export const chooseWhole = () => choose(null);
export const choosePlaying = () => choose(segments()[placeOf(playingAt())] ?? state.segment ?? segments()[0] ?? null);
export const stepSegment = (by) => chooseAndPlay(segments()[placeOf(state.segment?.start_s ?? playingAt()) + by]);

export function wireSegments() {
  for (const event of ["timeupdate", "emptied"]) $("player").addEventListener(event, markPlaying);
}

export function drawSegments() {
  $("segments").hidden = !segments().length;
  $("reach").hidden = !segments().length || state.selected.size > 0;
  $("whole").ariaPressed = String(!state.segment);
  $("one-segment").ariaPressed = String(Boolean(state.segment));
  drawStrip(segments());
  segments().forEach((one, place) => ($("segments").children[place].ariaPressed = String(isSameStretch(one, state.segment))));
  markPlaying();
}

function markPlaying() {
  const playing = placeOf(playingAt());
  [...$("segments").children].forEach((element, place) => (element.ariaCurrent = String(place === playing)));
}

const drawStrip = whenChanged((all) => {
  const genres = [...new Set(all.map((one) => one.genres[0]))];
  const piece = (segment) => {
    const { start_s, end_s, by, who, decision, suggestions } = segment;
    const name = segment.genres.join(" + ") || "no genre";
    const chance = suggestions.find(({ genre }) => genre === segment.genres[0])?.probability;
    const [sign, className, words] =
      by === "person" ? ["✓ ", "labelled", `labelled by ${who ?? "a person"}`]
      : decision === "accept" ? ["", "", "accepted by the model"]
      : ["? ", "doubted", `the model is unsure${chance ? ` (${percent(chance)})` : ""}`];
    const element = button(sign + name, () => chooseAndPlay(segment), { className, title: `${name}, ${span(segment)}: ${words}` });
    element.style.flexGrow = end_s - start_s;
    // The golden angle keeps the hues of any number of genres apart.
    if (segment.genres.length) element.style.setProperty("--tint", `hsl(${215 + 137.5 * genres.indexOf(segment.genres[0])} 70% 50% / 0.35)`);
    return element;
  };
  fill($("segments"), ...all.map(piece));
});
