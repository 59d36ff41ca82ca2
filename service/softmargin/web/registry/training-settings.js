// The settings of a fit from a file, and the request that they make.

import { Failure } from "../shared/api.js";
import { field, h } from "../shared/dom.js";
import { parseNumber } from "../shared/numbers.js";
import { checkbox, modelNameField, select, textInput } from "./controls.js";
import { METRICS } from "./facts.js";

const KERNELS = { linear: "Linear", rbf: "RBF", poly: "Polynomial", any: "Try each" };
const SCALINGS = { standard: "Standard", minmax: "Min–max", none: "None" };
const SEARCH_METRICS = Object.fromEntries(
  ["accuracy", "balanced_accuracy", "f1", "roc_auc"].map((one) => [one, METRICS[one]]),
);
const FOLDS = 5;

export const settingsFields = () => [
  h(
    "div",
    { class: "fields" },
    modelNameField(),
    field("Description", h("input", { name: "description", maxlength: 10000 }), "optional"),
    field("Tags", textInput("tags", { placeholder: "team=risk, draft" }), "optional"),
  ),
  h(
    "div",
    { class: "fields" },
    field("Kernel", select("kernel", KERNELS)),
    field("C", textInput("C", { placeholder: "cross-validate" }), "price of slack"),
    field("γ", textInput("gamma", { placeholder: "from the data" })),
    field("Degree", textInput("degree", { value: 3, required: true })),
    field("Choose by", select("metric", SEARCH_METRICS), "held-out"),
    field("Scaling", select("scaling", SCALINGS), "of numbers"),
    field("Time limit", textInput("time_limit", { placeholder: 60 }), "seconds"),
  ),
  h(
    "div",
    { class: "checks" },
    checkbox("probability", "Give probabilities"),
    checkbox("balanced", "Weigh both classes equally"),
    checkbox("characters", "Split text into characters, as Chinese and Japanese need"),
    checkbox("as_job", "Train as a job, which goes on if you leave. The service then keeps the file"),
  ),
];

const searches = ({ kernel, C }) => kernel.value === "any" || C.value.trim() === "";

const hasText = (dataset) => Boolean(dataset?.columns.some(({ type }) => type === "text"));

/** Hides the fields that the others, or the data set, leave without a meaning. */
export function showRelevant(fields, dataset) {
  const kernel = fields.kernel.value;
  const relevant = {
    gamma: ["rbf", "poly"].includes(kernel),
    degree: kernel === "poly",
    metric: searches(fields),
    characters: hasText(dataset),
  };
  for (const [name, isRelevant] of Object.entries(relevant)) {
    fields[name].closest("label").hidden = fields[name].disabled = !isRelevant;
  }
}

/** Undefined for an empty field. */
function numberIn(input) {
  if (input.value.trim() === "") return undefined;
  const value = parseNumber(input.value);
  if (Number.isFinite(value)) return value;
  const detail = `"${input.value}" is not a number, such as 0.25 or 1/4.`;
  throw new Failure({ title: "A setting cannot be read", detail, errors: [{ pointer: `/${input.name}`, detail }] });
}

function kernelOf({ kernel: { value: type }, gamma, degree }) {
  if (type === "any") return undefined;
  if (type === "linear") return { type };
  return { type, gamma: numberIn(gamma), ...(type === "poly" && { degree: numberIn(degree), coef0: 1 }) };
}

export function trainingRequest(fields, dataset) {
  const tags = fields.tags.value
    .split(",")
    .map((tag) => tag.trim())
    .filter(Boolean);
  const folds = Math.max(2, Math.min(FOLDS, ...Object.values(dataset.class_counts ?? {})));
  const splitsCharacters = hasText(dataset) && fields.characters.checked;
  return {
    dataset: dataset.id,
    description: fields.description.value || undefined,
    tags: tags.length ? tags : undefined,
    kernel: kernelOf(fields),
    C: numberIn(fields.C),
    search: searches(fields) ? { metric: fields.metric.value, folds } : undefined,
    scaling: fields.scaling.value,
    time_limit: numberIn(fields.time_limit),
    probability: fields.probability.checked,
    class_weights: fields.balanced.checked ? "balanced" : undefined,
    preprocessing: splitsCharacters ? { text: { analyzer: "char", ngrams: [1, 2] } } : undefined,
  };
}
