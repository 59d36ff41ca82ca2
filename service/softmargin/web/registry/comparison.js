// Two versions side by side.

import { get, versionPath } from "../shared/api.js";
import { card, field, h } from "../shared/dom.js";
import { fitFigures, settingsFigures } from "../shared/figures.js";
import { comparisonAddress, NAME, trail, versionLink } from "../shared/links.js";
import { warningNotices } from "../shared/notices.js";
import { form, textInput } from "./controls.js";
import { keptFigures, nameOf } from "./facts.js";
import { comparedMetricsCard } from "./metrics.js";
import { pictures } from "./pictures.js";
import { sideBySide } from "./side-by-side.js";
import { weightsCard } from "./weights.js";

export function comparisonForm(left) {
  const input = (value) => textInput(null, { required: true, pattern: NAME, value });
  const [model, version] = [input(left.model), input("latest")];
  const submit = () => (location.hash = comparisonAddress(left, { model: model.value, version: version.value }));
  const fields = [field("Model", model), field("Version or alias", version), h("button", {}, "Compare")];
  return card("Compare with another version", form({ class: "inline" }, submit, fields));
}

export async function comparisonView(model, ref, otherModel, otherRef) {
  const wanted = [
    { model, version: ref },
    { model: otherModel, version: otherRef },
  ];
  const versions = await Promise.all(wanted.map((version) => get(versionPath(version))));
  const sides = versions.map((one) => [keptFigures(one), settingsFigures(one), ...fitFigures(one)]);
  const headings = versions.map((version) => versionLink(version, nameOf(version)));
  const column = (version) =>
    h(
      "div",
      { class: "stack" },
      card(nameOf(version), pictures(version), warningNotices(version)),
      weightsCard(version),
    );
  return [
    trail("Comparison"),
    h("section", { class: "card" }, sideBySide("Comparison", headings, sides, "Rows that differ are marked")),
    comparedMetricsCard(versions),
    h("div", { class: "halves" }, versions.map(column)),
  ];
}
