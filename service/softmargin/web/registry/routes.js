// The registry's addresses.

import { comparisonView } from "./comparison.js";
import { modelsView, modelView } from "./models.js";
import { versionView } from "./version.js";

export const REGISTRY_ROUTES = {
  models: modelsView,
  "models/*": modelView,
  "models/*/versions/*": versionView,
  "compare/*/*/*/*": comparisonView,
};
