// A problem as a link and as a curl command. Neither holds the key.

import { Failure } from "../shared/api.js";
import { parseNumber } from "../shared/numbers.js";
import {
  EMPTY, isPoint, labelledRows, MOST_POINTS, MOST_QUERIES, queriesOf, QUERY, requestOf, SETTINGS,
} from "./problem.js";

const LONGEST_NAME = 256;
const NAME_PAIRS = ["feature_names", "classes"];

const pageAddress = () => location.origin + location.pathname;

/** The problem as a query string. */
export function encode(problem) {
  const [{ points, labels }, queries] = [labelledRows(problem), queriesOf(problem).join(";")];
  const fields = { points: points.join(";"), labels, ...(queries && { queries }) };
  for (const name in SETTINGS) fields[name] = problem[name];
  const plain = Object.entries(fields).map(([name, value]) => `${name}=${value}`.replaceAll("+", ""));
  const names = NAME_PAIRS.flatMap((pair) => (problem[pair] ?? []).map((name) => new URLSearchParams({ [pair]: name })));
  return [...plain, ...names].join("&");
}

/** A query string turns a plus sign, as in +1 or 1e+21, into a space. */
const numberOf = (text) => parseNumber(text.replace(/e /i, "e+"));

function settingOf(text) {
  if (text === "true" || text === "false") return text === "true";
  return /^[a-z]/.test(text) ? text : numberOf(text);
}

function insist(holds, fault) {
  if (!holds) throw new Failure({ title: "This link cannot be opened", detail: `${fault}. Ask for the whole link.` });
}

/** Anyone can write a link, so only known fields are read, and each is checked. */
export function decode(query) {
  const fields = new URLSearchParams(query);
  const list = (name, separator) => (fields.get(name) ? fields.get(name).split(separator, MOST_POINTS + 1) : []);
  const pointsOf = (name) => list(name, ";").map((point) => point.split(",", 3).map(numberOf));
  const [points, queries, labels] = [pointsOf("points"), pointsOf("queries"), list("labels", ",").map(numberOf)];
  insist(points.length <= MOST_POINTS, `It has more than ${MOST_POINTS} points`);
  insist(queries.length <= MOST_QUERIES, `It has more than ${MOST_QUERIES} queries`);
  insist([...points, ...queries].every(isPoint), "Each point must be two numbers");
  insist(labels.length === points.length, "It must have one label for each point");
  insist(labels.every((label) => label === 1 || label === -1), "Each label must be 1 or -1");
  const problem = { ...EMPTY, points: [...points, ...queries], labels: [...labels, ...queries.map(() => QUERY)] };
  for (const pair of NAME_PAIRS) {
    const names = fields.getAll(pair);
    insist([0, 2].includes(names.length), `It must name both ${pair.replace("_names", "s")} or neither`);
    insist(names.every((name) => [...name].length <= LONGEST_NAME), "A name in it is too long");
    if (names.length) problem[pair] = names;
  }
  for (const [name, [allows, wanted]] of Object.entries(SETTINGS)) {
    if (fields.has(name)) problem[name] = settingOf(fields.get(name));
    insist(allows(problem[name]), `Its ${name} must be ${wanted}`);
  }
  return problem;
}

export const linkTo = (problem) => `${pageAddress()}#/playground?${encode(problem)}`;

const shellQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function curlFor(problem, needsKey) {
  return [
    `curl ${shellQuoted(new URL("v1/solve", pageAddress()).href)}`,
    ...(needsKey ? ['-H "Authorization: Bearer $SOFTMARGIN_API_KEY"'] : []),
    "-H 'Content-Type: application/json'",
    `-d ${shellQuoted(JSON.stringify(requestOf(problem)))}`,
  ].join(" \\\n  ");
}
