// Opening or dropping a file.

import { byId, fill, h } from "../shared/dom.js";
import { takeDrops } from "../shared/dropping.js";
import { showOutcome, warningNotices } from "../shared/notices.js";
import { askHowToRead, askWhichFeatures, askWhichLabel } from "./file-questions.js";
import { isPoint } from "./problem.js";
import { readTable, refuse } from "./upload.js";

function readingNotes(table, nPlotted) {
  const { label_column, positive_label } = table.reading;
  const labels = label_column ? ` Labels from column ${label_column}, with ${positive_label ?? 1} as +1.` : "";
  const gaps = table.n_samples - nPlotted;
  return [
    h("p", { class: "muted" }, `Read ${table.n_samples} rows of ${table.filename}.${labels}`),
    gaps > 0 && h("p", { class: "notice" }, `Rows that lack one of the two values are left out: ${gaps}.`),
    warningNotices(table),
  ];
}

/** Labels that are 1 and −1 themselves need no names. */
function classesOf({ positive_label, negative_label }) {
  const areNames = positive_label && negative_label && (positive_label !== "1" || negative_label !== "-1");
  return areNames ? [positive_label, negative_label] : null;
}

/** `onRows` is given {points, labels, feature_names, classes}. */
export function connectFiles(dropZone, onRows) {
  const [picker, notes] = [byId("file"), byId("file-notes")];

  function plotColumns(table, columns) {
    showOutcome(notes, async () => {
      const pointAt = (row) => columns.map(({ values }) => values[row]);
      const rows = [...table.labels.keys()].filter((row) => !pointAt(row).includes(null));
      const [points, labels] = [rows.map(pointAt), rows.map((row) => table.labels[row])];
      if (!points.every(isPoint)) refuse("It holds a number too large to draw.");
      const feature_names = table.feature_names && columns.map(({ name }) => name);
      onRows({ points, labels, feature_names, classes: classesOf(table.reading) });
      return readingNotes(table, rows.length);
    });
  }

  function onRead(table) {
    if (table.numbers.length === 2) plotColumns(table, table.numbers);
    else askWhichFeatures(table.numbers, (columns) => plotColumns(table, columns));
  }

  function open(file, options = []) {
    fill(notes, h("p", { class: "muted" }, `Reading ${file.name}…`));
    const reading = readTable(file, options).finally(() => fill(notes));
    reading.then(onRead, (failure) => {
      const askForOptions = () => askHowToRead(file, failure, onRead);
      if (failure.labels?.length !== 2) askForOptions();
      else askWhichLabel(failure.labels, (label) => open(file, [["positive_label", label]]), askForOptions);
    });
  }

  byId("open-file").onclick = () => picker.click();
  picker.onchange = () => {
    open(picker.files[0]);
    picker.value = "";
  };
  takeDrops(dropZone, open);
}
