// The table of query points, which are scored and not trained on.

import { button, fill, table } from "../shared/dom.js";
import { classText, number, subscripted } from "../shared/format.js";
import { countLabelled, queriesOf } from "./problem.js";

const POINT_DIGITS = 7;

export const queryName = (index) => `Q${index + 1}`;

const predicted = ({ prediction, tie }) => [prediction === null ? "abstains" : classText(prediction), tie && " (tie)"];

export function showQueries(place, { problem, queries }, onSelect) {
  const [points, firstRow] = [queriesOf(problem), countLabelled(problem)];
  const columns = [
    ["Query", (at) => button(queryName(at), () => onSelect(firstRow + at), { class: "row", tabindex: -1 })],
    ...[0, 1].map((axis) => [subscripted("x", axis), (at) => number(points[at][axis], POINT_DIGITS), "number"]),
  ];
  if (queries) {
    columns.push(
      ["Score f", (at) => number(queries[at].score), "number"],
      ["Predicted", (at) => predicted(queries[at]), "number"],
      ["Distance", (at) => number(queries[at].distance), "number"],
    );
  }
  fill(place, table("Queries", columns, [...points.keys()])).hidden = points.length === 0;
}
