// Opening or dropping a file, and the questions that it may raise.

import { openDialog } from "../shared/dialog.js";
import { byId, field, fill, h } from "../shared/dom.js";
import { failureNotice, showOutcome, warningNotices } from "../shared/notices.js";
import { isPoint } from "./problem.js";
import { readTable, refuse } from "./upload.js";

// The service's messages name these fields, so they are shown under the same names.
const COMMON_OPTIONS = ["positive_label", "label_column", "ignore_columns"];
const RARE_OPTIONS = [
  "sheet", "header", "index_column", "skip_lines", "delimiter", "decimal", "encoding", "format", "first_index",
];

function askHowToRead(file, failure, onRead) {
  const inputs = (names) => names.map((name) => field(h("code", {}, name), h("input", { name, autocapitalize: "off" })));
  const rare = h("details", {}, h("summary", {}, "More options"), inputs(RARE_OPTIONS));
  const options = h("div", { class: "stack" }, inputs(COMMON_OPTIONS), rare);
  const outcome = h("div", {}, failureNotice(failure, retry));
  const dialog = openDialog(`Read ${file.name}`, [outcome, options], "Read again", retry);

  function pointAtRemedy({ code, errors }) {
    options.hidden = ["unauthorized", "forbidden"].includes(code);
    const input = dialog.firstChild.elements[errors?.[0].pointer.slice(1)];
    rare.open ||= rare.contains(input ?? null);
    input?.focus();
  }

  function retry() {
    return showOutcome(outcome, async () => {
      try {
        const table = await readTable(file, new FormData(dialog.firstChild));
        if (dialog.open) onRead(table);
        dialog.close();
      } catch (next) {
        pointAtRemedy(next);
        throw next;
      }
    });
  }

  pointAtRemedy(failure);
}

function askWhichFeatures({ n_features, feature_names }, onChosen) {
  const names = feature_names ?? Array.from({ length: n_features }, (_, index) => `Feature ${index}`);
  const choice = (first) => h("select", {}, names.map((name, at) => h("option", { selected: at === first }, name)));
  const [across, up] = [choice(0), choice(1)];
  const note = h("p", {}, `The file has ${n_features} features. The playground fits the two that you choose.`);
  openDialog("Choose two features", [note, field("Across", across), field("Up", up)], "Plot", (dialog) => {
    dialog.close();
    onChosen([across.selectedIndex, up.selectedIndex]);
  });
}

function readingNotes(table) {
  const { label_column, positive_label } = table.reading;
  const labels = label_column ? ` Labels from column ${label_column}, with ${positive_label ?? 1} as +1.` : "";
  return [h("p", { class: "muted" }, `Read ${table.n_samples} rows of ${table.filename}.${labels}`), warningNotices(table)];
}

/** `onRows` is given {points, labels, feature_names}. */
export function connectFiles(dropZone, onRows) {
  const [picker, notes] = [byId("file"), byId("file-notes")];

  function plotColumns(table, columns) {
    const pick = (row) => columns.map((column) => row[column]);
    showOutcome(notes, async () => {
      const points = table.points.map(pick);
      if (!points.every(isPoint)) refuse("It holds a number too large to draw.");
      const named = table.feature_names && columns[0] !== columns[1];
      onRows({ points, labels: table.labels, feature_names: named ? pick(table.feature_names) : null });
      return readingNotes(table);
    });
  }

  function onRead(table) {
    if (table.n_features === 2) plotColumns(table, [0, 1]);
    else askWhichFeatures(table, (columns) => plotColumns(table, columns));
  }

  function open(file) {
    fill(notes, h("p", { class: "muted" }, `Reading ${file.name}…`));
    const reading = readTable(file, []).finally(() => fill(notes));
    reading.then(onRead, (failure) => askHowToRead(file, failure, onRead));
  }

  byId("open-file").onclick = () => picker.click();
  picker.onchange = () => {
    open(picker.files[0]);
    picker.value = "";
  };
  dropZone.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    dropZone.classList.add("dropping");
  };
  dropZone.ondragleave = () => dropZone.classList.remove("dropping");
  dropZone.ondrop = (event) => {
    dropZone.classList.remove("dropping");
    if (event.dataTransfer.files.length === 0) return;
    event.preventDefault();
    open(event.dataTransfer.files[0]);
  };
}
