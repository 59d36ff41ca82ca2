// Modal dialogs, which leave the page when they close.

import { button, h } from "./dom.js";

/** `action` is the text of the button that runs `submit(dialog)`. */
export function openDialog(title, content, action, submit) {
  const confirm = action && h("button", { class: "primary" }, action);
  const buttons = h("div", { class: "actions" }, button("Close", () => dialog.close()), confirm);
  let working = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (working) return;
    dialog.ariaBusy = working = true;
    try {
      await submit(dialog);
    } finally {
      dialog.ariaBusy = working = false;
    }
  }
  const form = h("form", { onsubmit }, h("h2", {}, title), content, buttons);
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Shows the text as well as copying it, since browsers give no clipboard to a page served over plain HTTP. */
export async function offerCopy(title, text, note) {
  const box = h("textarea", { readonly: true, rows: 6, "aria-label": title }, text);
  const status = h("p", { role: "status" });
  openDialog(title, [box, status, h("p", { class: "muted" }, note)]);
  box.select();
  try {
    await navigator.clipboard.writeText(text);
    status.textContent = "Copied to the clipboard.";
  } catch {
    status.textContent = "Copy the selected text.";
  }
}
