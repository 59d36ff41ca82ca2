// The strip under the plot that shows and edits the selected point.

import { byId, fill } from "../shared/dom.js";
import { classText } from "../shared/format.js";
import { NumberField } from "../shared/numbers.js";
import { COORDINATE, countLabelled, hasRoomFor, QUERY } from "./problem.js";
import { queryName } from "./queries.js";

/** Gives the function that brings the strip up to date. */
export function connectInspector(editor, plot) {
  const [form, fault] = [byId("selection"), byId("selection-fault")];
  const fields = [form.elements.x, form.elements.y].map((input, axis) => {
    const apply = (value) => editor.move(editor.problem.points[editor.selected]?.with(axis, value));
    return new NumberField(input, COORDINATE, fault, apply);
  });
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
    for (const choice of byId("brush").elements) choice.disabled = !hasRoomFor(problem, Number(choice.value));
    if (selected === null) {
      fill(fault);
      byId("spoken").textContent = `${points.length} points, none selected.`;
      return;
    }
    fields.forEach((field, axis) => field.show(points[selected][axis]));
    const isQuery = labels[selected] === QUERY;
    const name = isQuery ? `Query ${queryName(selected - countLabelled(problem))}` : `Row ${selected}`;
    byId("flip").hidden = isQuery;
    byId("selected-row").textContent = name;
    const kind = isQuery ? "" : `, class ${classText(labels[selected])}`;
    byId("spoken").textContent = `${name}${kind}, at ${points[selected].join(", ")}.`;
  };
}
