// Videos as posters, which the list lets people select.

import { call, remembering } from "./api.js";
import { $, make, percent, quiet, whenChanged } from "./dom.js";
import { select } from "./labelling.js";
import { open } from "./navigation.js";
import { cards, inView, state } from "./state.js";

// One at a time: a browser has few connections, and saving a label must always find one.
let lastPoster = Promise.resolve();
const posterOf = remembering(400, (number) => call("GET", `/videos/${number}/frames`, { poster: true }));
const inSight = new IntersectionObserver(
  (changes) => changes.filter((change) => change.isIntersecting).forEach(({ target }) => loadPoster(target)),
  { rootMargin: "200px" },
);

/** Tiles that stay are not made again, so that they keep their pictures and the keyboard's focus. */
export function drawTiles() {
  const earlier = new Map([...$("tiles").children].map((element) => [Number(element.dataset.number), element]));
  for (const [number, element] of earlier) {
    if (cards().some((card) => card.number === number)) continue;
    inSight.unobserve(element);
    element.remove();
  }
  cards().forEach((card, place) => {
    const element = earlier.get(card.number) ?? selectableTile(card);
    describe(element, card);
    element.ariaCurrent = String(card === inView());
    element.querySelector("input").checked = state.selected.has(card.number);
    const there = $("tiles").children[place] ?? null;
    if (there !== element) $("tiles").insertBefore(element, there);
  });
  keepInSight(inView()?.number);
}

// Where the list scrolls beside the video, it follows the keys.
const keepInSight = whenChanged(() => {
  if (getComputedStyle($("viewer")).position === "sticky") $("tiles").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
});

export function tile(card, onOpen) {
  const name = card.title || card.name;
  const face = [...["poster", "author", "genre"].map((className) => make("span", { className })), quiet(name)];
  const element = make("div", { className: "tile" }, make("button", { title: name, onclick: () => onOpen(card.number) }, ...face));
  element.dataset.number = card.number;
  describe(element, card);
  inSight.observe(element);
  return element;
}

function selectableTile(card) {
  const element = tile(card, (number) => {
    open(number);
    $("stage").scrollIntoView({ block: "nearest" });
  });
  element.append(make("input", { type: "checkbox", ariaLabel: `Select ${card.title || card.name}`, onchange: () => select(card.number) }));
  return element;
}

function describe(element, { by, who, proposed, suggestions, suspect }) {
  // A zero-width space lets a name such as news/politics wrap at its slash.
  const [genres, labelled] = [proposed.join(" + ").replaceAll("/", "/\u200b"), by === "person"];
  // The percentage stands beside its genre. On the picture, it would pass for a search's score.
  const chance = suggestions.find(({ genre }) => genre === proposed[0])?.probability;
  const suggested = genres ? `${genres}${chance === undefined ? "" : `\u00a0${percent(chance)}`}` : "no suggestion";
  Object.assign(element.querySelector(".genre"), {
    textContent: labelled ? `${suspect ? "?" : "✓"}\u00a0${genres || "none of these"}` : suggested,
    className: suspect ? "genre suspect" : "genre",
  });
  element.querySelector(".author").textContent = by === "llm" ? `model-labelled: ${who}` : labelled ? who : "";
}

function loadPoster(element) {
  inSight.unobserve(element);
  lastPoster = lastPoster.then(async () => {
    if (!element.isConnected) return;
    const [frame] = await posterOf(element.dataset.number).catch(() => []);
    const poster = element.querySelector(".poster");
    poster.classList.toggle("words", !frame);
    poster.append(frame ? make("img", { src: frame.image, alt: "", draggable: false }) : poster.parentNode.title);
  });
}
