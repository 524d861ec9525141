// Drawing the review from its state.

import { $, button, counted, fill, key, number, quiet, show, whenChanged } from "./dom.js";
import { drawFacets } from "./facets.js";
import { drawFilters, isFiltered } from "./filters.js";
import { drawGenres } from "./genres.js";
import { drawModels } from "./models.js";
import { go, hasNextPage, offset } from "./navigation.js";
import { drawPicker } from "./picker.js";
import { drawStage } from "./stage.js";
import { inView, isHandedOut, state } from "./state.js";
import { drawStatus } from "./status.js";
import { drawTiles } from "./tiles.js";

// For each tab: its name, what it holds, and what to say when it is empty.
const VIEWS = {
  queue: ["Queue", "Reserved for you: the videos that the model is least sure of, and a few drawn at random.", "All done."],
  audit: ["Audit", "An accepted answer, drawn at random. Press Enter if it is right, or give the right genre. A skip counts against the result.", "No accepted answer is left to check."],
  surest: ["Surest", "The model’s surest suggestions. Select all, unselect the wrong ones, and confirm.", "No unlabelled video is left."],
  all: ["All", "In the collection’s order.", "No video has been read yet."],
  labelled: ["Labelled", "The latest first. Open one to change it.", "No video has a label yet."],
  suspect: ["Suspect", "Labels that cross-validation doubts, the least believable first.", "No label is in doubt. Retraining looks for them."],
  skipped: ["Skipped", "The latest first.", "No video has been skipped."],
  unreadable: ["Unreadable", "Open one to see why.", "Every video so far could be read."],
  missing: ["Missing", "Labelled files that are gone. Training leaves them out until they return.", "No labelled file is missing."],
  genres: ["Genres"],
  groups: ["Discover"],
};
const HIDDEN_WHEN_EMPTY = ["unreadable", "missing"];

export function drawPage() {
  const { overview, place, error, offline, said } = state;
  $("trouble").hidden = !(error ?? offline);
  $("trouble-text").textContent = error ?? offline;
  $("dismiss").hidden = !error;
  if (!overview) return;
  const { name, read, videos, counts } = overview;
  $("collection").textContent = name;
  document.title = `${name} · vidgenre`;
  $("progress").textContent = counted(videos, "video") + (read < videos ? `, ${number(read)} read so far` : "");
  $("who").placeholder = state.who;
  $("said").textContent = $("said").title = said || (overview.retraining && !offline ? "Retraining. You can go on labelling meanwhile." : "");
  Object.assign($("undo"), { disabled: overview.last_action === null, title: overview.last_action_text ?? "" });
  $("download").disabled = !counts.labelled;
  drawFacets(overview.facets, overview.facet);
  drawStatus();
  drawTabs(counts, place.view);
  drawModels(offline ? { ...overview, retraining: null } : overview);
  drawFilters();
  drawGenres();
  drawList();
}

const drawTabs = whenChanged((counts, current) => {
  const tab = (view) => {
    const element = button(VIEWS[view][0], () => go({ view }), { id: `view-${view}`, ariaCurrent: String(view === current) });
    if (view in counts) element.append(quiet(` ${number(counts[view])}`));
    return element;
  };
  fill($("views"), ...Object.keys(VIEWS).filter((view) => !HIDDEN_WHEN_EMPTY.includes(view) || counts[view] || view === current).map(tab));
});

function drawList() {
  const { place, list, selected } = state;
  const card = inView();
  show($("nothing"), card ? null : emptiness());
  $("work").hidden = !card;
  $("work").ariaBusy = String(state.saving);
  $("work").classList.toggle("browsing", !isHandedOut());
  $("confirm-selected").hidden = !selected.size;
  drawStage(card);
  drawTiles();
  if (!card) return;
  drawPicker();
  drawSelectAll(selected.size > 0);
  $("about").textContent = about(place);
  show($("range"), !isHandedOut() && list.total && `${number(offset() + 1)} to ${number(offset() + list.videos.length)} of ${number(list.total)}`);
  $("earlier").hidden = $("later").hidden = list.total <= list.per_page;
  $("earlier").disabled = offset() === 0;
  $("later").disabled = !hasNextPage();
}

const drawSelectAll = whenChanged((any) => fill($("select-all"), ...(any ? ["Select none ", key("Esc")] : ["Select all ", key("A")])));

function about({ view, like, meaning, group, author }) {
  if (like || meaning) return like ? "The most alike first." : "The videos that stand out as matches, the best first.";
  if (group || author) return group ? "A group that the genres miss." : `Labelled by ${author}.`;
  return VIEWS[view][1];
}

function emptiness() {
  const { place, list, overview, error } = state;
  const [, holds, empty] = VIEWS[place.view] ?? [];
  if (!holds || !list) return holds && !error && "Loading…";
  if (isFiltered(place)) return "No video matches.";
  if (overview.retraining && place.view === "audit") return "The audit waits for the new model…";
  if (overview.updating && ["queue", "surest", "all"].includes(place.view)) return "Reading videos…";
  return place.view === "queue" && overview.counts.queue ? "Other people have the last videos." : empty;
}
