// The playground: every edit is sent to the service, and its answer goes to the plot, the figures and the table.

import { offerCopy, openDialog } from "../shared/dialog.js";
import { button, byId, fill, h } from "../shared/dom.js";
import { figureCard, fitFigures } from "../shared/figures.js";
import { askForKey } from "../shared/key.js";
import { recall, remember } from "../shared/memory.js";
import { failureNotice, headline, warningNotices } from "../shared/notices.js";
import { Editor } from "./editor.js";
import { connectFiles } from "./files.js";
import { connectInspector } from "./inspector.js";
import { editByKeyboard } from "./keyboard.js";
import { hasSlackLines } from "./layers.js";
import { Plot } from "./plot.js";
import { editByPointer } from "./pointer.js";
import { PRESETS } from "./presets.js";
import { EMPTY, hasBothClasses, QUERY } from "./problem.js";
import { showQueries } from "./queries.js";
import { SampleTable } from "./samples.js";
import { offerSave } from "./saving.js";
import { connectSettings } from "./settings.js";
import { curlFor, decode, encode, linkTo } from "./sharing.js";
import { newestOnly } from "./solver.js";

const NEEDS_BOTH_CLASSES = "Add a point of each class to see a boundary";

const root = byId("playground");
const editor = new Editor(edited);
const plot = new Plot(byId("plot"));
const samples = new SampleTable(byId("samples"), (row) => editor.select(row));
const showSettings = connectSettings(editor);
const showInspector = connectInspector(editor, plot);
const ask = newestOnly({ onAnswer: answered, onStale: sketch });

let asked = null;
let drawn = {};
let hasAskedForKey = false;

function solve() {
  asked = editor.problem;
  root.ariaBusy = true;
  ask({ problem: asked, gesture: editor.gesture });
}

function draw(reframe) {
  plot.draw(editor.problem, drawn, editor.selected, reframe);
  showSettings(drawn.fit?.settings.kernel.gamma);
}

function edited({ reframe }) {
  if (reframe) {
    drawn = {};
    fill(byId("file-notes"));
  }
  if (editor.problem !== asked) {
    // The address must not go on naming a shared problem that has been changed.
    if (location.hash.includes("?")) history.replaceState(null, "", "#/playground");
    remember("problem", encode(editor.problem));
    solve();
  }
  draw(reframe);
  showInspector();
  const { labels, classes } = editor.problem;
  samples.select(labels[editor.selected] === QUERY ? null : editor.selected);
  fill(byId("classes"), classes && `+1 is “${classes[0]}”, and −1 is “${classes[1]}”.`).hidden = !classes;
  byId("undo").disabled = !editor.canUndo;
  byId("save").disabled = byId("curl").disabled = !hasBothClasses(editor.problem);
}

/** In a drag every answer may be stale. Its lines are drawn so that they keep up, and its numbers are not shown. */
function sketch(answer) {
  if (!answer.fit || answer.gesture === null || answer.gesture !== editor.gesture) return;
  drawn = answer;
  byId("banner").hidden = true;
  draw();
}

function results({ problem, fit, failure }) {
  if (failure) {
    const notice = failureNotice(failure, solve);
    const soften = () => editor.change({ hard_margin: false });
    if (failure.code === "not_separable") notice.append(button("Use a soft margin", soften));
    return notice;
  }
  if (!fit) return h("p", { class: "card muted" }, "The weights, the margin and the certificate will appear here.");
  const figures = fitFigures({ ...fit, feature_names: problem.feature_names }, { unweighted: true });
  return [warningNotices(fit), figures.map(figureCard)];
}

function answered(answer) {
  const { fit, failure } = answer;
  drawn = answer;
  draw();
  samples.show(answer);
  showQueries(byId("queries"), answer, (row) => editor.select(row));
  fill(byId("results"), results(answer));
  fill(byId("banner"), failure ? headline(failure) : NEEDS_BOTH_CLASSES).hidden = Boolean(fit);
  root.classList.toggle("halos", Boolean(fit) && !hasSlackLines(fit));
  root.ariaBusy = false;
  if (failure?.code === "unauthorized" && !hasAskedForKey && !root.hidden) {
    hasAskedForKey = true;
    askForKey(solve);
  }
}

/** `query` is what a share link carries. */
export function openPlayground(query) {
  try {
    if (query) {
      editor.load(decode(query));
      history.replaceState(null, "", `#/playground?${query}`);
    } else if (editor.problem !== EMPTY) solve();
    else if (recall("problem")) editor.load(decode(recall("problem")));
  } catch (failure) {
    openDialog("Share link", failureNotice(failure));
  }
  if (editor.problem === EMPTY) editor.load(PRESETS.Overlapping);
}

const brush = () => Number(byId("brush").querySelector(":checked").value);
editByPointer(plot, editor, brush);
editByKeyboard(plot, editor, brush);
connectFiles(root, (rows) => editor.load(rows));
fill(byId("presets"), Object.entries(PRESETS).map(([name, preset]) => button(name, () => editor.load(preset))));
byId("undo").onclick = () => editor.undo();
byId("frame").onclick = () => plot.reframe();
byId("clear").onclick = () => editor.load({ points: [], labels: [], feature_names: null, classes: null });
byId("save").onclick = () => offerSave(editor.problem);
byId("share").onclick = () =>
  offerCopy("Share as a link", linkTo(editor.problem), "The link holds the points and the settings, and no key.");
byId("curl").onclick = () =>
  offerCopy("Copy as curl", curlFor(editor.problem, recall("key") !== ""), "It gives this fit as JSON, and holds no key.");
