// Drawing the review from its state.

import { $, counted, fill, key, make, quiet, show, whenChanged } from "./dom.js";
import { showModels } from "./models.js";
import { showChoices } from "./picker.js";
import { showVideo, stop } from "./stage.js";
import { showTiles } from "./tiles.js";

export const PAGE = 36;
const WORTH_RETRAINING = 20;

// For each list: its name, what it holds, and what to say when it is empty.
const VIEWS = {
  queue: ["Queue", "The videos that would teach the model most, then labels that it doubts.", "All done. Retrain, or download your labels."],
  surest: ["Surest", "The model’s surest suggestions. Select all, unselect the wrong ones, and confirm.", "No unlabelled video is left."],
  suspect: ["Suspect", "Labels that cross-validation doubts, the least believable first.", "No label is in doubt. Retraining looks for them."],
  labelled: ["Labelled", "The latest first. Open one to change it.", "No video has a label yet."],
  skipped: ["Skipped", "The latest first.", "No video has been skipped."],
  unreadable: ["Unreadable", "Open one to see why.", "Every video so far could be read."],
};

const showViews = whenChanged((counts, current, turnTo) => {
  const shown = Object.keys(VIEWS).filter((view) => view !== "unreadable" || counts[view] || view === current);
  const tab = (view) => {
    const button = { id: `view-${view}`, ariaCurrent: String(view === current), onclick: () => turnTo(view, 0) };
    return make("button", button, VIEWS[view][0], view in counts && quiet(` ${counts[view].toLocaleString("en")}`));
  };
  fill($("views"), ...shown.map(tab));
});

export function drawOverview({ overview, view }, actions) {
  const { name, read, videos, counts } = overview;
  $("collection").textContent = name;
  document.title = `${name} · vidgenre`;
  const reading = read < videos ? `, ${read.toLocaleString("en")} read so far` : "";
  $("progress").textContent = counted(videos, "video") + reading;
  $("undo").disabled = overview.last_action === null;
  $("download").disabled = !counts.labelled;
  const fresh = counts.labelled - overview.models.find(({ number }) => number === overview.model).labels;
  $("fresh").textContent = fresh > 0 ? ` with ${counted(fresh, "new label")}` : "";
  $("retrain").classList.toggle("primary", fresh >= WORTH_RETRAINING);
  showViews(counts, view, actions.turnTo);
  showModels(overview.models, overview.model, overview.retraining, actions.useModel);
}

export function drawWork(state, actions) {
  const { overview, view, cards, current, selected, marked } = state;
  const [, about, empty] = VIEWS[view];
  const coming = ["queue", "surest"].includes(view) && overview.counts.queue > overview.counts.suspect;
  show($("nothing"), current ? null : coming ? "Reading videos and choosing the next ones…" : empty);
  $("work").hidden = !current;
  $("confirm-selected").hidden = !selected.size;
  if (!current) return stop();

  const after = cards.findIndex(({ number }) => number === current.number) + 1;
  showVideo(current, cards.slice(after, after + 2));
  showChoices(current, marked ?? (selected.size ? [] : current.proposed), selected.size, actions);
  showTiles(cards, current, selected, actions);
  for (const id of ["confirm", "confirm-selected"]) fill($(id), `${confirmation(state)} `, key("Enter"));
  $("confirm").disabled = !(marked ?? current.proposed).length && !selected.size;
  $("about").textContent = about;
  fill($("select-all"), ...(selected.size ? ["Select none ", key("Esc")] : ["Select all ", key("A")]));
  $("earlier").hidden = state.offset === 0;
  $("later").hidden = state.offset + PAGE >= state.total;
}

function confirmation({ current, selected, marked }) {
  const genres = (marked ?? current.proposed).join(" + ");
  if (!selected.size) return `${!marked && current.labels.length ? "Keep" : "Confirm"} ${genres}`;
  return marked ? `Give ${genres} to ${selected.size}` : `Confirm ${selected.size} as shown`;
}
