// A problem as a link and as a curl command. Neither holds the key.

import { Failure } from "../shared/api.js";
import { EMPTY, isPoint, MOST_POINTS, requestOf, SETTINGS } from "./problem.js";

const LONGEST_NAME = 256;

const pageAddress = () => location.origin + location.pathname;

/** The problem as a query string. */
export function encode(problem) {
  const fields = { points: problem.points.join(";"), labels: problem.labels };
  for (const name in SETTINGS) fields[name] = problem[name];
  // A plus sign, as in 1e+21, would be read back as a space.
  const plain = Object.entries(fields).map(([name, value]) => `${name}=${value}`.replaceAll("+", ""));
  const names = (problem.feature_names ?? []).map((name) => new URLSearchParams({ feature_names: name }));
  return [...plain, ...names].join("&");
}

function parse(text) {
  if (text === "true" || text === "false") return text === "true";
  return /^[-.\d]/.test(text) ? Number(text) : text;
}

function insist(holds, fault) {
  if (!holds) throw new Failure({ title: "This link cannot be opened", detail: `${fault}. Ask for the whole link.` });
}

/** Anyone can write a link, so only known fields are read, and each is checked. */
export function decode(query) {
  const fields = new URLSearchParams(query);
  const list = (name, separator) => (fields.get(name) ? fields.get(name).split(separator, MOST_POINTS + 1) : []);
  const points = list("points", ";").map((point) => point.split(",", 3).map(parse));
  const labels = list("labels", ",").map(parse);
  const names = fields.getAll("feature_names");
  insist(points.length <= MOST_POINTS, `It has more than ${MOST_POINTS} points`);
  insist(points.every(isPoint), "Each point must be two numbers");
  insist(labels.length === points.length, "It must have one label for each point");
  insist(labels.every((label) => label === 1 || label === -1), "Each label must be 1 or -1");
  insist([0, 2].includes(names.length), "It must name both features or neither");
  insist(names.every((name) => [...name].length <= LONGEST_NAME), "A feature's name is too long");
  const problem = { ...EMPTY, points, labels, feature_names: names.length ? names : null };
  for (const [name, [allows, wanted]] of Object.entries(SETTINGS)) {
    if (fields.has(name)) problem[name] = parse(fields.get(name));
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
