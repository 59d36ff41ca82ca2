// The list of models, and one model with its versions and aliases.

import { get } from "../shared/api.js";
import { badge, card, h, records } from "../shared/dom.js";
import { costText, kernelText, moment, number, share } from "../shared/format.js";
import { comparisonLink, modelLink, trail, versionLink } from "../shared/links.js";
import { PAGE_ITEMS, pagedList } from "../shared/paging.js";
import { aliasCard } from "./aliases.js";

function listOf(path, draw) {
  return pagedList(async (cursor) => {
    const { items, next_cursor } = await get(path, { limit: PAGE_ITEMS, cursor });
    return { content: draw(items), next: next_cursor };
  });
}

function modelTable(models) {
  if (models.length === 0) {
    return h("p", { class: "muted" }, "No models yet. Save a fit from the playground, or train one through the API.");
  }
  const aliases = ({ aliases }) => Object.entries(aliases).map(([alias, version]) => badge(`${alias} → ${version}`));
  const latest = ({ name, latest_version }) =>
    versionLink({ model: name, version: latest_version }, `Version ${latest_version}`);
  const columns = [
    ["Model", ({ name }) => modelLink(name)],
    ["Latest", latest],
    ["Versions", ({ n_versions }) => n_versions],
    ["Aliases", aliases],
  ];
  return records("Models", columns, models);
}

export async function modelsView() {
  return [h("h1", {}, "Models"), h("section", { class: "card" }, listOf("v1/models", modelTable).element)];
}

function versionTable(versions, latest) {
  const columns = [
    ["Version", (version) => versionLink(version, `Version ${version.version}`)],
    ["Aliases", ({ aliases }) => aliases.map((alias) => badge(alias))],
    ["Created", ({ created_at }) => moment(created_at)],
    ["Kernel", ({ settings }) => kernelText(settings.kernel)],
    ["C", ({ settings }) => costText(settings.C, settings.hard_margin), "number"],
    ["Correct in training", ({ summary, n_samples }) => (summary ? share(summary.n_correct, n_samples) : "–"), "number"],
    ["Objective", ({ summary }) => number(summary?.objective ?? null), "number"],
    ["Status", ({ certificate }) => (certificate ? badge(certificate.status, certificate.status) : badge("imported"))],
    ["Compare", (version) => version.version !== latest.version && comparisonLink(version, latest, "with the latest")],
  ];
  return records("Versions", columns, versions);
}

export async function modelView(name) {
  const model = await get(`v1/models/${name}`);
  const latest = { model: name, version: model.latest_version };
  const versions = listOf(`v1/models/${name}/versions`, (items) => versionTable(items, latest));
  return [
    trail(name),
    h("p", { class: "muted" }, "The latest is ", versionLink(latest, `version ${latest.version}`), "."),
    card("Versions", versions.element),
    aliasCard(model, versions.refresh),
  ];
}
