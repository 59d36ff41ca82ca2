// Stores the playground's problem as a model's next version.

import { call, newIdempotencyKey } from "../shared/api.js";
import { openDialog } from "../shared/dialog.js";
import { field, h } from "../shared/dom.js";
import { NAME, NAME_RULE, versionLink } from "../shared/links.js";
import { showOutcome } from "../shared/notices.js";
import { requestOf } from "./problem.js";

let lastName = "playground";

export function offerSave(problem) {
  const name = h("input", { required: true, pattern: NAME, title: NAME_RULE, value: lastName, autocapitalize: "off" });
  const description = h("input", { maxlength: 10000 });
  const outcome = h("div");
  // Trying again after a lost answer must not store a second version. Another description is another request.
  let idempotencyKey = newIdempotencyKey();
  description.addEventListener("input", () => (idempotencyKey = newIdempotencyKey()));

  async function save(dialog) {
    if (!name.reportValidity()) return null;
    const [positive_label, negative_label] = problem.classes ?? [];
    const names = { feature_names: problem.feature_names, positive_label, negative_label };
    const body = { ...requestOf(problem), ...names, description: description.value || null };
    const version = await call("POST", `v1/models/${name.value}/versions`, { body, idempotencyKey });
    lastName = version.model;
    dialog.close();
    const link = versionLink(version, `${version.model}, version ${version.version}`);
    openDialog("Saved", h("p", {}, "The fit is stored as ", link, "."));
  }

  const fields = [field("Model name", name), field("Description", description, "optional"), outcome];
  openDialog("Save as a version", fields, "Save", (dialog) => showOutcome(outcome, () => save(dialog)));
  name.select();
}
