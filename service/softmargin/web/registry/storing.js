// A form whose button stores something, and then leads to it.

import { h } from "../shared/dom.js";
import { showOutcome } from "../shared/notices.js";
import { focusRemedy, form } from "./controls.js";

/** `store(fields)` gives the address to go to. A second press while it works does nothing. */
export function storingForm({ action, working, store }, ...content) {
  const outcome = h("div");

  async function attempt() {
    if (!element.reportValidity()) return;
    outcome.replaceChildren(h("p", { class: "muted", role: "status" }, working));
    try {
      const address = await store(element);
      if (element.isConnected) location.hash = address;
    } catch (failure) {
      focusRemedy(element, failure);
      throw failure;
    }
  }

  const submit = () => outcome.ariaBusy === "true" || showOutcome(outcome, attempt);
  const element = form(
    { class: "stack" },
    submit,
    content,
    outcome,
    h("div", {}, h("button", { class: "primary" }, action)),
  );
  return element;
}
