// The search box and the filters. They only change the place, which the address holds.

import { $, fill, whenChanged } from "./dom.js";
import { go } from "./navigation.js";
import { inView, state } from "./state.js";

const ANY_GENRE = "|"; // No genre's name holds this sign.
const FILTERED_LISTS = ["surest", "all", "labelled", "skipped", "unreadable", "missing"];
const DECISIONS = { review: { decision: "review" }, accept: { decision: "accept", by: "model" }, llm: { by: "llm" }, person: { by: "person" } };
const { words, mode, genre, decision } = $("filters").elements;

export const isFiltered = ({ view, offset, video, ...filters }) => Object.keys(filters).length > 0;
export const moreLikeThis = () => inView() && go({ view: "all", like: inView().number });

export function wireFilters() {
  $("filters").onsubmit = mode.onchange = genre.onchange = decision.onchange = apply;
  $("clear-filters").onclick = () => go({ view: state.place.view });
}

function apply(event) {
  event.preventDefault();
  const { view, like, author } = state.place;
  const typed = words.value.trim() || null;
  document.activeElement.blur(); // So that the keys label again.
  go({
    view: FILTERED_LISTS.includes(view) && !(typed && mode.value === "meaning") ? view : "all",
    like: typed ? null : like,
    author,
    [mode.value]: typed,
    genre: genre.value === ANY_GENRE ? null : genre.value,
    ...DECISIONS[decision.value],
  });
}

export function drawFilters() {
  const { video, offset, ...place } = state.place;
  $("clear-filters").hidden = !isFiltered(place);
  drawGenreChoices(state.overview.genres.map(({ name }) => name), place.genre ?? ANY_GENRE);
  drawValues(place);
}

const drawGenreChoices = whenChanged((names, chosen) => {
  const options = names.toSorted((a, b) => a.localeCompare(b)).map((name) => new Option(name, name));
  fill(genre, new Option("All genres", ANY_GENRE), ...options, new Option("No genre", ""));
  genre.value = chosen;
});

const drawValues = whenChanged((place) => {
  words.value = place.meaning ?? place.name ?? "";
  if (words.value) mode.value = place.meaning ? "meaning" : "name";
  decision.value = ["llm", "person"].includes(place.by) ? place.by : (place.decision ?? "");
});
