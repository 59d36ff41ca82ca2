// A version's plots, which the service draws. An <img> cannot send the key, so each is fetched first.

import { get, versionPath } from "../shared/api.js";
import { card, h } from "../shared/dom.js";
import { showOutcome } from "../shared/notices.js";

const KINDS = {
  boundary: ["Boundary", "The training rows with the boundary and its margins"],
  scores: ["Scores", "The distribution of the training rows' scores in each class"],
  losses: ["Losses", "The loss curves over the training rows' margins"],
  search: ["Search", "The held-out results of the search's candidates"],
};

export function pictureCard(title, version) {
  const exists = { boundary: version.n_features === 2, search: Boolean(version.search) };
  const kinds = Object.keys(KINDS).filter((kind) => exists[kind] ?? true);
  const place = h("div", { class: "picture" }, h("p", { class: "muted" }, "Drawing…"));

  function show(kind) {
    showOutcome(place, async () => {
      const src = URL.createObjectURL(await get(`${versionPath(version)}/plot`, { kind, format: "png" }));
      addEventListener("hashchange", () => URL.revokeObjectURL(src), { once: true });
      return h("img", { src, alt: KINDS[kind][1] });
    });
  }

  const choices = kinds.map((kind, index) => {
    const radio = h("input", { type: "radio", name: "kind", checked: index === 0, onchange: () => show(kind) });
    return h("label", {}, radio, KINDS[kind][0]);
  });
  show(kinds[0]);
  return card(title, h("form", {}, h("fieldset", { class: "segments", "aria-label": "Kind of plot" }, choices)), place);
}
