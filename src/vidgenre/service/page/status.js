// The lines at the top: how much is tagged, what the audit showed, and the next step.

import { call } from "./api.js";
import { $, button, fill, make } from "./dom.js";
import { go } from "./navigation.js";
import { state } from "./state.js";

// The tab where a step is taken. The page learns by itself; the other steps are commands.
const TABS = { suggest: ["queue", "Open the queue"], audit: ["audit", "Open the audit"] };
let [shownAt, loading] = [null, false];

/** Fetch the status when the library has changed. Labelling never waits for it. */
export async function drawStatus() {
  const { order } = state.overview;
  if (loading || order === shownAt) return;
  loading = true;
  const standing = await call("GET", "/status").catch(() => null);
  loading = false;
  if (!standing) return; // The next drawing tries again.
  shownAt = order;
  const { step, next, command, audit } = standing.status;
  const [view, words] = step === "audit" && audit?.skipped > audit?.gone ? ["skipped", "Open the skipped ones"] : (TABS[step] ?? []);
  const way = view ? button(words, () => go({ view }), { className: "link" }) : step === "sync" ? "The page does that by itself." : make("code", {}, command);
  fill($("status"), make("p", {}, standing.lines.join(" ")), make("p", {}, make("b", {}, "Next: "), `${next} `, way));
  drawStatus();
}
