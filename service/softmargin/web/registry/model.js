// One model, with its versions, its aliases and its history.

import { get } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { trail, versionLink } from "../shared/links.js";
import { aliasCard } from "./aliases.js";
import { confirmMove } from "./alias-changes.js";
import { headingWithActions } from "./controls.js";
import { historyCard } from "./history.js";
import { versionsCard } from "./version-list.js";

export async function modelView(name) {
  const model = await get(`v1/models/${name}`);
  const latest = { model: name, version: model.latest_version };
  const refresh = () => Promise.all(cards.map((card) => card.refresh()));
  const history = historyCard(name, (alias, version) => confirmMove(name, alias, version, refresh));
  const cards = [versionsCard(latest), aliasCard(model, refresh), history];
  const [versions, ...others] = cards.map((card) => card.element);
  const count = model.n_versions === 1 ? "One version" : `${model.n_versions} versions`;
  return [
    headingWithActions(trail(name), name),
    h("p", { class: "muted" }, `${count}. The latest is `, versionLink(latest, `version ${latest.version}`), "."),
    versions,
    h("div", { class: "halves" }, others),
  ];
}
