// One version: its figures, plots, metrics, weights, search and training rows, and what can be done with it.

import { get, versionPath } from "../shared/api.js";
import { card, h } from "../shared/dom.js";
import { figureCard, fitFigures, settingsFigures } from "../shared/figures.js";
import { modelLink, trail } from "../shared/links.js";
import { warningNotices } from "../shared/notices.js";
import { columnsOf } from "./columns.js";
import { comparisonForm } from "./comparison.js";
import { exportCard } from "./exporting.js";
import { keptFigures } from "./facts.js";
import { metricsCard } from "./metrics.js";
import { pictures } from "./pictures.js";
import { samplesCard } from "./samples.js";
import { searchCard } from "./search.js";
import { tryingCard } from "./trying.js";
import { weightsCard } from "./weights.js";

export async function versionView(model, ref) {
  const version = await get(versionPath({ model, version: ref }));
  const columns = columnsOf(version);
  const trying = tryingCard(version, columns);
  const figures = [keptFigures(version), settingsFigures(version), ...fitFigures(version)].map(figureCard);
  const first = h("div", { class: "stack" }, trying.element, card("Plot", pictures(version)));
  const side = h("div", { class: "stack side" }, figures, exportCard(version), comparisonForm(version));
  const rest = h(
    "div",
    { class: "stack" },
    metricsCard(version),
    weightsCard(version),
    version.search && searchCard(version.search),
  );
  return [
    trail(modelLink(model), `Version ${version.version}`),
    warningNotices(version),
    h("div", { class: "with-figures" }, first, side, rest),
    samplesCard(version, columns, trying.tryRow),
  ];
}
