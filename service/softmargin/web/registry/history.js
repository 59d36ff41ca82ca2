// Who created a model's versions and moved its aliases.

import { get } from "../shared/api.js";
import { button, card, h, records } from "../shared/dom.js";
import { moment } from "../shared/format.js";
import { pagedList } from "../shared/paging.js";

const PAGE_ENTRIES = 10;

function changeText({ action, version, alias, previous_version, protected: isProtected }) {
  if (action === "alias_removed") return `${alias} removed from version ${version}`;
  if (action !== "alias_set") return `Version ${version} ${action}`;
  if (previous_version === version)
    return `${alias} ${isProtected ? "protected" : "left unprotected"} at version ${version}`;
  if (previous_version) return `${alias} moved from version ${previous_version} to ${version}`;
  return `${alias} set to version ${version}`;
}

/** Where the entry's alias pointed before, if that was somewhere else. */
function formerVersion({ action, version, previous_version }) {
  if (action === "alias_removed") return version;
  return previous_version !== version && previous_version;
}

/** `moveAlias(alias, version)` asks whether to take an entry back. */
export function historyCard(model, moveAlias) {
  function undo(entry) {
    const version = formerVersion(entry);
    const label = `Put ${entry.alias} back to version ${version}`;
    return version && button(`Back to ${version}…`, () => moveAlias(entry.alias, version), { "aria-label": label });
  }
  const columns = [
    ["Change", changeText, "wraps"],
    ["When", ({ at }) => moment(at), "wraps"],
    ["By", ({ actor }) => actor, "wraps"],
    ["Undo", undo],
  ];
  const list = pagedList(async (cursor) => {
    const { items, next_cursor } = await get(`v1/models/${model}/history`, { limit: PAGE_ENTRIES, cursor });
    const content = items.length ? records("History", columns, items) : h("p", { class: "muted" }, "No changes here.");
    return { content, next: next_cursor };
  });
  return { element: card("History", list.element), refresh: list.restart };
}
