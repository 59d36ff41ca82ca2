// The registry's addresses. A view's modules are fetched when it is opened, so that the playground need not wait for them.

import { Failure } from "../shared/api.js";

function notLoaded() {
  throw new Failure({ title: "This view could not be loaded", detail: "Check that you are online, and reload the page." });
}

function viewIn(file, name) {
  return async (...names) => (await import(file).catch(notLoaded))[name](...names);
}

export const REGISTRY_ROUTES = {
  models: viewIn("./models.js", "modelsView"),
  "models/*": viewIn("./model.js", "modelView"),
  "models/*/versions/*": viewIn("./version.js", "versionView"),
  "compare/*/*/*/*": viewIn("./comparison.js", "comparisonView"),
  train: viewIn("./training.js", "trainingView"),
  import: viewIn("./importing.js", "importView"),
};
