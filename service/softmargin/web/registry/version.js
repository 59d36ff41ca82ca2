// One version: what was kept with it, its figures, its plots, its search and its training rows.

import { get, versionPath } from "../shared/api.js";
import { card, h, table } from "../shared/dom.js";
import { figureCard, fitFigures, keptFigures, settingsFigures } from "../shared/figures.js";
import { modelLink, trail } from "../shared/links.js";
import { warningNotices } from "../shared/notices.js";
import { pagedList } from "../shared/paging.js";
import { PAGE_ROWS, sampleColumns } from "../shared/sample-columns.js";
import { comparisonForm } from "./comparison.js";
import { pictureCard } from "./pictures.js";
import { searchCard } from "./search.js";

// The service sends every feature of every row, which for a wide version is too much for a full page.
const MOST_NUMBERS = 250_000;

function samplesCard(version) {
  const limit = Math.min(Math.ceil(MOST_NUMBERS / version.n_features), PAGE_ROWS);
  const list = pagedList(async (offset) => {
    const samples = await get(`${versionPath(version)}/samples`, { offset, limit });
    const fractions = version.solution.exact?.alpha.slice(samples.offset);
    const columns = [["Row", (at) => samples.offset + at], ...sampleColumns(samples, samples, fractions)];
    return { content: table("Samples", columns, [...samples.labels.keys()]), next: samples.next_offset };
  });
  return card("Samples", list.element);
}

export async function versionView(model, ref) {
  const version = await get(versionPath({ model, version: ref }));
  const figures = [keptFigures(version), settingsFigures(version), ...fitFigures(version)].map(figureCard);
  const side = h("div", { class: "stack side" }, figures, comparisonForm(version));
  const samples = !version.origin && samplesCard(version); // An imported version has no training rows.
  const tables = h("div", { class: "stack" }, version.search && searchCard(version.search), samples);
  return [
    trail(modelLink(model), `Version ${version.version}`),
    warningNotices(version),
    h("div", { class: "with-figures" }, pictureCard("Plot", version), side, tables),
  ];
}
