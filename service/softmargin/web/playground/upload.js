// Has the service read a file, so that the page reads it as every other client does. No data set is left behind.

import { call, Failure, get } from "../shared/api.js";
import { MOST_POINTS } from "./problem.js";

const MOST_MEGABYTES = 20;
const MOST_FEATURES = 500;

export function refuse(fault) {
  const detail = `${fault} The API and the command line take any file that the service can read.`;
  throw new Failure({ title: "The playground cannot show this file", detail });
}

/** The data set's description with its `points` and `labels`. `options` are the upload's form fields. */
export async function readTable(file, options) {
  if (file.size > MOST_MEGABYTES * 1e6) refuse(`It is larger than ${MOST_MEGABYTES} MB.`);
  const body = new FormData();
  for (const [name, value] of options) if (value) body.append(name, value);
  body.append("file", file);
  const dataset = await call("POST", "v1/datasets", { body });
  const path = `v1/datasets/${dataset.id}`;
  try {
    const { n_samples, n_features, class_counts } = dataset;
    if (n_samples > MOST_POINTS) refuse(`It has ${n_samples} rows, and the most is ${MOST_POINTS}.`);
    if (n_features < 2) refuse("It has one feature, and the plot needs two.");
    if (n_features > MOST_FEATURES) refuse(`It has ${n_features} features, and the most is ${MOST_FEATURES}.`);
    if (!class_counts) refuse("It has no labels.");
    return { ...dataset, ...(await get(`${path}/rows`)) };
  } finally {
    await call("DELETE", path);
  }
}
