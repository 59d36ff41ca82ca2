// The rubric's items in words, and the answers that they read.

export const ITEM_GROUPS = {
  "The solution": {
    hyperplane: "w and b together",
    boundary: "The boundary, at any scale",
    w: "The weights w",
    b: "The intercept b",
    w_norm: "The norm ‖w‖",
    margin_width: "The margin's width, 2/‖w‖",
    half_margin: "Half the margin, 1/‖w‖",
    geometric_margin: "The least geometric margin",
    objective: "The objective's value",
  },
  "The dual": {
    alpha: "Each multiplier α",
    mu: "Each multiplier μ",
    support_vectors: "The support vectors",
    n_support: "How many support vectors",
    dual_objective: "The dual's value",
  },
  "Each point": {
    scores: "Each score f(x)",
    predictions: "Each predicted class",
    distances: "Each signed distance",
    unsigned_distances: "Each distance",
    functional_margins: "Each functional margin",
    geometric_margins: "Each geometric margin",
    regions: "Where each point lies",
  },
  Losses: {
    hinge: "Each hinge loss",
    slack: "Each slack ξ",
    hinge_sum: "The sum of the hinge losses",
    hinge_mean: "The mean hinge loss",
    zero_one: "Each 0–1 loss",
    margin_zero_one: "Which points violate the margin",
    exponential: "Each exponential loss",
    logistic: "Each logistic loss",
    n_errors: "How many errors",
    n_margin_violations: "How many margin violations",
  },
  "The data": {
    separable: "Whether the classes are separable",
    gram: "The kernel matrix",
    leave_one_out_errors: "How many leave-one-out errors",
    models: "Models that reach an accuracy",
  },
};

const TITLES = new Map(Object.values(ITEM_GROUPS).flatMap(Object.entries));

/** These read an equation under their own name, or else the answers w and b. */
export const PLANES = ["hyperplane", "boundary"];

/** "q1.w" is ["q1.", "w"]. */
export const splitName = (name) => name.match(/^(.*\.)?(.*)$/s).slice(1).map((part) => part ?? "");

export const titleOf = (name) => TITLES.get(splitName(name)[1]) ?? name;

/** The blanks of a student's sheet. */
export function answersAsked(rubric) {
  const isPair = (item) => PLANES.includes(item) && "hyperplane" in rubric;
  return [...new Set(Object.keys(rubric).flatMap((item) => (isPair(item) ? ["w", "b"] : item)))];
}

/** The [name, text] pairs among `answers` from which an item is read. */
export function answersTo(item, answers) {
  const [prefix, bare] = splitName(item);
  const names = PLANES.includes(bare) && !answers[item] ? [`${prefix}w`, `${prefix}b`] : [item];
  return names.filter((name) => answers[name]).map((name) => [splitName(name)[1], answers[name]]);
}
