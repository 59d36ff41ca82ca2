// Keeps one fit in flight, and sends the newest problem after it. A request is never aborted, because the service
// answers a hang-up by killing the warm worker that the next fit needs.

import { call } from "../shared/api.js";
import { hasBothClasses, queriesOf, requestOf } from "./problem.js";

const TIME_LIMIT_SECONDS = 10; // Every later edit waits for the fit in flight.
const LEAST_INTERVAL_MS = 40;
const BUSY_INTERVAL_MS = 1000;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function solve(problem) {
  if (!hasBothClasses(problem)) return {};
  const body = { ...requestOf(problem), time_limit: TIME_LIMIT_SECONDS };
  try {
    return { fit: await call("POST", "v1/solve", { body }), queries: await scoreQueries(body, queriesOf(problem)) };
  } catch (failure) {
    return { failure };
  }
}

/** A row of weight 0 is scored and not trained on. It would count in the summary, so this is a call of its own. */
async function scoreQueries(training, queries) {
  if (queries.length === 0) return [];
  const count = training.points.length;
  const body = {
    ...training,
    points: [...training.points, ...queries],
    labels: [...training.labels, ...queries.map(() => 1)],
    sample_weights: [...training.points.map(() => 1), ...queries.map(() => 0)],
  };
  const { scores, predictions, ties, distances } = (await call("POST", "v1/solve", { body })).samples;
  const at = (row) => ({ score: scores[row], prediction: predictions[row], tie: ties[row], distance: distances[row] });
  return queries.map((_, index) => at(count + index));
}

/**
 * Gives a function that takes {problem, …}. Its fields come back with `fit` and `queries`, `failure` or neither: to
 * `onAnswer` if nothing newer has been asked, and else to `onStale`.
 */
export function newestOnly({ onAnswer, onStale }) {
  let wanted = null;
  let running = false;
  return async (question) => {
    wanted = question;
    if (running) return;
    running = true;
    try {
      for (let answered = null; answered !== wanted; ) {
        const [asked, interval] = [wanted, pause(LEAST_INTERVAL_MS)];
        const outcome = await solve(asked.problem);
        (asked === wanted ? onAnswer : onStale)({ ...asked, ...outcome });
        if (outcome.failure?.code === "busy") await pause(BUSY_INTERVAL_MS * (1 + Math.random()));
        else answered = asked;
        await interval;
      }
    } finally {
      running = false;
    }
  };
}
