// A model's aliases, with a form that sets or moves one.

import { call } from "../shared/api.js";
import { button, card, field, fill, h, table } from "../shared/dom.js";
import { ALIAS, versionLink } from "../shared/links.js";
import { showOutcome } from "../shared/notices.js";

const ALIAS_RULE = "Up to 64 letters, digits, dots, dashes or underscores, starting with a letter";

export function aliasCard({ name: model, aliases: stored, latest_version }, onChange) {
  const aliases = new Map(Object.entries(stored));
  const [list, outcome] = [h("div"), h("div")];
  const alias = h("input", { required: true, pattern: ALIAS, title: ALIAS_RULE, autocapitalize: "off" });
  const version = h("input", { required: true, type: "number", min: 1, value: latest_version });

  function change(method, name, body) {
    showOutcome(outcome, async () => {
      const answer = await call(method, `v1/models/${model}/aliases/${name}`, { body });
      if (answer) aliases.set(name, answer.version);
      else aliases.delete(name);
      draw();
      onChange();
    });
  }

  function remove(name) {
    if (confirm(`Remove the alias ${name}? Calls that use it will fail.`)) change("DELETE", name);
  }

  function draw() {
    const columns = [
      ["Alias", ([name]) => name],
      ["Points to", ([, number]) => versionLink({ model, version: number }, `Version ${number}`)],
      ["Action", ([name]) => button("Remove", () => remove(name), { "aria-label": `Remove ${name}` }), "number"],
    ];
    const none = h("p", { class: "muted" }, "An alias, such as production, is a name that you can move between versions.");
    fill(list, aliases.size ? table("Aliases", columns, [...aliases]) : none);
  }

  function onsubmit(event) {
    event.preventDefault();
    change("PUT", alias.value, { version: version.valueAsNumber });
  }

  draw();
  const fields = [field("Alias", alias), field("Version", version), h("button", {}, "Set alias")];
  return card("Aliases", list, h("form", { class: "inline", onsubmit }, fields), outcome);
}
