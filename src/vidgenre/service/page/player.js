// Playing the video in view.

import { inFacet } from "./api.js";
import { playClips } from "./clips.js";
import { $, fill, key, show } from "./dom.js";
import { inView, state } from "./state.js";

const FRAME_S = 0.04;
// Further than this past its end, the person has left a stretch on purpose.
const JUMP_S = 1;

export const playingAt = () => ($("player").hidden ? null : $("player").currentTime);

export function togglePlaying() {
  const { start_s, end_s } = state.segment ?? inView() ?? {};
  if ($("player").hidden) play(start_s ?? 0, end_s);
  else stop();
}

/** Play from a time, and pause once at the end of the stretch if it has one. */
export function play(start_s, end_s = inView()?.end_s) {
  const [player, card] = [$("player"), inView()];
  if (!card?.has_file) return;
  const fail = (message) => {
    stop();
    show($("note"), message);
  };
  player.onerror = () => fail("This browser cannot play this file.");
  if (player.hidden) {
    const url = inFacet(`v1/review/videos/${card.number}/media?key=${state.overview.media_key}`);
    if (card.is_hls) playClips(player, url, start_s, fail);
    else player.src = url;
  }
  player.ontimeupdate = () => {
    if (player.currentTime < (end_s ?? Infinity)) return;
    player.ontimeupdate = null;
    if (player.currentTime > end_s + JUMP_S) return;
    player.pause();
    player.currentTime = end_s - FRAME_S; // The strip goes on showing this stretch, and not the next.
  };
  player.currentTime = start_s;
  showPlayer(true);
  player.play().catch(() => {}); // A file that cannot play is reported by `onerror`.
}

export function stop() {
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
