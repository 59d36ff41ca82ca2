// Asks before an alias changes, since its callers see the change with their next request.

import { call, Failure, get, versionPath } from "../shared/api.js";
import { openDialog } from "../shared/dialog.js";
import { h } from "../shared/dom.js";
import { section } from "../shared/figures.js";
import { kernelText, moment } from "../shared/format.js";
import { showOutcome } from "../shared/notices.js";
import { checkbox } from "./controls.js";
import { heldOut, heldOutText } from "./facts.js";
import { sideBySide } from "./side-by-side.js";

/** Where the alias points at this moment, which need not be what the page shows. */
async function readAlias(model, alias) {
  const { aliases, protected_aliases } = await get(`v1/models/${model}`);
  return { version: new Map(Object.entries(aliases)).get(alias), isProtected: protected_aliases.includes(alias) };
}

/** Opens a dialog that fills with what `describe` gives. Its button runs `change` on the alias as it was described. */
function confirmChange({ model, alias, title, action, describe, change, onChange }) {
  const [description, outcome] = [h("div", { class: "stack" }, h("p", { class: "muted" }, "Loading…")), h("div")];
  let described;

  async function apply() {
    try {
      // The service makes this check itself only for a move.
      const { version } = await readAlias(model, alias);
      if (version !== described.version) {
        const detail = `Someone has changed ${alias} since this was shown. Close this, and look at the history.`;
        throw new Failure({ title: "Nothing was changed", detail });
      }
      await change(`v1/models/${model}/aliases/${alias}`, described, dialog.firstChild.elements);
      dialog.close();
    } finally {
      onChange();
    }
  }

  const dialog = openDialog(title, [description, outcome], action, () => showOutcome(outcome, apply));
  const confirm = dialog.querySelector(".primary");
  confirm.disabled = true;
  showOutcome(description, async () => {
    described = await readAlias(model, alias);
    const content = await describe(described);
    confirm.disabled = false;
    return content;
  });
}

const glance = (version) =>
  section(
    null,
    ["Held-out score", null, heldOutText(heldOut(version))],
    ["Class +1", null, version.positive_label ?? "–"],
    ["Kernel", null, kernelText(version.settings.kernel)],
    ["Certificate", null, version.certificate?.status ?? "none: imported"],
    ["Created", null, moment(version.created_at)],
  );

const inputsOf = ({ preprocessing, feature_names, n_features }) =>
  JSON.stringify(preprocessing?.columns.map(({ name }) => name) ?? feature_names ?? n_features);

function changeWarnings(from, to) {
  const warnings = [
    from.positive_label !== to.positive_label &&
      "The two versions name the class +1 differently, so +1 may mean something else.",
    inputsOf(from) !== inputsOf(to) &&
      "The two versions differ in their columns, so callers may have to send other rows.",
  ];
  return warnings.filter(Boolean).map((text) => h("p", { class: "notice" }, text));
}

/** A damaged version cannot be read, and an alias must still be able to leave it. */
function unlessDamaged(failure) {
  if (failure.code !== "corrupt_version") throw failure;
}

export function confirmMove(model, alias, version, onChange) {
  async function describe({ version: old, isProtected }) {
    const moves = old !== undefined && old !== version;
    const read = (number) => get(versionPath({ model, version: number }));
    const [from, to] = await Promise.all([moves && read(old).catch(unlessDamaged), read(version)]);
    const shown = [from, to].filter(Boolean);
    const stays =
      old === undefined
        ? `Point the new alias ${alias} to version ${version}.`
        : `${alias} stays at version ${version}.`;
    return [
      h("p", {}, h("strong", {}, moves ? `Move ${alias} from version ${old} to version ${version}.` : stays)),
      sideBySide(
        "Versions of the move",
        shown.map((one) => `Version ${one.version}`),
        shown.map((one) => [glance(one)]),
      ),
      from && changeWarnings(from, to),
      checkbox("protected", "Protected: the model cannot be deleted while this alias stands", isProtected),
    ];
  }
  const change = (path, old, fields) =>
    call("PUT", path, { body: { version, from_version: old.version, protected: fields.protected.checked } });
  confirmChange({ model, alias, title: "Set an alias", action: "Set alias", describe, change, onChange });
}

export function confirmRemoval(model, alias, onChange) {
  async function describe({ version, isProtected }) {
    if (version === undefined)
      throw new Failure({ title: "Nothing to remove", detail: `Someone has already removed ${alias}.` });
    return [
      h(
        "p",
        {},
        h("strong", {}, `Remove ${alias}, which points to version ${version}.`),
        " Calls that use it will fail.",
      ),
      isProtected && h("p", { class: "notice" }, "This alias is protected. Without it, the model can be deleted."),
    ];
  }
  const change = (path) => call("DELETE", path);
  confirmChange({ model, alias, title: "Remove an alias", action: "Remove alias", describe, change, onChange });
}
