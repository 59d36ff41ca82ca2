// The problem being edited, its selected row and its undo steps. Every change is told to `onChange`.

import { countLabelled, EMPTY, hasRoomFor, QUERY } from "./problem.js";

const UNDO_STEPS = 200;

export class Editor {
  problem = EMPTY;
  selected = null;
  /** Names the drag that made the last change, if one did. All its changes are one undo step. */
  gesture = null;
  #past = [];
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  change(fields, { gesture = null, selected = this.selected, reframe = false } = {}) {
    const continues = gesture !== null && gesture === this.gesture;
    if (!continues && this.problem !== EMPTY) {
      this.#past = [...this.#past, { problem: this.problem, reframe }].slice(-UNDO_STEPS);
    }
    Object.assign(this, { problem: { ...this.problem, ...fields }, gesture, selected });
    this.#onChange({ reframe });
  }

  load(fields) {
    this.change(fields, { selected: null, reframe: true });
  }

  undo() {
    if (!this.canUndo) return;
    const { problem, reframe } = this.#past.pop();
    if (problem.points.length !== this.problem.points.length) this.selected = null;
    Object.assign(this, { problem, gesture: null });
    this.#onChange({ reframe });
  }

  /** While a fit is on its way, the table may still offer a row that is gone. */
  select(row) {
    this.selected = row < this.problem.points.length ? row : null;
    this.#onChange({});
  }

  add(point, label) {
    const { points, labels } = this.problem;
    if (!hasRoomFor(this.problem, label)) return;
    const row = label === QUERY ? points.length : countLabelled(this.problem);
    this.change({ points: points.toSpliced(row, 0, point), labels: labels.toSpliced(row, 0, label) }, { selected: row });
  }

  move(point, gesture) {
    const { points } = this.problem;
    if (this.selected === null || String(point) === String(points[this.selected])) return;
    this.change({ points: points.with(this.selected, point) }, { gesture });
  }

  flip() {
    const { labels } = this.problem;
    if (this.selected === null || labels[this.selected] === QUERY) return;
    this.change({ labels: labels.with(this.selected, -labels[this.selected]) });
  }

  remove() {
    if (this.selected === null) return;
    const { points, labels } = this.problem;
    const rest = { points: points.toSpliced(this.selected, 1), labels: labels.toSpliced(this.selected, 1) };
    this.change(rest, { selected: null });
  }
}
