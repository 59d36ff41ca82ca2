// Shows the view that the address names.

import { comparisonView } from "./comparison.js";
import { byId, fill, h } from "./dom.js";
import { jobsView } from "./jobs.js";
import { askForKey } from "./key.js";
import { NAME } from "./links.js";
import { modelsView, modelView } from "./models.js";
import { showOutcome } from "./notices.js";
import { openPlayground } from "./playground.js";
import { versionView } from "./version.js";

const ROUTES = [
  ["models", "Models", modelsView],
  ["models/*", "Models", modelView],
  ["models/*/versions/*", "Models", versionView],
  ["compare/*/*/*/*", "Models", comparisonView],
  ["jobs", "Jobs", jobsView],
];

async function missingView() {
  return [h("h1", {}, "No such view"), h("p", {}, h("a", { href: "#/playground" }, "Go to the playground"))];
}

function resolve(hash) {
  for (const [path, section, view] of ROUTES) {
    const match = hash.match(`^#/${path.replaceAll("*", `(${NAME})`)}$`);
    if (match) return { section, view: () => view(...match.slice(1)) };
  }
  const [playground, query] = hash.match(/^(?:#\/?|#\/playground(?:\?(.*))?)?$/) ?? [];
  return playground === undefined ? { section: "Not found", view: missingView } : { section: "Playground", query };
}

function show() {
  const { section, view, query } = resolve(location.hash);
  document.title = `${section} · Softmargin`;
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.textContent === section ? "page" : null;
  }
  byId("playground").hidden = Boolean(view);
  byId("registry").hidden = !view;
  // Each view has an element of its own, so that one that is slow to load cannot cover the next.
  const place = h("div", { class: "view" });
  fill(byId("registry"), place);
  if (view) showOutcome(place, view);
  else openPlayground(query);
}

addEventListener("hashchange", () => {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  show();
  scrollTo(0, 0);
  if (!document.querySelector("dialog[open]")) document.querySelector("main:not([hidden])").focus({ preventScroll: true });
});
byId("key").onclick = () => askForKey(show);
show();
