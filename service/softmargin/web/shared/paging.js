// Long lists, a page at a time.

import { button, h } from "./dom.js";
import { showOutcome } from "./notices.js";

export const PAGE_ITEMS = 20;

export class Pager {
  constructor(turn) {
    this.previous = button("Previous", () => turn(-1));
    this.next = button("Next", () => turn(1));
    this.place = h("span", { role: "status" });
    this.element = h("nav", { class: "pager", "aria-label": "Pages", hidden: true }, this.previous, this.place, this.next);
  }

  update(page, hasMore) {
    const focused = this.element.contains(document.activeElement) && document.activeElement;
    this.element.hidden = page === 0 && !hasMore;
    this.previous.disabled = page === 0;
    this.next.disabled = !hasMore;
    this.place.textContent = `Page ${page + 1}`;
    if (focused.disabled) (hasMore ? this.next : this.previous).focus();
  }
}

/** `load(cursor)` gives {content, next}, where `next` is the following page's cursor or null. */
export function pagedList(load) {
  const cursors = [null];
  const place = h("div", {}, h("p", { class: "muted" }, "Loading…"));
  let [wanted, shown] = [0, 0];
  const pager = new Pager((step) => show(shown + step));

  function show(page) {
    wanted = page;
    return showOutcome(place, async () => {
      const { content, next } = await load(cursors[page]);
      if (page === wanted) {
        [shown, cursors[page + 1]] = [page, next];
        pager.update(page, next !== null);
      }
      return content;
    });
  }

  show(0);
  return { element: h("div", {}, place, pager.element), refresh: () => show(wanted) };
}
