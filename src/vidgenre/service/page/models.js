// The model in use, the progress of retraining, and the way back to an earlier model.

import { $, counted, fill, make, percent, quiet, whenChanged } from "./dom.js";

// With fewer, one video moves the figures by several points.
const FEW_VIDEOS = 100;

const named = (number) => (number ? `Model ${number}` : "First model");
const learned = ({ labels }) => (labels ? `from ${counted(labels, "label")}` : "from the genres’ descriptions");
const change = ({ before, after }, name, format) => `${format(before[name])} → ${format(after[name])}`;

export const showModels = whenChanged((models, inUse, step, use) => {
  const current = models.find(({ number }) => number === inUse);
  const result = current.comparison && `: accuracy ${change(current.comparison, "accuracy", percent)}`;
  const summary = `${named(inUse)}, ${learned(current)}${result ?? ""}`;
  const link = make("button", { onclick: () => $("models").showModal() }, summary);
  const progress = step && `${step.stage}${step.total > 1 ? ` ${step.done} of ${step.total}` : ""}`;
  fill($("model"), step ? `Retraining. ${progress}…` : link);
  $("retrain").disabled = Boolean(step);
  fill($("versions"), ...models.toReversed().map((model) => version(model, inUse, use, models[0])));
});

/** Sum up a retraining that has just ended. */
export function outcome(model) {
  const { comparison } = model;
  if (!model.labels) return "With no labels yet, the model still goes by the genres’ descriptions.";
  const result = comparison && ` Cross-validated accuracy: ${change(comparison, "accuracy", percent)}.`;
  const worse = comparison && comparison.after.accuracy < comparison.before.accuracy;
  const advice = worse ? " Label more, or click the model’s name to go back." : "";
  return `Retrained ${learned(model)}.${result ?? ""}${advice}`;
}

function version(model, inUse, use, first) {
  const { number, comparison, made, folder } = model;
  const button = { disabled: number === inUse, onclick: () => use(number) };
  const title = make("h3", {}, `${named(number)}, ${learned(model)} `, made && quiet(new Date(made).toLocaleString()));
  return make(
    "div",
    { className: "version" },
    make("div", { className: "heading" }, title, make("button", button, number === inUse ? "In use" : "Use this one")),
    comparison && compared(model, first),
    folder && quiet(folder),
  );
}

function compared({ comparison, earlier }, first) {
  const accuracy = change(comparison, "accuracy", percent);
  const map = change(comparison, "map", (value) => value.toFixed(2));
  const few = comparison.videos < FEW_VIDEOS ? " So few give only a rough figure." : "";
  const seen = !earlier && first.labels ? " If that model was trained on these videos, its figure is too high." : "";
  const basis = `${counted(comparison.videos, "video")} (${comparison.method})`;
  return make(
    "p",
    {},
    make("strong", {}, `Accuracy ${accuracy}, mean average precision ${map}. `),
    `Compared with ${earlier ? `model ${earlier}` : "the first model"} on ${basis}.${few}${seen}`,
  );
}
