// Why the model suggests a genre.

import { clock, make } from "./dom.js";

const SOURCES = { frames: "pictures", sound: "sound", speech: "speech", metadata: "text" };
const REASONS = {
  "fits no genre": "It may fit none of the genres.",
  "blank or test picture": "It is a blank or test picture.",
  "nothing to judge by": "There is nothing to judge it by.",
};

/** Return the elements that explain a record of `POST /v1/tag`. */
export function explain({ evidence, reason }) {
  const warning = REASONS[reason] && make("p", { className: "quiet" }, REASONS[reason]);
  return [...(evidence ? [evidence, ...evidence.others].flatMap(reasonsFor) : []), warning];
}

function reasonsFor(evidence) {
  const signed = (number) => `${number < 0 ? "−" : "+"}${Math.abs(number).toFixed(1)}`;
  const place = (one) => (one.time_s === null ? `still ${one.index + 1}` : clock(one.time_s));
  const shortened = (text) => (text.length > 140 ? `${text.slice(0, 140)}…` : text);
  const rows = {
    Weight: Object.entries(evidence.sources).map(([source, share]) => `${SOURCES[source]} ${signed(share)}`),
    Moments: evidence.moments.map(place),
    Seen: evidence.concepts.map((term) => term.text),
    Words: evidence.words.map((term) => term.text),
    Quotes: evidence.quotes.slice(0, 2).map((quote) => `“${shortened(quote.text)}”`),
  };
  const lines = Object.entries(rows)
    .filter(([, items]) => items.length)
    .flatMap(([name, items]) => [make("dt", {}, name), make("dd", {}, items.join(", "))]);
  return [make("h3", {}, `Why the model says ${evidence.genre}`), make("dl", {}, ...lines)];
}
