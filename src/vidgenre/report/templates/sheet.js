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
  sureness: Number(element.dataset.sureness),
  text: null,
}));
let matching = [];

// Case and accents are ignored.
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function textOf(card) {
  card.text ??= folded(
    Array.from(card.element.querySelectorAll("h3, .id, .file, .genre bdi, dd > q, dd:not(:last-child) > bdi"))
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
    .sort((a, b) => Number(order) * (a.sureness - b.sureness));
  sheet.replaceChildren();
  showMore();
  document.getElementById("matches").value =
    `${matching.length.toLocaleString("en")} of ${cards.length.toLocaleString("en")}`;
  for (const button of document.querySelectorAll(".counts button")) {
    button.setAttribute("aria-pressed", button.value === genre);
  }
  keepInAddress();
}

// The address names a genre, and not its rank, so that it still holds for next week's report.
const nameOf = (option) => option.dataset.name ?? option.value;

function keepInAddress() {
  const values = [...form.elements]
    .filter((control) => control.name && control.value)
    .map((control) => [control.name, control.options ? nameOf(control.selectedOptions[0]) : control.value]);
  history.replaceState(null, "", `#${new URLSearchParams(values)}`);
}

function readAddress() {
  const values = new URLSearchParams(location.hash.slice(1));
  for (const control of [...form.elements].filter(({ name }) => name)) {
    const wanted = values.get(control.name) ?? "";
    control.value = control.options ? ([...control.options].find((one) => nameOf(one) === wanted)?.value ?? "") : wanted;
  }
  filter();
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
// Following this link must not take the filters out of the address.
document.querySelector("a[href='#failed']")?.addEventListener("click", (event) => {
  event.preventDefault();
  document.getElementById("failed").scrollIntoView();
});
addEventListener("hashchange", readAddress);
readAddress();
