// Choosing genres: among the suggestions, or by finding or adding another.

import { $, ask, counted, fill, key, make, quiet, score } from "./dom.js";

const folded = (name) => name.normalize("NFKD").replace(/[\p{M}\s]/gu, "").toLowerCase();
const same = (a, b) => a.toLowerCase() === b.toLowerCase();
let rows = [];

/** Return the genre that a digit stands for. */
export const numbered = (digit) => rows[digit - 1]?.genre;

export function showChoices(card, marked, selected, { give, mark }) {
  const others = [...new Set([...card.proposed, ...marked])].filter(
    (genre) => !card.suggestions.some((one) => one.genre === genre),
  );
  rows = [...card.suggestions, ...others.map((genre) => ({ genre }))];
  fill(
    $("suggestions"),
    ...rows.map(({ genre, probability }, place) => {
      const button = score("button", genre, probability, place < 9 && key(String(place + 1)));
      button.onclick = () => give(genre);
      const title = `Mark ${genre}, to give several genres`;
      const box = { type: "checkbox", title, checked: marked.includes(genre), onchange: () => mark(genre) };
      return make("div", { className: "choice" }, make("input", box), button);
    }),
  );
  $("question").textContent = selected ? `Which genre for the ${counted(selected, "selected video")}?` : "Which genre?";
}

export function wireFinder({ genres, give, mark, addGenre }) {
  const input = $("search");
  let matches = [];
  let active = 0;

  function find() {
    const typed = input.value.trim().replace(/\s+/g, " ");
    const wanted = folded(typed);
    const rank = ({ name }) => (same(name, typed) ? 0 : folded(name).startsWith(wanted) ? 1 : 2);
    matches = genres().filter(({ name }) => folded(name).includes(wanted));
    matches = matches.sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name)).slice(0, 100);
    if (typed && !matches.some(({ name }) => same(name, typed))) matches.push({ name: typed, isNew: true });
    active = 0;
    draw(true);
  }

  function draw(open) {
    const options = matches.map((match, place) => {
      const option = { role: "option", title: match.description ?? "", ariaSelected: String(place === active) };
      const words = match.isNew ? `Add the genre “${match.name}”…` : match.name;
      const onmousedown = (event) => choose(match, event);
      return make("div", { ...option, onmousedown }, words, match.videos && quiet(` ${match.videos}`));
    });
    fill($("matches"), ...(open ? options : []));
    $("matches").hidden = !open;
    input.ariaExpanded = String(open);
    options[active]?.scrollIntoView({ block: "nearest" });
  }

  async function choose(match, event) {
    event.preventDefault();
    input.blur();
    if (!match.isNew) return (event.shiftKey ? mark : give)(match.name);
    $("new-name").textContent = `New genre: ${match.name}`;
    $("new-description").value = "";
    if (await ask($("new-genre"))) addGenre(match.name, $("new-description").value, event.shiftKey);
  }

  input.oninput = input.onfocus = find;
  input.onblur = () => {
    input.value = "";
    draw(false);
  };
  input.onkeydown = (event) => {
    event.stopPropagation();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Escape") input.blur();
    if (event.key === "Enter" && matches[active]) choose(matches[active], event);
    if (step && matches.length) {
      event.preventDefault();
      active = (active + step + matches.length) % matches.length;
      draw(true);
    }
  };
}
