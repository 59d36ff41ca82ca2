// A model's aliases, with a form that sets or moves one.

import { get } from "../shared/api.js";
import { badge, button, card, field, h, records } from "../shared/dom.js";
import { ALIAS, versionLink } from "../shared/links.js";
import { showOutcome } from "../shared/notices.js";
import { confirmMove, confirmRemoval } from "./alias-changes.js";
import { form, textInput } from "./controls.js";

const ALIAS_RULE = "Up to 64 letters, digits, dots, dashes or underscores, starting with a letter";
const NO_ALIASES = "An alias, such as production, is a name that you can move between versions.";

export function aliasCard(info, onChange) {
  const model = info.name;
  const alias = textInput("alias", { required: true, pattern: ALIAS, title: ALIAS_RULE });
  const version = h("input", { required: true, type: "number", min: 1, value: info.latest_version });

  function prepareMove(name) {
    alias.value = name;
    version.focus();
    version.select();
  }

  async function afterRemoval() {
    alias.focus(); // The button that had the focus goes with its row.
    await onChange();
  }

  function aliasTable({ aliases, protected_aliases }) {
    const isProtected = (name) => protected_aliases.includes(name);
    const actions = ([name]) => [
      button("Move…", () => prepareMove(name), { "aria-label": `Move ${name}` }),
      " ",
      button("Remove…", () => confirmRemoval(model, name, afterRemoval), { "aria-label": `Remove ${name}` }),
    ];
    const columns = [
      ["Alias", ([name]) => h("span", {}, name, " ", isProtected(name) && badge("protected")), "wraps"],
      ["Points to", ([, number]) => versionLink({ model, version: number }, `Version ${number}`)],
      ["Actions", actions, "number"],
    ];
    const rows = Object.entries(aliases);
    return rows.length ? records("Aliases", columns, rows) : h("p", { class: "muted" }, NO_ALIASES);
  }

  const list = h("div", {}, aliasTable(info));
  const submit = () => confirmMove(model, alias.value, version.valueAsNumber, onChange);
  const fields = [field("Alias", alias), field("Version", version), h("button", {}, "Set alias…")];
  return {
    element: card("Aliases", list, form({ class: "inline" }, submit, fields)),
    refresh: () => showOutcome(list, async () => aliasTable(await get(`v1/models/${model}`))),
  };
}
