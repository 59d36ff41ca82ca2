// Trains a version from a file: how the file was read, the settings, and the request.

import { call, Failure, newIdempotencyKey } from "../shared/api.js";
import { card, h } from "../shared/dom.js";
import { trail, versionAddress } from "../shared/links.js";
import { warningNotices } from "../shared/notices.js";
import { ColumnTypes } from "./column-types.js";
import { className } from "./facts.js";
import { storingForm } from "./storing.js";
import { settingsFields, showRelevant, trainingRequest } from "./training-settings.js";
import { Upload } from "./upload.js";

const FILES = "A table (CSV, TSV, xlsx, Parquet or ARFF) or a LIBSVM file, with a label of two values on each row.";

function readingNotes(dataset) {
  const { n_samples, n_features, class_counts: counts, reading } = dataset;
  const amount = (count) => count.toLocaleString("en");
  const part = (count, label) => `${amount(count)} are ${className(reading, label)}`;
  const classes = counts ? `${part(counts.positive, 1)}, and ${part(counts.negative, -1)}.` : "They have no labels.";
  const columns = n_features === 1 ? "one column" : `${amount(n_features)} columns`;
  const size = `${amount(n_samples)} rows, with ${columns} to learn from.`;
  return [h("p", { role: "status", class: "wraps" }, `${size} ${classes}`), warningNotices(dataset)];
}

export async function trainingView() {
  const types = new ColumnTypes((name, type) => {
    const { label_column, positive_label } = upload.options.elements;
    if (type === "label") [label_column.value, positive_label.value] = [name, ""];
    else if (label_column.value === name) label_column.value = "";
    upload.read();
  });

  const upload = new Upload("Training file", {
    inView: ["positive_label", "label_column"],
    readings: () => [types.fields],
    onOpen: () => types.clear(),
    async show([dataset]) {
      showRelevant(settings.elements, dataset);
      await types.show(dataset);
      return readingNotes(dataset);
    },
  });

  // Trying again after a lost answer must not store a second version. Other settings are another request.
  let sent = {};

  async function store({ elements: fields }) {
    const [dataset] = upload.datasets;
    if (!dataset)
      throw new Failure({
        title: "There is no file to train on",
        detail: "Choose a file above, and wait until it has been read.",
      });
    if (upload.isEdited)
      throw new Failure({
        title: "The file's options have changed",
        detail: "Press Read again, and check the result.",
      });
    const [path, body] = [`v1/models/${fields.model.value}/versions`, trainingRequest(fields, dataset)];
    const prefer = fields.as_job.checked ? "respond-async" : undefined;
    const request = JSON.stringify([path, body, prefer]);
    if (request !== sent.request) sent = { request, idempotencyKey: newIdempotencyKey() };
    const answer = call("POST", path, { body, prefer, idempotencyKey: sent.idempotencyKey });
    if (!prefer) return versionAddress(await upload.holdDuring(answer));
    await upload.holdDuring(answer.then(() => upload.keep([dataset])));
    return "#/jobs";
  }

  const settings = storingForm({ action: "Train", working: "Training…", store }, settingsFields());
  settings.oninput = () => showRelevant(settings.elements, upload.datasets[0]);
  showRelevant(settings.elements);
  const data = card("Data", h("p", { class: "muted" }, FILES), upload.element, types.element);
  return [trail("Train from a file"), data, card("Settings", settings)];
}
