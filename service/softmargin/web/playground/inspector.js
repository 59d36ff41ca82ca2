// The strip under the plot that shows and edits the selected point.

import { byId } from "../shared/dom.js";
import { classText } from "../shared/format.js";
import { MOST_POINTS } from "./problem.js";

/** Gives the function that brings the strip up to date. */
export function connectInspector(editor, plot) {
  const form = byId("selection");
  const inputs = [form.elements.x, form.elements.y];
  form.onchange = () => form.reportValidity() && editor.move(inputs.map((input) => input.valueAsNumber));
  byId("flip").onclick = () => editor.flip();
  byId("delete").onclick = () => {
    editor.remove();
    plot.element.focus({ preventScroll: true });
  };

  return () => {
    const { problem, selected } = editor;
    const { points, labels } = problem;
    form.hidden = selected === null;
    byId("guide").hidden = !form.hidden;
    byId("brush").disabled = points.length >= MOST_POINTS;
    if (selected === null) {
      byId("spoken").textContent = `${points.length} points, none selected.`;
      return;
    }
    inputs.forEach((input, axis) => (input.value = points[selected][axis]));
    byId("selected-row").textContent = `Row ${selected}`;
    const place = points[selected].join(", ");
    byId("spoken").textContent = `Row ${selected}, class ${classText(labels[selected])}, at ${place}.`;
  };
}
