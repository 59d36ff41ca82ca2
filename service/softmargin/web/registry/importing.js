// Stores a model that was trained elsewhere as a version.

import { call } from "../shared/api.js";
import { field, h } from "../shared/dom.js";
import { trail, versionAddress } from "../shared/links.js";
import { filledFields, formData, modelNameField, uploadField } from "./controls.js";
import { storingForm } from "./storing.js";

const INTRODUCTION =
  "The file is a two-class model of LIBSVM or LIBLINEAR, or the JSON export of a Softmargin service. " +
  "It becomes the model's next version, with no training rows and no certificate.";
const OPTIONS = {
  positive_label: "Label that is +1",
  n_features: "Number of features",
  first_index: "First index",
  feature_names: "Names, with commas",
};

async function store(element) {
  const fields = filledFields(element).filter(([name]) => name !== "model");
  const parts = ([name, value]) =>
    name === "feature_names" ? value.split(",").map((part) => [name, part.trim()]) : [[name, value]];
  const body = formData(fields.flatMap(parts));
  return versionAddress(await call("POST", `v1/models/${element.elements.model.value}/import`, { body }));
}

export async function importView() {
  const fields = storingForm(
    { action: "Import", working: "Importing…", store },
    field("Model file", h("input", { type: "file", name: "file", required: true })),
    modelNameField(),
    field("Description", h("input", { name: "description", maxlength: 10000 }), "optional"),
    h("p", { class: "muted" }, "For LIBSVM and LIBLINEAR, where the file does not tell:"),
    h(
      "div",
      { class: "fields" },
      Object.entries(OPTIONS).map(([name, label]) => uploadField(name, label)),
    ),
  );
  return [trail("Import"), h("section", { class: "card narrow" }, h("p", {}, INTRODUCTION), fields)];
}
