"use strict";
const PAGE = 60;
const form = document.getElementById("filters");
const sheet = document.getElementById("cards");
const more = document.getElementById("more");
const later = document.createElement("template");
later.innerHTML = sheet.querySelector("noscript")?.textContent ?? "";
const cards = [...sheet.querySelectorAll(".card"), ...later.content.children].map((element) => ({
  element,
  genres: element.dataset.genres.trim().split(" "),
  decision: element.dataset.decision,
  confidence: Number(element.dataset.confidence),
  text: null,
}));
let matching = [];

// Case and accents are ignored.
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function textOf(card) {
  card.text ??= folded(
    Array.from(card.element.querySelectorAll("h3, .id, .genre bdi, dd > q, dd:not(:last-child) > bdi"))
      .map((part) => part.textContent)
      .join(" "),
  );
  return card.text;
}

// The page holds only the cards in view, so a filter costs the same for any number of videos.
function showMore() {
  const next = matching.slice(sheet.children.length, sheet.children.length + PAGE);
  sheet.append(...next.map((card) => card.element));
  const left = matching.length - sheet.children.length;
  more.hidden = left === 0;
  more.textContent = `Show more (${left.toLocaleString("en")} left)`;
}

function filter() {
  const { genre, decision, order, words } = Object.fromEntries(new FormData(form));
  const wanted = folded(words).split(/\s+/).filter(Boolean);
  matching = cards
    .filter((card) => !genre || card.genres.includes(genre))
    .filter((card) => !decision || card.decision === decision)
    .filter((card) => wanted.every((word) => textOf(card).includes(word)))
    .sort((a, b) => Number(order) * (a.confidence - b.confidence));
  sheet.replaceChildren();
  showMore();
  document.getElementById("matches").value =
    `${matching.length.toLocaleString("en")} of ${cards.length.toLocaleString("en")}`;
  for (const button of document.querySelectorAll(".counts button")) {
    button.setAttribute("aria-pressed", button.value === genre);
  }
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
for (const button of document.querySelectorAll(".counts button")) {
  button.addEventListener("click", () => {
    const genre = form.elements.genre;
    genre.value = genre.value === button.value ? "" : button.value;
    filter();
  });
}
filter();
