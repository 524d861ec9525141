// Adding, describing, renaming, merging and deleting genres.

import { call } from "./api.js";
import { ask, counted, field, make } from "./dom.js";
import { selectAll } from "./labelling.js";
import { act, go, refresh } from "./navigation.js";
import { genreNamed, state, tidied, update } from "./state.js";

export const givenByModel = (genre) => genre.accepted + genre.review;
const textInput = (value, more) => make("input", { value, autocomplete: "off", ...more });
const labelsOf = (name) => counted(genreNamed(name).videos, "label");

/** Ask for a new genre, add it, and return the genre that has its name; null if there is none. */
export async function addGenre(proposal) {
  const name = textInput(proposal.name, { name: "name", required: true, maxLength: 100 });
  const description = textInput(proposal.description ?? "", { name: "description", maxLength: 1000, autofocus: Boolean(proposal.name) });
  const fields = [field("Name", name), field("What are such videos like? With a sentence, the model can suggest it at once.", description)];
  let genre = null;
  if (await ask("New genre", fields, { add: "Add the genre", "": "Cancel" })) {
    await act(async () => {
      genre = await call("POST", "/genres", { name: name.value, description: description.value });
      state.said = genre.added ? `Added ${genre.name}.` : `There is a genre ${genre.name} already, so nothing was added.`;
      await refresh();
    });
  }
  return genre;
}

/** Make a genre of a group. Its videos get the label only once the person has looked them over. */
export async function makeGenreOf(group) {
  const genre = await addGenre(group.genre);
  if (!genre) return;
  const { said } = state;
  await go({ view: "all", group: group.number });
  selectAll(true);
  update({ marked: [genre.name], said: `${said} Unselect the videos that do not belong, and confirm the rest.` });
}

export function describe(name, description) {
  const described = { name, before: givenByModel(genreNamed(name)) };
  return edit(name, "describe", description, { described });
}

export async function rename(name) {
  const input = textInput(name, { required: true, maxLength: 100, onfocus: () => input.select() });
  if (await ask(`Rename ${name}`, [field("The new name. If another genre has it, the two are merged.", input)], { ok: "Rename", "": "Cancel" })) {
    await edit(name, "rename", input.value);
  }
}

export async function merge(name) {
  const others = state.overview.genres.map((genre) => genre.name).filter((other) => other !== name);
  const into = make("select", { required: true }, new Option("", ""), ...others.sort().map((other) => new Option(other, other)));
  if (await ask(`Merge ${name}`, [field(`Its ${labelsOf(name)} will go to:`, into)], { ok: "Merge", "": "Cancel" })) {
    await edit(name, "merge", into.value);
  }
}

export async function deleteGenre(name) {
  const warning = make("p", {}, `It is taken out of the list and of ${labelsOf(name)}. You can undo this.`);
  if (await ask(`Delete ${name}?`, [warning], { ok: "Delete", "": "Cancel" })) await edit(name, "delete", "");
}

function edit(name, kind, to, more) {
  return act(async () => {
    const { edit: done, genre: now } = await call("PATCH", "/genres", { genre: name, edit: kind, to });
    const said = {
      describe: `Saved the description of ${name}.`,
      rename: `Renamed ${name} to ${now}.`,
      merge: `Merged ${name} into ${now}${kind === "rename" ? ", which already had that name" : ""}.`,
      delete: `Deleted ${name}.`,
    }[done];
    const place = tidied({ ...state.place, genre: state.place.genre === name ? now : state.place.genre });
    // Selected cards are held as they are, so they would go on showing the old name.
    Object.assign(state, { said, place, marked: null, ...(kind !== "describe" && { selected: new Map() }), ...more });
    await refresh((list) => list.videos[0]);
  });
}
