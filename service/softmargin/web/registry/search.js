// The candidates of a cross-validated search, best first.

import { badge, card, h, table } from "../shared/dom.js";
import { costText, kernelText, number, words } from "../shared/format.js";

export function searchCard({ metric, folds, seed, best, candidates }) {
  const winner = candidates[best];
  const rank = (candidate) => (candidate === winner ? 2 : (candidate.mean ?? -1));
  const result = (candidate) => (candidate === winner ? badge("chosen", "optimal") : candidate.error);
  const columns = [
    ["Kernel", ({ kernel }) => kernelText(kernel), "prose"],
    ["C", ({ C }) => costText(C), "number"],
    ["Mean", ({ mean }) => number(mean), "number"],
    ["Deviation", ({ std }) => number(std), "number"],
    ["Result", result, candidates.some(({ error }) => error) && "prose"],
  ];
  const method = `Held-out ${words(metric)} over ${folds} folds, with seed ${seed}.`;
  return card(
    "Search",
    h("p", { class: "muted" }, `${method} Candidates: ${candidates.length}, best first.`),
    table(
      "Search",
      columns,
      candidates.toSorted((one, other) => rank(other) - rank(one)),
    ),
  );
}
