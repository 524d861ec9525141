// How models and their figures are put into words.

import { counted, percent } from "./dom.js";

const LEAST_SAMPLE = 10;
// With fewer, one video moves the figures by several points.
const FEW_VIDEOS = 100;
const WHY = { worse: "measures clearly worse", "one genre": "learned from little but one genre" };

export const modelName = (number) => (number ? `Model ${number}` : "First model");
export const learnedFrom = ({ labels }) => (labels ? `from ${counted(labels, "label")}` : "from the genres’ descriptions");
export const accuracyChange = ({ before, after }) => `${percent(before.accuracy)} → ${percent(after.accuracy)}`;

export function retrainingOutcome(model) {
  const { comparison, withheld } = model;
  const result = comparison
    ? `Accuracy on ${counted(comparison.videos, "random video")}: ${accuracyChange(comparison)}.`
    : "There is no fair figure yet: label more of the queue.";
  const kept = withheld ? ` It ${WHY[withheld]}, so the earlier model stays in use.` : "";
  return `Retrained ${learnedFrom(model)}.${kept} ${result}`;
}

export function measurement({ comparison, earlier, sample, withheld }, first) {
  const kept = withheld ? ` It did not replace the model in use, as it ${WHY[withheld] ?? "could not be measured"}.` : "";
  if (!comparison) {
    const had = sample === null ? "" : `, and there were ${sample}`;
    return `No figure: that takes ${LEAST_SAMPLE} labelled videos that were drawn at random${had}.${kept}`;
  }
  const { before, after, videos, method } = comparison;
  return [
    `Accuracy ${accuracyChange(comparison)}, mean average precision ${before.map.toFixed(2)} → ${after.map.toFixed(2)}.`,
    ` Compared with ${earlier ? `model ${earlier}` : "the first model"} on ${counted(videos, "video")} (${method}).`,
    sample === null ? " They were not drawn at random." : "",
    videos < FEW_VIDEOS ? " So few give only a rough figure." : "",
    first.labels ? " If the first model was trained on these videos, both figures are too high." : "",
    kept,
  ].join("");
}
