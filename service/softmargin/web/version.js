// One version: what was kept with it, its figures, its plots, its search and its training rows.

import { get, versionPath } from "./api.js";
import { comparisonForm } from "./comparison.js";
import { card, h, table } from "./dom.js";
import { figureCard, fitFigures, keptFigures, settingsFigures } from "./figures.js";
import { modelLink, trail } from "./links.js";
import { warningNotices } from "./notices.js";
import { pagedList } from "./paging.js";
import { pictureCard } from "./pictures.js";
import { PAGE_ROWS, sampleColumns } from "./samples.js";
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
