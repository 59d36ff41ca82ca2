// The table of rows with their scores, slack and multipliers.

import { button, fill, h, table } from "../shared/dom.js";
import { Pager } from "../shared/paging.js";
import { PAGE_ROWS, sampleColumns } from "../shared/sample-columns.js";
import { countLabelled } from "./problem.js";

const pageOf = (row) => Math.floor(row / PAGE_ROWS);

/** The playground's table. A row and its point are selected together. */
export class SampleTable {
  #place = h("div");
  #pager = new Pager((step) => this.#turnTo(this.#page + step));
  #page = 0;
  #answer = null;
  #selected = null;
  #onSelect;

  constructor(element, onSelect) {
    this.#onSelect = onSelect;
    fill(element, this.#place, this.#pager.element);
  }

  show(answer) {
    this.#answer = answer;
    const conflict = this.#selected === null ? answer.failure?.rows?.[0] : undefined;
    this.#turnTo(conflict === undefined ? this.#page : pageOf(conflict));
    this.#reveal(conflict);
  }

  select(row) {
    if (row === this.#selected) return;
    this.#selected = row;
    if (row !== null && this.#answer && pageOf(row) !== this.#page) this.#turnTo(pageOf(row));
    else this.#markSelected();
  }

  #turnTo(page) {
    const { problem, fit, failure } = this.#answer;
    const count = countLabelled(problem);
    const lastPage = Math.max(Math.ceil(count / PAGE_ROWS) - 1, 0);
    this.#page = Math.min(page, lastPage);
    const first = this.#page * PAGE_ROWS;
    const rows = [...Array(count).keys()].slice(first, first + PAGE_ROWS);
    const conflicts = new Set(failure?.rows);
    const columns = [
      // Keys select in the plot. A tab stop on each row would stand between it and the results.
      ["Row", (row) => button(row, null, { class: "row", tabindex: -1, "aria-label": `Select row ${row}` })],
      ...sampleColumns(problem, fit?.samples, fit?.solution.exact?.alpha),
    ];
    if (conflicts.size) columns.push(["Conflict", (row) => conflicts.has(row) && "cannot be separated"]);
    const attributes = (row) => ({
      "data-row": row,
      class: conflicts.has(row) && "conflict",
      onclick: () => this.#onSelect(row),
    });
    const { scrollTop = 0, scrollLeft = 0 } = this.#place.firstChild ?? {};
    fill(this.#place, table("Samples", columns, rows, attributes)).firstChild.scrollTo(scrollLeft, scrollTop);
    this.#pager.update(this.#page, this.#page < lastPage);
    this.#markSelected();
  }

  #markSelected() {
    this.#place.querySelector("[aria-current]")?.removeAttribute("aria-current");
    this.#lineOf(this.#selected)?.setAttribute("aria-current", "true");
    this.#reveal(this.#selected);
  }

  #lineOf(row) {
    return this.#place.querySelector(`[data-row="${row}"]`);
  }

  #reveal(row) {
    const line = this.#lineOf(row);
    if (!line) return;
    // scrollIntoView would also move the page, and the plot with it, in the middle of a drag.
    const scroller = this.#place.firstChild;
    const [least, most] = [line.offsetTop + line.offsetHeight - scroller.clientHeight, line.offsetTop - line.offsetHeight];
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, least), most);
  }
}
