// Building the page. Strings always become text nodes, never markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.filter(Boolean));
}

/** Show a text in an element, or hide the element if there is none. */
export function show(element, text) {
  element.textContent = text || "";
  element.hidden = !text;
}

/** Redraw only when the data has changed, so that a poll never takes a button from under a click. */
export function whenChanged(draw) {
  let last;
  return (...data) => {
    const now = JSON.stringify(data);
    if (now !== last) draw(...data);
    last = now;
  };
}

export const key = (name) => make("kbd", {}, name);
export const quiet = (text) => make("span", { className: "quiet" }, text);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function clock(seconds) {
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  const rest = `${two((seconds / 60) % 60)}:${two(seconds % 60)}`;
  return seconds >= 3600 ? `${Math.floor(seconds / 3600)}:${rest}` : rest.replace(/^0/, "");
}

/** A genre over a bar as long as its probability. */
export function score(tag, genre, probability, ...before) {
  const share = probability === undefined ? "" : percent(probability);
  const row = make(tag, { className: "score" }, ...before, genre, make("span", { className: "share" }, share));
  row.style.setProperty("--share", share || "0%");
  return row;
}

/** Open a dialog, and resolve to the value of the button that closed it. */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true });
  });
}
