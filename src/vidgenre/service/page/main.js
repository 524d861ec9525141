// Starting up, and binding the keys and buttons to the actions.

import { request } from "./api.js";
import { $, show } from "./dom.js";
import { acceptFiles } from "./drop.js";
import { wireFinder } from "./picker.js";
import { actions, follow, genres } from "./review.js";

const help = () => $("help").showModal();
const find = () => $("search").focus();
const [next, previous] = [1, -1].map((by) => () => actions.move(by));

const BUTTONS = {
  confirm: actions.confirm,
  "confirm-selected": actions.confirm,
  skip: actions.skip,
  undo: actions.undo,
  play: actions.play,
  retrain: actions.retrain,
  download: actions.download,
  "select-all": actions.selectAll,
  earlier: () => actions.turnPage(-1),
  later: () => actions.turnPage(1),
  "show-help": help,
};
const KEYS = {
  enter: actions.confirm,
  s: actions.skip,
  u: actions.undo,
  p: actions.play,
  r: actions.retrain,
  x: actions.select,
  a: () => actions.selectAll(true),
  escape: () => actions.selectAll(false),
  j: next,
  k: previous,
  arrowright: next,
  arrowleft: previous,
  "/": find,
  "?": help,
};

function actionOf(event) {
  const name = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) {
    return name === "z" && !event.altKey && !event.shiftKey ? actions.undo : null;
  }
  if (name === "enter" && event.target.matches("button")) return null;
  if (name.startsWith("arrow") && event.target.matches("video")) return null;
  // By the key's place, since Shift changes what a digit types; but some layouts have "/" there.
  const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
  return KEYS[name] ?? (digit && (() => actions.digit(Number(digit), event.shiftKey)));
}

function onKey(event) {
  const action = !document.querySelector("dialog[open]") && actionOf(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down may move on, but must not label videos unseen.
  if (!event.repeat || action === next || action === previous) action();
}

async function whenReady() {
  for (;;) {
    try {
      return await (await request("v1/ready")).json();
    } catch {
      await new Promise((resolve) => setTimeout(resolve, 500));
    }
  }
}

function startReview() {
  for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = () => action();
  wireFinder({ genres, ...actions });
  addEventListener("keydown", onKey);
  // After a click, Enter should confirm and not press that button again.
  addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur(), true);
  for (const element of document.querySelectorAll(".reviewing")) element.hidden = false;
  follow();
}

acceptFiles();
const { review } = await whenReady();
show($("waiting"), !review && "Drop a video here to tag it. To review a collection, run: vidgenre serve INPUT");
if (review) startReview();
