// Two versions side by side.

import { get, versionPath } from "../shared/api.js";
import { card, field, h } from "../shared/dom.js";
import { explained, fitFigures, keptFigures, settingsFigures } from "../shared/figures.js";
import { comparisonAddress, NAME, trail, versionLink } from "../shared/links.js";
import { warningNotices } from "../shared/notices.js";
import { pictureCard } from "./pictures.js";

const nameOf = ({ model, version }) => `${model}, version ${version}`;

export function comparisonForm(left) {
  const input = (value) => h("input", { required: true, pattern: NAME, value, autocapitalize: "off" });
  const [model, version] = [input(left.model), input("latest")];
  function onsubmit(event) {
    event.preventDefault();
    location.hash = comparisonAddress(left, { model: model.value, version: version.value });
  }
  const fields = [field("Model", model), field("Version or alias", version), h("button", {}, "Compare")];
  return card("Compare with another version", h("form", { class: "inline", onsubmit }, fields));
}

function sectionBody(sides) {
  const labels = new Set(sides.flatMap(({ rows }) => rows.map(([label]) => label)));
  const lines = [...labels].map((label) => {
    const rows = sides.map((side) => side.rows.find((row) => row[0] === label));
    // What explains one side, such as a feature's name, need not hold for the other.
    const [explanation, other] = new Set(rows.filter(Boolean).map((row) => row[1] ?? null));
    const shared = other === undefined;
    const cells = rows.map((row) => h("td", {}, row ? explained(row[2], !shared && row[1]) : "–"));
    const heading = h("th", { scope: "row" }, explained(label, shared && explanation));
    return h("tr", { class: !cells[0].isEqualNode(cells[1]) && "differs" }, heading, cells);
  });
  const title = sides[0].title === sides[1].title ? sides[0].title : "Solution";
  return h("tbody", {}, h("tr", {}, h("th", { colspan: 3, scope: "rowgroup" }, title)), lines);
}

export async function comparisonView(model, ref, otherModel, otherRef) {
  const wanted = [{ model, version: ref }, { model: otherModel, version: otherRef }];
  const versions = await Promise.all(wanted.map((version) => get(versionPath(version))));
  const [left, right] = versions.map((one) => [settingsFigures(one), ...fitFigures(one), keptFigures(one)]);
  const headings = versions.map((version) => h("th", { scope: "col" }, versionLink(version, nameOf(version))));
  const figures = h(
    "table",
    { class: "comparison", "aria-label": "Comparison" },
    h("thead", {}, h("tr", {}, h("td", { class: "muted" }, "Rows that differ are marked"), headings)),
    left.map((section, index) => sectionBody([section, right[index]])),
  );
  const column = (version) => h("div", { class: "stack" }, pictureCard(nameOf(version), version), warningNotices(version));
  return [trail("Comparison"), h("div", { class: "halves" }, versions.map(column)), h("section", { class: "card" }, figures)];
}
