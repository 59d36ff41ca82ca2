// Has the service read a file, so that the page reads it as every other client does. Nothing is stored.

import { call, Failure } from "../shared/api.js";
import { MOST_POINTS } from "./problem.js";

const MOST_MEGABYTES = 20;
const MOST_FEATURES = 500;

export function refuse(fault) {
  const detail = `${fault} The API and the command line take any file that the service can read.`;
  throw new Failure({ title: "The playground cannot show this file", detail });
}

/** The columns of numbers, as {name, values}. A missing value is null, and so is a missing name. */
function numberColumns({ rows: { points, records }, columns, feature_names, n_features }) {
  if (records) {
    const numbers = columns.filter(({ type }) => type === "number");
    return numbers.map(({ name }) => ({ name: feature_names && name, values: records.map((record) => record[name]) }));
  }
  return Array.from({ length: n_features }, (_, index) => ({
    name: feature_names?.[index] ?? null,
    values: points.map((point) => point[index]),
  }));
}

/** The file's description with its `labels` and its `numbers`. `options` are the upload's form fields. */
export async function readTable(file, options) {
  if (file.size > MOST_MEGABYTES * 1e6) refuse(`It is larger than ${MOST_MEGABYTES} MB.`);
  const body = new FormData();
  for (const [name, value] of options) if (value) body.append(name, value);
  body.append("file", file);
  const preview = await call("POST", "v1/preview", { body, query: { limit: MOST_POINTS } });
  const { n_samples, n_features, class_counts } = preview;
  if (n_samples > MOST_POINTS) refuse(`It has ${n_samples} rows, and the most is ${MOST_POINTS}.`);
  if (n_features > MOST_FEATURES) refuse(`It has ${n_features} features, and the most is ${MOST_FEATURES}.`);
  if (!class_counts) refuse("It has no labels.");
  const numbers = numberColumns(preview);
  if (numbers.length < 2) refuse(`It has ${numbers.length ? "one" : "no"} feature of numbers, and the plot needs two.`);
  return { ...preview, labels: preview.rows.labels, numbers };
}
