// A question's key and warnings, kept up to date as it is written, and a place to try an answer.

import { card, field, fill, h } from "../shared/dom.js";
import { figureCard, fitFigures } from "../shared/figures.js";
import { showOutcome, warningNotices } from "../shared/notices.js";
import { folded, textInput } from "./controls.js";
import { answersAsked, titleOf } from "./items.js";
import { itemLabel, marksTable, outOf, problemText } from "./marks.js";
import { grade, keyFor } from "./requests.js";

const PAUSE_MS = 300;
const EXAMPLE_STUDENT = "student1@example.edu";

async function keyContent(question, student) {
  const { request, name, fields } = question;
  const grades = await grade({ ...request, include_key: true });
  const own = fields.generate && (await keyFor(request, student));
  const answers = Object.entries((own || grades).right_answers ?? {});
  const line = ([answer, text]) =>
    h("div", {}, h("dt", {}, itemLabel(question.prefix + answer.slice(name.length + 1))), h("dd", {}, h("code", {}, text)));
  const fit = grades.keys?.[name];
  return [
    own && problemText(own.problems[name]),
    h("dl", { class: "right-answers" }, answers.map(line)),
    grades.warnings.length > 0 ? warningNotices(grades) : h("p", { class: "muted" }, "There are no warnings about this question."),
    fit?.solution && folded("The whole fit", fitFigures(fit).map(figureCard)),
  ];
}

/** Gives the two cards, `refresh` for when the question has changed, and `stop` for when it is put away. */
export function checkingCards(question) {
  const [key, blanks, marks] = [1, 2, 3].map(() => h("div", { class: "stack" }));
  const typed = {};
  let [student, timer] = [EXAMPLE_STUDENT, null];

  function setStudent(id) {
    student = id ?? EXAMPLE_STUDENT;
    refresh();
  }
  const studentField = field("For the student", textInput("", setStudent, { placeholder: EXAMPLE_STUDENT }), "by id");

  // Marks for another question or another answer would mislead, and so would those that are still on their way.
  const clearMarks = () => showOutcome(marks, async () => []);

  function blank(name) {
    function apply(text) {
      typed[name] = text;
      clearMarks();
    }
    return field(titleOf(name), textInput(typed[name], apply));
  }

  function refresh(pause = PAUSE_MS) {
    studentField.hidden = !question.fields.generate;
    fill(blanks, answersAsked(question.fields.rubric).map(blank));
    clearMarks();
    clearTimeout(timer);
    showOutcome(key, async () => {
      await new Promise((resolve) => (timer = setTimeout(resolve, pause)));
      return keyContent(question, student);
    });
  }

  function onsubmit(event) {
    event.preventDefault();
    showOutcome(marks, async () => {
      const answers = answersAsked(question.fields.rubric).map((name) => [`${question.name}.${name}`, typed[name] ?? null]);
      const submissions = [{ id: student, answers: Object.fromEntries(answers) }];
      const [result] = (await grade({ ...question.request, submissions })).results;
      return [h("p", { class: "score", role: "status" }, `Score: ${outOf(result.score, result.max_score)}`), marksTable(result)];
    });
  }

  refresh(0);
  const submit = h("div", {}, h("button", { class: "primary" }, "Grade this answer"));
  const cards = [
    card("Key", studentField, key),
    card(
      "Try an answer",
      h("p", { class: "muted" }, "Type it as a student would, such as (1/2, 1/2), 2√2 or 0,5."),
      h("form", { class: "stack", onsubmit }, blanks, submit),
      marks,
    ),
  ];
  return { cards, refresh, stop: () => clearTimeout(timer) };
}
