// The three routes of grading. None of them stores anything.

import { call, Failure } from "../shared/api.js";

/** "/questions/q1/problem/labels/2" is "q1, problem, labels, entry 3". */
const placeInWords = (pointer) =>
  pointer
    .replace(/^\/questions\/([^/]*)/, "/`$1`")
    .split("/")
    .slice(1)
    .map((step) => (/^\d+$/.test(step) ? `entry ${Number(step) + 1}` : step))
    .join(", ");

async function post(path, options) {
  try {
    return await call("POST", path, options);
  } catch (failure) {
    if (failure.code !== "invalid_request" || !failure.errors?.length || failure.headers) throw failure;
    const faults = failure.errors.map(({ pointer, detail }) => `${placeInWords(pointer)}: ${detail.replace(/\.?$/, ".")}`);
    throw new Failure({ title: "This needs a change", detail: faults.join("\n") });
  }
}

export const grade = (body) => post("v1/grade", { body });

export const printout = (request, ids, format) => post("v1/questions", { query: { format }, body: { ...request, ids } });

/** One student's {problems, right_answers}. */
export const keyFor = async (request, id) => (await printout({ ...request, include_key: true }, [id])).items[0];

/** `upload` is {file, options}. */
export function gradeClass(request, { file, options }, format, read) {
  const body = new FormData();
  for (const [name, value] of Object.entries(options)) if (value !== null) body.append(name, value);
  body.append("assignment", new Blob([JSON.stringify(request)]), "assignment.json");
  body.append("responses", file);
  return post("v1/grade/class", { query: { format }, body, read });
}
