// The playground's problem: a plain object that is replaced and never changed, so that old ones serve as undo steps.

export const MOST_POINTS = 2000;
const LARGEST_COORDINATE = 1e100;

export const EMPTY = {
  points: [],
  labels: [],
  feature_names: null,
  kernel: "linear",
  gamma: "scale",
  degree: 3,
  coef0: 1,
  C: 1,
  hard_margin: false,
  scaling: "none",
  tie_policy: "positive",
};

const positive = (value) => Number.isFinite(value) && value > 0;
const oneOf = (...choices) => [(value) => choices.includes(value), choices.join(" or ")];

/** For each setting, a test of its value and what the test wants. */
export const SETTINGS = {
  kernel: oneOf("linear", "rbf", "poly"),
  gamma: [(value) => value === "scale" || positive(value), "a number above 0"],
  degree: [(value) => Number.isSafeInteger(value) && value > 0, "a whole number above 0"],
  coef0: [(value) => value === 0 || positive(value), "0 or a number above 0"],
  C: [positive, "a number above 0"],
  hard_margin: oneOf(true, false),
  scaling: oneOf("none", "standard", "minmax"),
  tie_policy: oneOf("positive", "negative", "abstain"),
};

export const isPoint = (point) =>
  point.length === 2 && point.every((value) => Number.isFinite(value) && Math.abs(value) <= LARGEST_COORDINATE);

export const hasBothClasses = ({ labels }) => labels.includes(1) && labels.includes(-1);

/** The body of a training request. */
export function requestOf({ points, labels, kernel: type, gamma, degree, coef0, C, hard_margin, scaling, tie_policy }) {
  const kernel = { linear: { type }, rbf: { type, gamma }, poly: { type, gamma, degree, coef0 } }[type];
  return { points, labels, kernel, ...(hard_margin ? { hard_margin } : { C }), scaling, tie_policy };
}
