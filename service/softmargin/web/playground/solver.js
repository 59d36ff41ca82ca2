// Keeps one fit in flight, and sends the newest problem after it. A request is never aborted, because the service
// answers a hang-up by killing the warm worker that the next fit needs.

import { call } from "../shared/api.js";
import { hasBothClasses, requestOf } from "./problem.js";

const TIME_LIMIT_SECONDS = 10; // Every later edit waits for the fit in flight.
const LEAST_INTERVAL_MS = 40;
const BUSY_INTERVAL_MS = 1000;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function solve(problem) {
  if (!hasBothClasses(problem)) return {};
  const body = { ...requestOf(problem), time_limit: TIME_LIMIT_SECONDS };
  return call("POST", "v1/solve", { body }).then((fit) => ({ fit }), (failure) => ({ failure }));
}

/**
 * Gives a function that takes {problem, …}. Its fields come back with `fit`, `failure` or neither: to `onAnswer` if
 * nothing newer has been asked, and else to `onStale`.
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
