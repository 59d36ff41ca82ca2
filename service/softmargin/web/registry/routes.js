// The registry's addresses.

import { comparisonView } from "./comparison.js";
import { importView } from "./importing.js";
import { modelView } from "./model.js";
import { modelsView } from "./models.js";
import { trainingView } from "./training.js";
import { versionView } from "./version.js";

export const REGISTRY_ROUTES = {
  models: modelsView,
  "models/*": modelView,
  "models/*/versions/*": versionView,
  "compare/*/*/*/*": comparisonView,
  train: trainingView,
  import: importView,
};
