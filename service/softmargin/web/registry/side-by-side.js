// Sections of figures in columns, with the rows that differ marked.

import { h } from "../shared/dom.js";
import { explained } from "../shared/figures.js";

function sectionBody(sides) {
  const labels = new Set(sides.flatMap(({ rows }) => rows.map(([label]) => label)));
  const lines = [...labels].map((label) => {
    const rows = sides.map((side) => side.rows.find((row) => row[0] === label));
    // What explains one side, such as a feature's name, need not hold for the other.
    const [explanation, other] = new Set(rows.filter(Boolean).map((row) => row[1] ?? null));
    const shared = other === undefined;
    const cells = rows.map((row) => h("td", {}, row ? explained(row[2], !shared && row[1]) : "–"));
    const heading = h("th", { scope: "row" }, explained(label, shared && explanation));
    return h("tr", { class: !cells[0].isEqualNode(cells.at(-1)) && "differs" }, heading, cells);
  });
  const title = sides[0].title === sides.at(-1).title ? sides[0].title : "Solution";
  return h("tbody", {}, title && h("tr", {}, h("th", { colspan: sides.length + 1, scope: "rowgroup" }, title)), lines);
}

/** `sides` has the sections under each of one or two `headings`. */
export const sideBySide = (name, headings, sides, note) =>
  h(
    "table",
    { class: "comparison", "aria-label": name },
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        h("td", { class: "muted" }, note),
        headings.map((text) => h("th", { scope: "col" }, text)),
      ),
    ),
    sides[0].map((_, index) => sectionBody(sides.map((side) => side[index]))),
  );
