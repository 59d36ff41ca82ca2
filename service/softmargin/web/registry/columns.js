// The columns that a version takes, and a row's values in them.

import { h } from "../shared/dom.js";
import { number, subscripted } from "../shared/format.js";

const VALUE_DIGITS = 7;
const LONGEST_EXCERPT = 60;

/** A column is {name, type}, and with preprocessing whatever else the version tells of it. */
export function columnsOf({ preprocessing, feature_names, n_features }) {
  const column = (_, index) => ({ name: feature_names?.[index] ?? subscripted("x", index), type: "number" });
  return preprocessing?.columns ?? Array.from({ length: n_features }, column);
}

/** The values of each row on a page of samples or of a data set, in the order of `columns`. */
export const valuesOf = ({ points, records }, columns) =>
  records?.map((record) => columns.map(({ name }) => record[name])) ?? points;

export function valueText(value, longest = LONGEST_EXCERPT) {
  if (value === null) return h("span", { class: "muted" }, "missing");
  if (typeof value === "number") return number(value, VALUE_DIGITS);
  return value.length > longest ? `${value.slice(0, longest)}…` : value;
}

/** [name, value] of each column that does not hold 0. */
export const nonZero = (values, columns) =>
  [...values.keys()].filter((index) => values[index] !== 0).map((index) => [columns[index].name, values[index]]);
