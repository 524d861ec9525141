// The video in view: its frames, player, text and evidence.

import { call, remembering } from "./api.js";
import { $, clock, fill, key, make, quiet, show } from "./dom.js";
import { explain } from "./evidence.js";

const framesOf = remembering(24, (number) => call("GET", `/videos/${number}/frames`));
let shown = null;

export async function showVideo(card, coming) {
  if (card === shown) return;
  shown = card;
  stop();
  fill($("name"), card.title, card.title ? quiet(` · ${card.name}`) : card.name);
  const doubt = card.suspect && `Labelled ${card.labels.join(" + ")}, which the model doubts. Keep it, or correct it.`;
  show($("note"), card.error || doubt || null);
  $("play").hidden = !card.has_file;
  for (const id of ["frames", "text", "evidence"]) fill($(id));
  const detail = call("GET", `/videos/${card.number}`);
  detail.catch(() => {}); // It is awaited below, unless another video has come into view.
  try {
    const frames = await framesOf(card.number).catch(() => []);
    if (card !== shown) return;
    fill($("frames"), ...frames.map(figure));
    for (const { number } of coming) framesOf(number);
    const found = await detail;
    if (card === shown) showDetail(found, frames);
  } catch (error) {
    if (card === shown) show($("note"), error.message);
  }
}

export function togglePlaying(mediaKey) {
  const player = $("player");
  if (!shown?.has_file || !player.hidden) return stop();
  player.onerror = () => {
    stop();
    show($("note"), "This browser cannot play this file.");
  };
  player.src = `v1/review/videos/${shown.number}/media?key=${mediaKey}`;
  player.hidden = false;
  $("frames").hidden = true;
  fill($("play"), "Frames ", key("P"));
  player.play().catch(() => {}); // A file that cannot play is reported by `onerror`.
}

export function stop() {
  const player = $("player");
  player.onerror = null;
  player.removeAttribute("src");
  player.load();
  player.hidden = true;
  $("frames").hidden = false;
  fill($("play"), "Play ", key("P"));
}

function figure({ image, index, time_s }) {
  const place = time_s === null ? `still ${index + 1}` : clock(time_s);
  const picture = make("img", { src: image, alt: `Frame: ${place}`, draggable: false });
  return make("figure", {}, picture, make("figcaption", {}, place));
}

function showDetail({ description, tags, record, learned }, frames) {
  fill($("text"), description && make("p", {}, description), tags.length && quiet(tags.join(", ")));
  if (!record) return;
  const caveat = "The model has learned this video’s label. The percentages above come from a fit that had not.";
  fill($("evidence"), learned && quiet(caveat), ...explain(record));
  const moments = (record.evidence?.moments ?? []).filter((moment) => moment.source === "frames");
  frames.forEach((frame, place) => {
    if (!moments.some(({ index }) => index === frame.index)) return;
    $("frames").children[place].classList.add("telling");
    $("frames").children[place].lastChild.append(" · evidence");
  });
}
