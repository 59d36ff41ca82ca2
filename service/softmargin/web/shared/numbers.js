// Numbers as people type them. A browser's own number field drops what it does not know, so that 1/4 becomes 14.

import { fill, h } from "./dom.js";

const DECIMAL = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;
const THOUSANDS = /^[-+]?[1-9]\d{0,2},\d{3}$/; // 1,000 is a thousand to some and one to others.

/** A decimal with a point or a comma, or a fraction of two. NaN for anything else. */
export function parseNumber(text) {
  // Only full-width forms are normalised: the digits of 1½ or 2² would run together.
  const plain = text.replace(/[！-～]/g, (wide) => wide.normalize("NFKC")).replace(/[‐-―−]/g, "-");
  const parts = plain.split("/").map((part) => part.trim());
  if (parts.length > 2 || parts.some((part) => !DECIMAL.test(part) || THOUSANDS.test(part))) return NaN;
  const [above, below = 1] = parts.map((part) => Number(part.replace(",", ".")));
  return above / below;
}

/** A text field that never goes on showing a value which is not in use. */
export class NumberField {
  #input;
  #shown = "";

  /** The rule is a test of the number and what the test wants. A refusal is explained in `faultPlace`. */
  constructor(input, [allows, wanted], faultPlace, apply) {
    this.#input = input;
    input.onchange = () => {
      const [typed, value] = [input.value, parseNumber(input.value)];
      if (allows(value)) this.#shown = String(value);
      input.value = this.#shown;
      const fault = `${input.dataset.title} must be ${wanted}, so “${typed}” was not used.`;
      fill(faultPlace, !allows(value) && h("p", { class: "notice error", role: "alert" }, fault));
      if (allows(value)) apply(value);
    };
  }

  /** What is being typed stays. */
  show(value = "") {
    const isTyping = this.#input === document.activeElement && this.#input.value !== this.#shown;
    this.#shown = String(value);
    if (!isTyping) this.#input.value = this.#shown;
  }
}
