// The table of genres, one genre's description, and the groups that the genres miss.

import { $, button, counted, field, fill, make, number, quiet, whenChanged } from "./dom.js";
import { addGenre, deleteGenre, describe, givenByModel, makeGenreOf, merge, rename } from "./genre_editing.js";
import { go } from "./navigation.js";
import { genreNamed, isReading, state } from "./state.js";
import { tile } from "./tiles.js";

const buttons = (...children) => make("div", { className: "buttons" }, ...children);
const edits = (name) => [button("Rename…", () => rename(name)), button("Merge…", () => merge(name)), button("Delete…", () => deleteGenre(name))];

export function drawGenres() {
  const { place, overview, groups } = state;
  const genre = genreNamed(place.genre);
  $("genres").hidden = place.view !== "genres";
  $("groups").hidden = place.view !== "groups";
  $("genre-editor").hidden = !genre;
  if (place.view === "genres") drawTable(overview.genres);
  if (place.view === "groups") drawGroups(groups, isReading());
  if (genre) {
    drawEditor(genre.name, genre.description);
    $("effect").textContent = effect(genre);
  }
}

const drawTable = whenChanged((genres) => {
  const total = (genre) => genre.videos + givenByModel(genre);
  const most = Math.max(1, ...genres.map(total));
  const row = (genre) => {
    const { name, description } = genre;
    const list = (label, filters) => button(label, () => go({ view: "all", genre: name, ...filters }), { className: "link" });
    const count = (videos, what, filters) => make("div", { className: "count" }, videos ? list(number(videos), filters) : quiet("0"), quiet(what));
    const bar = make("div", { className: "bar" });
    bar.style.width = `${(100 * total(genre)) / most}%`;
    return make(
      "div",
      { className: "genre-row" },
      make("div", {}, make("h3", {}, list(name)), bar, description && quiet(description)),
      count(genre.videos, "labelled", { by: "person" }),
      count(genre.accepted, "accepted", { by: "model", decision: "accept" }),
      count(genre.review, "to review", { decision: "review" }),
      buttons(button("Describe", () => go({ view: "all", genre: name })), ...edits(name)),
    );
  };
  const title = make("h2", { className: "quiet" }, `${counted(genres.length, "genre")}. Every change can be undone.`);
  fill($("genres"), make("div", { className: "heading" }, title, button("Add a genre…", () => addGenre({ name: "" }))), ...genres.map(row));
});

const drawEditor = whenChanged((name, description) => {
  const input = make("textarea", { id: "description", value: description, rows: 2, maxLength: 5000, placeholder: "What are such videos like?" });
  const save = button("Save the description", () => describe(name, input.value), { className: "primary" });
  fill($("genre-editor"), field(make("b", {}, name), input), buttons(save, ...edits(name), make("span", { id: "effect", role: "status" })));
});

function effect(genre) {
  const now = `${counted(givenByModel(genre), "unlabelled video")}${state.overview.updating ? " so far…" : "."}`;
  const { name, before } = state.described ?? {};
  return name === genre.name ? `The model gave it to ${number(before)}, and now to ${now}` : `The model gives it to ${now}`;
}

const drawGroups = whenChanged((groups, reading) => {
  const unfinished = reading && "Videos are still being read. The groups will be complete once they all are.";
  if (!groups?.length) {
    const outcome = groups ? "No group of videos stands apart from the genres." : "Looking for groups…";
    return fill($("groups"), make("p", { className: "empty" }, unfinished || outcome));
  }
  const panel = (group) => {
    const list = (video) => go({ view: "all", group: group.number, video });
    const title = make("h2", {}, group.genre.name, quiet(` ${counted(group.size, "video")}`));
    const choices = buttons(button("Show all", () => list()), button("Make this a genre…", () => makeGenreOf(group), { className: "primary" }));
    return make(
      "article",
      { className: "panel" },
      make("div", { className: "heading" }, title, choices),
      quiet([...new Set([...group.words, ...group.concepts])].join(", ")),
      make("div", { className: "tiles" }, ...group.videos.map((card) => tile(card, list))),
    );
  };
  fill($("groups"), quiet(unfinished || "Videos that are alike, and fit no genre well."), ...groups.map(panel));
});
