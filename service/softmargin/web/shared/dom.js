// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

const present = (value) => value !== false && value !== null && value !== undefined;

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(present));
  return node;
}

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (present(value)) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

export const button = (text, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, text);

export const field = (label, control, hint) =>
  h("label", { class: "field" }, label, hint && [" ", h("small", {}, hint)], control);

export const card = (title, ...content) => h("section", { class: "card" }, h("h2", {}, title), content);

export const badge = (text, kind) => h("span", { class: `badge ${kind ?? ""}` }, text);

/** A table that scrolls sideways where it does not fit. A column is [heading, item => content, class]. */
export function table(name, columns, items, rowAttributes = () => ({})) {
  const headings = columns.map(([heading, , kind]) => h("th", { scope: "col", class: kind }, heading));
  const cells = (item) =>
    columns.map(([heading, content, kind]) => h("td", { class: kind, "data-heading": heading }, content(item)));
  const rows = items.map((item) => h("tr", rowAttributes(item), cells(item)));
  const whole = h("table", { "aria-label": name }, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows));
  return h("div", { class: "scroller", tabindex: 0 }, whole);
}

/** A table whose rows each become a short list on a phone. */
export const records = (name, columns, items) => h("div", { class: "records" }, table(name, columns, items));
