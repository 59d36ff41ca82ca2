// The list of models.

import { get } from "../shared/api.js";
import { badge, h, records } from "../shared/dom.js";
import { moment } from "../shared/format.js";
import { modelLink, versionLink } from "../shared/links.js";
import { damageNotice, PAGE_ITEMS, pagedList } from "../shared/paging.js";
import { headingWithActions } from "./controls.js";
import { Filters, PAGE_PARAMETER } from "./filters.js";

const ORDERS = { updated: "Newest change first", name: "By name" };
const NO_MODELS = "No models yet. Train one from a file, import one, or save a fit from the playground.";

function modelTable(models, filters) {
  if (models.length === 0) return h("p", { class: "muted" }, filters.narrows ? "No model matches." : NO_MODELS);
  const aliases = ({ aliases }) => Object.entries(aliases).map(([alias, version]) => badge(`${alias} → ${version}`));
  const latest = ({ name, latest_version }) =>
    versionLink({ model: name, version: latest_version }, `Version ${latest_version}`);
  const columns = [
    ["Model", ({ name }) => modelLink(name), "wraps"],
    ["Latest", latest],
    ["Versions", ({ n_versions }) => n_versions],
    ["Aliases", aliases, "wraps"],
    ["Tags", ({ tags }) => tags.map(filters.tagButton), "wraps"],
    ["Changed", ({ updated_at }) => moment(updated_at)],
  ];
  return records("Models", columns, models);
}

export async function modelsView() {
  const filters = new Filters("name or description", ORDERS, () => list.restart());
  const list = pagedList(async (cursor) => {
    const { items, next_cursor, damaged } = await get("v1/models", { ...filters.values, limit: PAGE_ITEMS, cursor });
    return { content: [damageNotice(damaged), modelTable(items, filters)], next: next_cursor };
  }, PAGE_PARAMETER);
  return [
    headingWithActions(h("h1", {}, "Models")),
    h("section", { class: "card list" }, filters.element, list.element),
  ];
}
