// What people choose a version by: its held-out score, its classes, its tags and its description.

import { badge, h } from "../shared/dom.js";
import { section } from "../shared/figures.js";
import { classText, moment, number } from "../shared/format.js";

export const METRICS = {
  accuracy: "Accuracy",
  balanced_accuracy: "Balanced accuracy",
  precision: "Precision",
  recall: "Recall",
  f1: "F1",
  roc_auc: "ROC AUC",
  average_precision: "Average precision",
};

export const nameOf = ({ model, version }) => `${model}, version ${version}`;

/** As the service writes them in a list of models. */
export const tagTexts = ({ tags }) =>
  Array.isArray(tags) ? tags : Object.entries(tags ?? {}).map((pair) => pair.join("="));

/** The cross-validated score of the search's winner, or null for a version without a search. */
export const heldOut = ({ search }) => search && { metric: search.metric, mean: search.candidates[search.best].mean };

export const heldOutText = (score) =>
  score ? h("span", {}, number(score.mean), " ", h("small", {}, METRICS[score.metric])) : "–";

export function className({ positive_label, negative_label }, label) {
  const name = label > 0 ? positive_label : negative_label;
  return name ? `${name} (${classText(label)})` : classText(label);
}

export function keptFigures(version) {
  const { created_at, aliases, description, positive_label, negative_label, search } = version;
  const tags = tagTexts(version);
  return section(
    "About",
    [
      "Held-out score",
      null,
      search ? heldOutText(heldOut(version)) : h("span", { class: "muted" }, "not cross-validated"),
    ],
    positive_label && ["Class +1", null, positive_label],
    negative_label && ["Class −1", null, negative_label],
    ["Created", null, moment(created_at)],
    aliases.length > 0 && ["Aliases", null, aliases.map((alias) => badge(alias))],
    tags.length > 0 && ["Tags", null, tags.map((text) => badge(text))],
    description && ["Description", null, h("p", { class: "description" }, description)],
  );
}
