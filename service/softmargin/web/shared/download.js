// Hands a file to the browser. A plain link cannot send the key, so the file is fetched first.

import { h } from "./dom.js";

const KEEP_MS = 60_000;

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}
