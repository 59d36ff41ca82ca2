// Fields that pass on each change at once. What is not valid is passed on too, and the service says why.

import { h } from "../shared/dom.js";
import { parseNumber } from "../shared/numbers.js";

const VERBATIM = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

/** `apply` is given null for an empty field. */
export function textInput(value, apply, attributes = {}, tag = "input") {
  const input = h(tag, { ...VERBATIM, oninput: () => apply(input.value.trim() || null), ...attributes });
  input.value = value ?? "";
  return input;
}

export const textArea = (value, apply, attributes) => textInput(value, apply, attributes, "textarea");

export const numberInput = (value, apply, attributes) =>
  textInput(value, (text) => apply(text && Number.isFinite(parseNumber(text)) ? parseNumber(text) : text), attributes);

/** `options` are [value, text] pairs. */
export function choice(options, value, apply, attributes = {}) {
  const onchange = ({ target }) => apply(options[target.selectedIndex][0]);
  return h("select", { onchange, ...attributes }, options.map(([each, text]) => h("option", { selected: each === value }, text)));
}

export function checkbox(label, checked, apply) {
  const input = h("input", { type: "checkbox", checked: Boolean(checked), onchange: () => apply(input.checked) });
  return h("label", { class: "check" }, input, label);
}

export function segments(name, texts, chosen, apply) {
  const radio = (text) => h("input", { type: "radio", name, checked: text === chosen, onchange: () => apply(text) });
  return h("fieldset", { class: "segments", "aria-label": name }, texts.map((text) => h("label", {}, radio(text), text)));
}

export const fieldRow = (...fields) => h("div", { class: "field-row" }, fields);

export const folded = (summary, ...content) =>
  h("details", {}, h("summary", {}, summary), h("div", { class: "stack" }, content));
