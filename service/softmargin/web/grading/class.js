// The view in which a class's export is graded. The students' data stays in this page's memory, and goes with it.

import { field, fill, h } from "../shared/dom.js";
import { showOutcome } from "../shared/notices.js";
import { assignment } from "./assignment.js";
import { choice, fieldRow, folded, textInput } from "./controls.js";
import { copyOf, fileButton } from "./files.js";
import { counted } from "./marks.js";
import { matchingCard } from "./matching.js";
import { gradeClass } from "./requests.js";
import { classResults } from "./results.js";

const ATTEMPTS = [["last", "The last"], ["first", "The first"], ["best", "The best"]];
const READING = [["sheet", "Sheet"], ["encoding", "Encoding"], ["delimiter", "Separator"]];
const EXPORTS = "Drop the export of Google Forms, Microsoft Forms, Canvas or Moodle here, as CSV or xlsx.";

let upload = null; // {file, options}, replaced and never changed.

/** Gives the view's element, and `open` for a file that is dropped on it. */
export function classGrader() {
  const [chosen, options, outcome] = [h("p"), h("div"), h("div", { class: "stack" })];

  function grade() {
    drawOptions();
    if (!upload) return;
    const sent = upload;
    fill(outcome, h("p", { class: "muted", role: "status" }, "Grading…"));
    showOutcome(outcome, async () => {
      try {
        return classResults(await gradeClass(assignment.request, sent), sent, regrade);
      } catch (failure) {
        if (!failure.headers) throw failure;
        return matchingCard(failure, regrade);
      }
    });
  }

  /** For a button that goes with the old outcome. */
  function regrade() {
    grade();
    outcome.focus({ preventScroll: true });
  }

  function open(file) {
    showOutcome(outcome, async () => {
      upload = { file: await copyOf(file), options: {} };
      fill(options);
      grade();
    });
  }

  // These apply when a field is left, since each change grades the whole class.
  function settled(value, apply, placeholder) {
    function onchange({ target }) {
      apply(target.value || null);
      grade();
    }
    return textInput(value, () => {}, { placeholder, onchange });
  }

  function drawOptions() {
    fill(chosen, upload ? h("strong", {}, upload.file.name) : EXPORTS);
    const { attempts, id_column } = assignment.json;
    const drawn = options.querySelector("[name=id_column]");
    if (drawn) return void (drawn.value = id_column ?? "");
    function setAttempts(rule) {
      assignment.change({ attempts: rule });
      grade();
    }
    const setId = (text) => assignment.change({ id_column: /^\d+$/.test(text) ? Number(text) : text });
    const idInput = Object.assign(settled(id_column, setId, "e-mail or id"), { name: "id_column" });
    const setOption = (name) => (value) => (upload = { ...upload, options: { ...upload.options, [name]: value } });
    const reading = ([name, label]) => field(label, settled(upload.options[name], setOption(name), "automatic"));
    const fields = fieldRow(
      field("Attempt that counts", choice(ATTEMPTS, attempts ?? "last", setAttempts)),
      field("Id column", idInput),
      upload && READING.map(reading),
    );
    fill(options, folded("Attempts, ids and how the file is read", fields));
  }

  outcome.tabIndex = -1;
  assignment.onchange = () => {};
  grade();
  const title = h("a", { href: "#/grading" }, assignment.json.title ?? "the assignment");
  const about = h("p", { class: "muted" }, "It is graded by ", title, `, with ${counted(assignment.names.length, "question")}. Nothing is stored.`);
  const zone = h("div", { class: "drop" }, chosen, fileButton("Choose an export…", ".csv,.tsv,.txt,.xlsx", open), about);
  return { element: h("div", { class: "stack" }, h("section", { class: "card" }, zone, options), outcome), open };
}
