// The model in use, retraining, and the way to another model.

import { call } from "./api.js";
import { $, button, counted, date, fill, make, quiet, whenChanged } from "./dom.js";
import { accuracyChange, learnedFrom, measurement, modelName } from "./model_words.js";
import { act, refresh } from "./navigation.js";
import { state, update } from "./state.js";

const WORTH_RETRAINING = 20;

export function retrain() {
  return act(async () => {
    // A refusal with 409 only means that retraining is under way already.
    await call("POST", "/models").catch((error) => (error.status === 409 ? null : Promise.reject(error)));
    update({ said: "" });
    await refresh();
  });
}

export function askLanguageModel() {
  return act(async () => {
    await call("POST", "/questions");
    await refresh();
  });
}

function use(number) {
  return act(async () => {
    await call("PUT", "/model", { number });
    await refresh();
    update({ said: `${modelName(number)} is in use.` });
  });
}

export function drawModels({ models, model, retraining, new_labels: fresh, llm }) {
  Object.assign($("ask-llm"), { hidden: !llm, disabled: Boolean(retraining), textContent: `Ask ${llm}` });
  $("fresh").textContent = fresh ? ` with ${counted(fresh, "new label")}` : "";
  $("retrain").classList.toggle("primary", fresh >= WORTH_RETRAINING);
  $("retrain").disabled = Boolean(retraining);
  drawInUse(models, model, retraining, state.renewing);
  drawVersions(models, model, Boolean(retraining));
}

const drawInUse = whenChanged((models, inUse, step, renewing) => {
  if (step) return fill($("model"), `Retraining. ${step.stage}${step.total > 1 ? ` ${step.done} of ${step.total}` : ""}…`);
  const [current, latest] = [models.find(({ number }) => number === inUse), models.at(-1)];
  const result = current.comparison ? `: accuracy ${accuracyChange(current.comparison)}` : "";
  const waiting = latest.withheld && latest.earlier === inUse ? ` (model ${latest.number} is not in use)` : "";
  const summary = `${modelName(inUse)}, ${learnedFrom(current)}${result}${waiting}`;
  fill($("model"), button(renewing ? "Renewing the answers…" : summary, () => $("models").showModal(), { className: "link" }));
});

const drawVersions = whenChanged((models, inUse, retraining) => {
  const version = (model) => {
    const { number, made, folder } = model;
    const title = make("h3", {}, `${modelName(number)}, ${learnedFrom(model)} `, made && quiet(date(made)));
    const choose = button(number === inUse ? "In use" : "Use this one", () => use(number), { disabled: retraining || number === inUse });
    const figures = number > 0 && make("p", {}, measurement(model, models[0]));
    return make("div", { className: "version" }, make("div", { className: "heading" }, title, choose), figures, folder && quiet(folder));
  };
  fill($("versions"), ...models.toReversed().map(version));
});
