// The list of videos, as posters that can be selected.

import { call, remembering } from "./api.js";
import { $, make, percent, quiet } from "./dom.js";

// One at a time: a browser has few connections, and saving a label must always find one.
let turn = Promise.resolve();
const posterOf = remembering(400, (number) => call("GET", `/videos/${number}/frames?poster=true`));
const inSight = new IntersectionObserver(
  (changes) => changes.filter((change) => change.isIntersecting).forEach(({ target }) => loadPoster(target)),
  { rootMargin: "200px" },
);
let tiles = new Map();

export function showTiles(cards, current, selected, { open, select }) {
  const earlier = tiles;
  tiles = new Map(cards.map((card) => [card.number, earlier.get(card.number) ?? tile(card, open, select)]));
  for (const [number, element] of earlier) {
    if (tiles.has(number)) continue;
    inSight.unobserve(element);
    element.remove();
  }
  cards.forEach((card, place) => {
    const element = tiles.get(card.number);
    element.ariaCurrent = String(card.number === current?.number);
    element.querySelector("input").checked = selected.has(card.number);
    Object.assign(element.querySelector(".genre"), {
      textContent: caption(card),
      className: card.suspect ? "genre suspect" : "genre",
    });
    const share = !card.labels.length && card.suggestions[0];
    element.querySelector(".chance").textContent = share ? percent(share.probability) : "";
    const there = $("tiles").children[place] ?? null;
    if (there !== element) $("tiles").insertBefore(element, there);
  });
}

function caption({ labels, proposed, suspect }) {
  if (labels.length) return `${suspect ? "?" : "✓"} ${labels.join(" + ")}`;
  return proposed.join(" + ") || "no suggestion";
}

function tile(card, open, select) {
  const name = card.title || card.name;
  const face = [...["poster", "chance", "genre"].map((className) => make("span", { className })), quiet(name)];
  const element = make(
    "div",
    { className: "tile" },
    make("button", { title: name, onclick: () => open(card.number) }, ...face),
    make("input", { type: "checkbox", ariaLabel: `Select ${name}`, onchange: () => select(card.number) }),
  );
  element.dataset.number = card.number;
  inSight.observe(element);
  return element;
}

function loadPoster(element) {
  inSight.unobserve(element);
  turn = turn.then(async () => {
    if (!element.isConnected) return;
    const [frame] = await posterOf(element.dataset.number).catch(() => []);
    const poster = element.querySelector(".poster");
    poster.classList.toggle("words", !frame);
    poster.append(frame ? make("img", { src: frame.image, alt: "", draggable: false }) : poster.parentNode.title);
  });
}
