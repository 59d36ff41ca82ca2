// The playground's problem: a plain object that is replaced and never changed, so that old ones serve as undo steps.
// Query points are rows with the label QUERY. They stand last, so that the others are numbered as in the fit.

export const MOST_POINTS = 2000;
export const MOST_QUERIES = 50;
export const QUERY = 0;
const LARGEST_COORDINATE = 1e100;

export const EMPTY = {
  points: [],
  labels: [],
  feature_names: null,
  classes: null, // The names of +1 and of −1, if a file gave them any.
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

export const COORDINATE = [(value) => Math.abs(value) <= LARGEST_COORDINATE, "a number, such as 0.5 or -1/4"];

export const isPoint = (point) => point.length === 2 && point.every(COORDINATE[0]);

export const countLabelled = ({ labels }) => labels.filter((label) => label !== QUERY).length;

export const queriesOf = (problem) => problem.points.slice(countLabelled(problem));

export function labelledRows(problem) {
  const count = countLabelled(problem);
  return { points: problem.points.slice(0, count), labels: problem.labels.slice(0, count) };
}

export const hasRoomFor = (problem, label) =>
  label === QUERY ? queriesOf(problem).length < MOST_QUERIES : countLabelled(problem) < MOST_POINTS;

export const hasBothClasses = ({ labels }) => labels.includes(1) && labels.includes(-1);

/** The body of a training request. */
export function requestOf(problem) {
  const { kernel: type, gamma, degree, coef0, C, hard_margin, scaling, tie_policy } = problem;
  const kernel = { linear: { type }, rbf: { type, gamma }, poly: { type, gamma, degree, coef0 } }[type];
  return { ...labelledRows(problem), kernel, ...(hard_margin ? { hard_margin } : { C }), scaling, tie_policy };
}
