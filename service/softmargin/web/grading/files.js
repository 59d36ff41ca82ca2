// Files that the instructor chooses or drops.

import { Failure } from "../shared/api.js";
import { button, h } from "../shared/dom.js";

const MOST_MIB = 64;

export function fileButton(text, accept, onFile) {
  const picker = h("input", { type: "file", accept, hidden: true });
  picker.onchange = () => {
    onFile(picker.files[0]);
    picker.value = "";
  };
  return [button(text, () => picker.click()), picker];
}

/** A copy in memory, since a browser refuses to read a file again once it has changed on the disk. */
export async function copyOf(file) {
  const refusal = (detail) => new Failure({ title: `${file.name} cannot be opened`, detail });
  if (file.size > MOST_MIB * 2 ** 20) throw refusal(`It is larger than ${MOST_MIB} MiB.`);
  try {
    return new File([await file.arrayBuffer()], file.name);
  } catch {
    throw refusal("It is a folder, or the browser may not read it.");
  }
}
