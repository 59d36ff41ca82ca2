// Editing points with the keyboard, while the plot has the focus.

import { QUERY } from "./problem.js";

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, 1], arrowdown: [0, -1] };

export function editByKeyboard(plot, editor, brush) {
  let gesture = null;

  function shifted(point, direction, far) {
    return plot.axes.map((axis, index) => {
      const distance = direction[index] * (far ? axis.tick : axis.step);
      return distance ? axis.snap(point[index] + distance) : point[index];
    });
  }

  function add(label) {
    const { points } = editor.problem;
    const taken = new Set(points.map(String));
    let point = points[editor.selected] ?? plot.axes.map((axis) => axis.snap(axis.centre, axis.tick));
    for (let tries = points.length; tries > 0 && taken.has(String(point)); tries--) {
      point = shifted(point, ARROWS.arrowright, true);
    }
    editor.add(point, label);
  }

  function selectNext(step) {
    const count = editor.problem.points.length;
    const from = editor.selected ?? (step > 0 ? -1 : 0);
    if (count > 0) editor.select((from + step + count) % count);
  }

  function move(direction, { shiftKey, repeat }) {
    if (!repeat) gesture = Symbol();
    if (editor.selected === null) selectNext(1);
    else editor.move(shifted(editor.problem.points[editor.selected], direction, shiftKey), gesture);
  }

  const actions = {
    a: (event) => add(event.shiftKey ? -brush() : brush()),
    q: () => add(QUERY),
    n: () => selectNext(1),
    p: () => selectNext(-1),
    f: () => editor.flip(),
    z: () => editor.undo(),
    delete: () => editor.remove(),
    backspace: () => editor.remove(),
    escape: () => editor.select(null),
  };
  for (const [key, direction] of Object.entries(ARROWS)) actions[key] = (event) => move(direction, event);

  plot.element.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (event.altKey || event.ctrlKey || event.metaKey || !actions[key]) return;
    event.preventDefault();
    actions[key](event);
  });

  // Wherever the focus is, as on a button that has just cleared the plot. A text field has an undo of its own.
  addEventListener("keydown", (event) => {
    const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key.toLowerCase() === "z";
    if (!isUndo || plot.element.closest("[hidden]") || event.target.closest("dialog, input[type=text]")) return;
    event.preventDefault();
    editor.undo();
  });
}
