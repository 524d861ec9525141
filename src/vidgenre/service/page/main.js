// Starting up, and binding the keys and buttons to the actions.

import { request, takeTokenFromAddress } from "./api.js";
import { $, show } from "./dom.js";
import { moreLikeThis, wireFilters } from "./filters.js";
import { confirm, download, none, remove, select, selectAll, skip, undo } from "./labelling.js";
import { askLanguageModel, retrain } from "./models.js";
import { follow, go, move, turnPage } from "./navigation.js";
import { wireName } from "./person.js";
import { chooseByDigit, wireFinder } from "./picker.js";
import { togglePlaying } from "./player.js";
import { drawPage } from "./screen.js";
import { choosePlaying, chooseWhole, stepSegment, wireSegments } from "./segments.js";
import { drawWith, placeInAddress, update } from "./state.js";
import { acceptFiles } from "./uploads.js";

const help = () => $("help").showModal();
const [next, previous] = [1, -1].map((by) => () => move(by));

const BUTTONS = {
  confirm,
  "confirm-selected": confirm,
  skip,
  none,
  remove,
  undo,
  retrain,
  "ask-llm": askLanguageModel,
  download,
  play: togglePlaying,
  whole: chooseWhole,
  "one-segment": choosePlaying,
  "more-like": moreLikeThis,
  "select-all": selectAll,
  earlier: () => turnPage(-1),
  later: () => turnPage(1),
  dismiss: () => update({ error: null }),
  "show-help": help,
};
const KEYS = {
  enter: confirm,
  s: skip,
  n: none,
  delete: remove,
  u: undo,
  p: togglePlaying,
  e: choosePlaying,
  w: chooseWhole,
  ",": () => stepSegment(-1),
  ".": () => stepSegment(1),
  m: moreLikeThis,
  r: retrain,
  x: select,
  a: () => selectAll(true),
  escape: () => selectAll(false),
  j: next,
  k: previous,
  arrowright: next,
  arrowleft: previous,
  f: () => $("find-video").focus(),
  "/": () => $("search").focus(),
  "?": help,
};

function actionOf(event) {
  const name = event.key.toLowerCase();
  if (document.querySelector("dialog[open]") || event.target.matches("input:not([type=checkbox]), textarea, select")) return null;
  if (event.ctrlKey || event.metaKey || event.altKey) return name === "z" && !event.altKey && !event.shiftKey ? undo : null;
  if (name === "enter" && event.target.matches("button, summary")) return null;
  if (name.startsWith("arrow") && event.target.matches("video")) return null;
  // By the key's place, since Shift changes what a digit types; but some layouts have "/" there.
  const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
  return KEYS[name] ?? (digit && (() => chooseByDigit(Number(digit), event.shiftKey)));
}

function onKey(event) {
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down may move on, but must not label videos unseen.
  if (!event.repeat || action === next || action === previous) action();
}

function onClick(event) {
  const pressed = event.target.closest("button");
  // The second click of a double-click would act on the next video.
  if (event.detail > 1 && pressed?.closest("#picker, footer")) event.stopPropagation();
  // After a click, Enter should confirm and not press that button again.
  if (event.detail) pressed?.blur();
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
  wireFinder();
  wireFilters();
  wireSegments();
  wireName();
  addEventListener("keydown", onKey);
  addEventListener("click", onClick, true);
  drawWith(drawPage);
  for (const element of document.querySelectorAll(".reviewing")) element.hidden = false;
  const followAddress = () => go(placeInAddress(), { remember: false });
  addEventListener("popstate", followAddress);
  followAddress();
  follow();
}

takeTokenFromAddress();
addEventListener("popstate", takeTokenFromAddress);
acceptFiles();
const { review } = await whenReady();
show($("waiting"), !review && "Drop videos or a folder here to tag them. To review a collection, run: vidgenre serve INPUT");
if (review) startReview();
