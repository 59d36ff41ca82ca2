// What a view keeps after the ? of its address, so that Back, a reload and a copied link find it again.

import { searchText } from "./api.js";

export const addressQuery = () => new URLSearchParams(location.hash.match(/\?.*/)?.[0]);

/** Changes these parameters and keeps the others. The view is not drawn anew. */
export function setAddressQuery(changes, { replace = false } = {}) {
  const query = addressQuery();
  const kept = Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
  const address = location.hash.split("?")[0] + searchText({ ...kept, ...changes });
  if (address !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", address);
}
