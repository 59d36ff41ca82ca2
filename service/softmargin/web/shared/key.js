// Asks for the API key. It is kept for this tab, and sent to this service alone.

import { openDialog } from "./dialog.js";
import { field, h } from "./dom.js";
import { recall, remember } from "./memory.js";

const SCOPES =
  "A compute key opens the playground and grading, and a read key the models and jobs. A write key opens " +
  "everything, saving too. The key is kept until this tab closes. Leave the box empty to forget it.";

/** Calls `proceed` if the user gives a key. */
export function askForKey(proceed) {
  const input = h("input", { type: "password", autocomplete: "off", pattern: "[ -~]*", title: "ASCII characters" });
  input.value = recall("key");
  openDialog("API key", [field("Key", input), h("p", { class: "muted" }, SCOPES)], "Use this key", (dialog) => {
    remember("key", input.value.trim());
    dialog.close();
    proceed();
  });
  input.select();
}
