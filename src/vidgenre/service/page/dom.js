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
export const number = (count) => count.toLocaleString("en");
export const percent = (share) => `${Math.round(share * 100)}%`;
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const date = (iso) => new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function clock(seconds) {
  const two = (part) => String(Math.floor(part)).padStart(2, "0");
  const rest = `${two((seconds / 60) % 60)}:${two(seconds % 60)}`;
  return seconds >= 3600 ? `${Math.floor(seconds / 3600)}:${rest}` : rest.replace(/^0/, "");
}

export const span = ({ start_s, end_s }) => `${clock(start_s)} to ${clock(end_s)}`;

/** A genre over a bar as long as its probability. */
export function score(tag, genre, probability, ...before) {
  const share = probability === undefined ? "" : percent(probability);
  const row = make(tag, { className: "score" }, ...before, genre, make("span", { className: "share" }, share));
  row.style.setProperty("--share", share || "0%");
  return row;
}

export const button = (label, onclick, properties) => make("button", { type: "button", onclick, ...properties }, label);
export const field = (label, input) => make("label", {}, label, input);

/** Ask a question in a dialog. Resolve to the key of the answer that was pressed, or "" for Escape. */
export function ask(title, parts, answers) {
  const buttons = Object.entries(answers).map(([value, label], place) =>
    make("button", { value, className: place ? "" : "primary", formNoValidate: !value }, label),
  );
  const form = make("form", { method: "dialog" }, make("h2", {}, title), ...parts, make("div", { className: "buttons" }, ...buttons));
  const dialog = document.body.appendChild(make("dialog", { className: "question" }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}
