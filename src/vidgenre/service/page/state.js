// All that the review page knows. It changes only through `update`, which redraws the page.

const PLACE = ["view", "genre", "decision", "by", "author", "name", "meaning", "like", "group", "offset", "video"];

export const state = {
  place: placeInAddress(), // The list, its filters and the video in view. The address mirrors it.
  who: "",
  overview: null,
  list: null, // A page of cards; null while another list is on its way.
  listedAt: null, // The overview as it was when the list was fetched.
  groups: null, // Null until they are known.
  detail: null, // The text, evidence and segments of the video in view.
  segment: null, // The segment that a genre would go to; null for the whole video.
  seen: 0, // The version of the label in view when it came into view.
  selected: new Map(), // The same for each selected video. The list holds still while there are any.
  marked: null, // The genres that the person has marked; null while they are the proposed ones.
  saving: false,
  renewing: false, // The model has changed, and the list may still have the earlier one's suggestions.
  described: null, // The genre whose description was last changed, and its count before.
  said: "Each label is saved as you give it.",
  error: null,
  offline: null,
};
let draw = () => {};

export function drawWith(drawPage) {
  draw = drawPage;
}

export function update(changes, { remember = false } = {}) {
  Object.assign(state, changes);
  const address = `#${new URLSearchParams(state.place)}`;
  if (changes.place && address !== location.hash) history[remember ? "pushState" : "replaceState"](null, "", address);
  draw();
}

export function placeInAddress() {
  return tidied(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
}

/** Return a place with only the known keys that have a value, all as text. */
export function tidied(place) {
  const given = PLACE.filter((key) => place[key] !== undefined && place[key] !== null);
  return { view: "queue", ...Object.fromEntries(given.map((key) => [key, String(place[key])])) };
}

/** Whether the service chooses the videos, and not the person. */
export const isHandedOut = () => ["queue", "audit"].includes(state.place.view);
export const cards = () => state.list?.videos ?? [];
export const inView = () => [...cards(), state.list?.in_view].find((card) => card?.number === Number(state.place.video));
export const selectedCards = () => cards().filter(({ number }) => state.selected.has(number));
/** What the picker is about: the chosen segment, or else the video in view. */
export const subject = () => state.segment ?? inView();
export const markedGenres = () => state.marked ?? (state.selected.size ? [] : (subject()?.proposed ?? []));
export const isReading = ({ read, videos } = state.overview) => read < videos;
export const genreNamed = (name) => state.overview?.genres.find((genre) => genre.name === name);
