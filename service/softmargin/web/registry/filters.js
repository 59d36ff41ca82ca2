// The search, tag filter and order of a list. They live in the address.

import { addressQuery, setAddressQuery } from "../shared/address.js";
import { button, field, fill, h } from "../shared/dom.js";
import { form, select, textInput } from "./controls.js";

export const PAGE_PARAMETER = "after";
const TYPING_PAUSE_MS = 200;

export class Filters {
  #orders;
  #onChange;
  #chosenTags = h("div", { class: "toolbar" });
  #tagInput = textInput("tag", { placeholder: "key or key=value" });
  #isTyping = false;
  #timer;

  /** `orders` has the text of each order, the default first. */
  constructor(hint, orders, onChange) {
    [this.#orders, this.#onChange] = [orders, onChange];
    const { q, sort } = this.values;
    const words = textInput("q", { type: "search", value: q, placeholder: hint, maxlength: 256 });
    words.oninput = () => this.#change({ q: words.value || null }, true);
    const order = select("sort", orders, sort, { onchange: () => this.#change({ sort: order.value }) });
    const tag = form(
      { class: "with-button" },
      () => this.#addTypedTag(),
      field("Tag", this.#tagInput),
      h("button", {}, "Filter"),
    );
    const fields = h("div", { class: "filters" }, field("Search", words), tag, field("Sort", order));
    this.element = h("search", { class: "stack" }, fields, this.#chosenTags);
    this.#showTags();
  }

  get values() {
    const query = addressQuery();
    const sort = Object.hasOwn(this.#orders, query.get("sort")) ? query.get("sort") : Object.keys(this.#orders)[0];
    return { q: query.get("q"), tag: query.getAll("tag"), sort };
  }

  get narrows() {
    const { q, tag } = this.values;
    return Boolean(q) || tag.length > 0;
  }

  /** A tag in the list, which filters by itself. */
  tagButton = (tag) => button(tag, () => this.#addTag(tag), { class: "badge", title: "Filter by this tag" });

  #addTypedTag() {
    const tag = this.#tagInput.value.trim();
    this.#tagInput.value = "";
    if (tag) this.#addTag(tag);
  }

  #addTag(tag) {
    this.#change({ tag: [...new Set(this.values.tag).add(tag)] });
    // A tag in the list is about to go with it.
    if (!this.element.contains(document.activeElement)) this.#chosenTags.lastChild.focus();
  }

  #showTags() {
    const tags = this.values.tag;
    const remove = (tag) => {
      this.#change({ tag: tags.filter((other) => other !== tag) });
      this.#tagInput.focus();
    };
    const chosen = (tag) =>
      button(`${tag} ✕`, () => remove(tag), { class: "badge chosen", "aria-label": `Stop filtering by ${tag}` });
    fill(this.#chosenTags, tags.map(chosen));
  }

  #change(changes, isTyping = false) {
    // Back undoes a typed search as a whole, and not letter by letter.
    setAddressQuery(
      { ...changes, [PAGE_PARAMETER]: null },
      { replace: isTyping && this.#isTyping && !addressQuery().has(PAGE_PARAMETER) },
    );
    this.#isTyping = isTyping;
    this.#showTags();
    clearTimeout(this.#timer);
    if (isTyping) this.#timer = setTimeout(() => this.element.isConnected && this.#onChange(), TYPING_PAUSE_MS);
    else this.#onChange();
  }
}
