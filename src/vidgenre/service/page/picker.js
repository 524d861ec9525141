// Choosing genres: among the suggestions, or by finding or adding another.

import { $, button, counted, date, fill, key, make, quiet, score, span, whenChanged } from "./dom.js";
import { addGenre } from "./genre_editing.js";
import { give, mark } from "./labelling.js";
import { go } from "./navigation.js";
import { segments } from "./segments.js";
import { markedGenres, selectedCards, state, subject } from "./state.js";

const folded = (name) => name.normalize("NFKD").replace(/[\p{M}\s]/gu, "").toLowerCase();
const same = (a, b) => a.toLowerCase() === b.toLowerCase();

/** Return the rows that the digits stand for: the suggestions, and any other genre that is marked. */
function choices() {
  const { suggestions = [], proposed = [] } = subject() ?? {};
  const others = [...new Set([...proposed, ...markedGenres()])].filter((genre) => !suggestions.some((one) => one.genre === genre));
  return [...suggestions, ...others.map((genre) => ({ genre }))];
}

export function chooseByDigit(digit, marking) {
  const genre = choices()[digit - 1]?.genre;
  if (genre) (marking ? mark : give)(genre);
}

function question() {
  if (state.selected.size) return `Which genre for the ${counted(state.selected.size, "selected video")}?`;
  if (state.segment) return `Which genre for the segment ${span(state.segment)}?`;
  return segments().length ? "Which genre for the whole video?" : "Which genre?";
}

export function drawPicker() {
  const [card, { size }, marked] = [subject(), state.selected, markedGenres()];
  drawChoices(choices(), marked);
  drawStanding(size ? null : card);
  $("question").textContent = question();
  drawConfirmation(confirmation(card, size, marked.join(" + ")));
  $("confirm").disabled = !marked.length && !size;
  $("remove").hidden = !(size ? selectedCards() : [card]).some(({ by }) => by === "person");
}

const drawChoices = whenChanged((rows, marked) => {
  const row = ({ genre, probability }, place) => {
    const choose = score("button", genre, probability, place < 9 && key(String(place + 1)));
    choose.onclick = () => give(genre);
    const box = { type: "checkbox", title: `Mark ${genre}, to give several genres`, checked: marked.includes(genre), onchange: () => mark(genre) };
    return make("div", { className: "choice" }, make("input", box), choose);
  };
  fill($("suggestions"), ...rows.map(row));
});

const drawStanding = whenChanged((card) => {
  if (card?.by === "llm") return fill($("standing"), `Model-labelled by ${card.who}, and ${card.decision === "accept" ? "accepted" : "to review"}.`);
  if (card?.by !== "person") return fill($("standing"), card && (card.decision === "accept" ? "The model accepts its answer." : "The model asks for a review."));
  const author = card.who && button(card.who, () => go({ view: "labelled", author: card.who }), { className: "link", title: "Show their labels" });
  const source = author ? [" by ", author] : [card.when ? "" : " in the manifest"];
  fill($("standing"), `Labelled ${card.labels.join(" + ") || "“none of these”"}`, ...source, card.when && `, ${date(card.when)}`, ".");
});

const drawConfirmation = whenChanged((words) => {
  for (const id of ["confirm", "confirm-selected"]) fill($(id), `${words} `, key("Enter"));
});

function confirmation(card, selected, genres) {
  if (selected) return state.marked ? `Give ${genres} to ${selected}` : `Confirm ${selected} as shown`;
  return `${!state.marked && card.labels.length ? "Keep" : "Confirm"} ${genres}${state.segment ? " for the segment" : ""}`;
}

export function wireFinder() {
  const input = $("search");
  let matches = [];
  let active = 0;

  function find() {
    const typed = input.value.trim().replace(/\s+/g, " ");
    const wanted = folded(typed);
    const isMeant = ({ name, id }) => same(name, typed) || (id !== "" && [id, id.split(/[/#]/).pop()].some((one) => same(one, typed)));
    const rank = (genre) => (isMeant(genre) ? 0 : folded(genre.name).startsWith(wanted) ? 1 : 2);
    matches = state.overview.genres.filter((genre) => isMeant(genre) || folded(genre.name).includes(wanted));
    matches = matches.sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name)).slice(0, 100);
    if (typed && !matches.some(isMeant)) matches.push({ name: typed, isNew: true });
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
    const name = match.isNew ? (await addGenre(match))?.name : match.name;
    if (name) (event.shiftKey ? mark : give)(name);
  }

  input.oninput = input.onfocus = find;
  input.onblur = () => {
    input.value = "";
    draw(false);
  };
  input.onkeydown = (event) => {
    event.stopPropagation(); // Enter leaves the box, and must not then confirm as well.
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
