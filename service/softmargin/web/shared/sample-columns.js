// The columns of a table of rows with their scores, slack and multipliers.

import { h } from "./dom.js";
import { brief, classText, number, subscripted, words } from "./format.js";

export const PAGE_ROWS = 50;
const MOST_FEATURES = 4;
const POINT_DIGITS = 7;

/** Columns over positions in `rows` and `samples`. `fractions` are the exact α at the same positions. */
export function sampleColumns({ points, labels }, samples, fractions) {
  const features = points?.[0]?.length <= MOST_FEATURES ? points[0] : [];
  const label = (at) => [h("i", { class: `key ${labels[at] > 0 ? "positive" : "negative"}` }), classText(labels[at])];
  const given = [
    ...features.map((_, axis) => [subscripted("x", axis), (at) => number(points[at][axis], POINT_DIGITS), "number"]),
    ["Class y", label],
  ];
  if (!samples) return given;
  const prediction = (at) => [
    samples.predictions[at] === null ? "abstains" : classText(samples.predictions[at]),
    samples.ties[at] && " (tie)",
  ];
  return [
    ...given,
    ["Score f", (at) => number(samples.scores[at]), "number"],
    ["Predicted", prediction, "number"],
    ["Slack ξ", (at) => number(samples.slack[at]), "number"],
    ["α", (at) => brief(samples.alpha[at], fractions?.[at]), "number"],
    ["Region", (at) => h("span", { class: `region ${samples.regions[at]}` }, words(samples.regions[at]))],
  ];
}
