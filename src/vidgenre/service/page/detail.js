// Keeping the text, evidence and segments of the video in view up to date.

import { call } from "./api.js";
import { whenChanged } from "./dom.js";
import { inView, state, update } from "./state.js";

let latest = 0;

/** Return the detail of the video in view, or null while it is on its way. */
export const detail = () => (state.detail?.number === inView()?.number ? state.detail : null);
export const isSameStretch = (one, other) => one?.start_s === other?.start_s && one?.end_s === other?.end_s;

export async function loadDetail() {
  const [number, turn] = [inView()?.number, ++latest];
  if (number === undefined) return;
  const found = await call("GET", `/videos/${number}`).catch(({ message }) => ({ error: message }));
  if (turn !== latest) return;
  // A chosen segment keeps its times, even if a new model draws the borders elsewhere.
  const segment = found.segments?.find((one) => isSameStretch(one, state.segment)) ?? state.segment;
  update({ detail: { ...found, number }, segment });
}

const loadWhenChanged = whenChanged(() => loadDetail());

/** Fetch the detail again whenever it may have changed. While answers are renewed, any poll would. */
export function followDetail(card) {
  const { order, updating, model, last_action: action } = state.overview;
  loadWhenChanged(card, model, action, updating || order, state.offline);
}
