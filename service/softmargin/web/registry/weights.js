// The features that a linear version goes by most.

import { get, versionPath } from "../shared/api.js";
import { card, field, h, table } from "../shared/dom.js";
import { number, subscripted } from "../shared/format.js";
import { showOutcome } from "../shared/notices.js";
import { select } from "./controls.js";
import { className } from "./facts.js";

const COUNTS = [10, 50, 250];

function weightTable(version, weights) {
  const isNamed = version.feature_names || version.preprocessing;
  const largest = Math.abs(weights[0].weight) || 1;
  const side = ({ weight }) => weight !== 0 && className(version, weight);
  function bar({ weight }) {
    const element = h("span", { class: `bar ${weight > 0 ? "positive" : "negative"}` });
    element.style.width = `${(100 * Math.abs(weight)) / largest}%`;
    return element;
  }
  const columns = [
    ["Feature", ({ feature, index }) => (isNamed ? feature : subscripted("x", index)), "wraps"],
    ["Weight", ({ weight }) => number(weight), "number"],
    ["Size", bar, "bars"],
    ["Speaks for", side, "wraps"],
    version.solution.scaled && ["Unscaled", ({ unscaled_weight }) => number(unscaled_weight), "number"],
  ];
  return table("Largest weights", columns.filter(Boolean), weights);
}

/** Null for a kernel, which has no weights. */
export function weightsCard(version) {
  if (version.settings.kernel.type !== "linear") return null;
  const place = h("div");
  const show = (limit) =>
    showOutcome(place, async () =>
      weightTable(version, (await get(`${versionPath(version)}/weights`, { limit })).items),
    );
  const counts = select("limit", Object.fromEntries(COUNTS.map((count) => [count, `up to ${count}`])));
  counts.onchange = () => show(counts.value);
  const note = version.solution.scaled
    ? "After scaling, so that columns in different units can be compared."
    : "This version has no scaling, so a weight's size also depends on its column's unit.";
  show(COUNTS[0]);
  const more = version.n_features > COUNTS[0] && h("div", { class: "inline" }, field("Show", counts));
  return card("Largest weights", h("p", { class: "muted" }, note), place, more);
}
