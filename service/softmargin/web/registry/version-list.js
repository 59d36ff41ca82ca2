// A model's versions. The service pages them by number, so a search or a ranking reads them all first.

import { get } from "../shared/api.js";
import { badge, card, h, records } from "../shared/dom.js";
import { costText, kernelText, moment, share } from "../shared/format.js";
import { comparisonLink, versionLink } from "../shared/links.js";
import { damageNotice, PAGE_ITEMS, pagedList, pageOfList } from "../shared/paging.js";
import { heldOut, heldOutText, tagTexts } from "./facts.js";
import { Filters, PAGE_PARAMETER } from "./filters.js";

const ORDERS = { newest: "Newest first", oldest: "Oldest first", score: "Best held-out score" };

/** Scores of different metrics cannot be ranked together, so each metric's versions stand apart. */
function byScore({ score: one }, { score: other }) {
  if (!one || !other) return Boolean(other) - Boolean(one);
  return one.metric.localeCompare(other.metric) || other.mean - one.mean;
}

const COMPARATORS = { newest: () => 0, oldest: (one, other) => one.version - other.version, score: byScore };

/** A version without its weights, which may be megabytes. */
function entryOf(whole) {
  const { solution, preprocessing, feature_names, search, ...rest } = whole;
  return { ...rest, tags: tagTexts(whole), score: heldOut(whole) };
}

async function readPage(model, query) {
  const { items, next_cursor, damaged = [] } = await get(`v1/models/${model}/versions`, query);
  return { entries: items.map(entryOf), next: next_cursor, damaged };
}

/** Newest first. */
async function readAll(model) {
  const pages = [];
  do pages.push(await readPage(model, { order: "newest", limit: 1000, cursor: pages.at(-1)?.next }));
  while (pages.at(-1).next !== null);
  return { entries: pages.flatMap((page) => page.entries), damaged: pages.flatMap((page) => page.damaged) };
}

/** Tags match as in the service's search for models. A number finds that version. */
function matches({ version, aliases, description, tags }, { q, tag: wanted }) {
  const text = [description, ...aliases, ...tags].join(" ").toLowerCase();
  const hasWord = (word) => word === String(version) || text.includes(word);
  const hasTag = (one) => tags.some((tag) => tag === one || tag === one.replace(":", "=") || tag.startsWith(`${one}=`));
  return (q ?? "").toLowerCase().split(/\s+/).every(hasWord) && wanted.every(hasTag);
}

function versionTable(entries, latest, filters) {
  if (entries.length === 0)
    return h("p", { class: "muted" }, filters.narrows ? "No version matches." : "No versions here.");
  const fit = ({ settings }) => [
    kernelText(settings.kernel),
    h("small", {}, " C: ", costText(settings.C, settings.hard_margin)),
  ];
  const notes = ({ description, tags }) =>
    (description || tags.length > 0) &&
    h("div", {}, h("span", { class: "excerpt" }, description), tags.map(filters.tagButton));
  const columns = [
    ["Version", (entry) => versionLink(entry, `Version ${entry.version}`)],
    ["Aliases", ({ aliases }) => aliases.map((alias) => badge(alias)), "wraps"],
    ["Held-out score", ({ score }) => heldOutText(score)],
    ["Correct in training", ({ summary, n_samples }) => (summary ? share(summary.n_correct, n_samples) : "–")],
    ["Kernel", (entry) => h("span", {}, fit(entry)), "wraps"],
    ["Class +1", ({ positive_label }) => positive_label, "wraps"],
    ["Status", ({ certificate }) => (certificate ? badge(certificate.status, certificate.status) : badge("imported"))],
    ["Created", ({ created_at }) => moment(created_at), "wraps"],
    ["Notes", notes, "wraps"],
    ["Compare", (entry) => entry.version !== latest.version && comparisonLink(entry, latest, "with the latest")],
  ];
  return records("Versions", columns, entries);
}

export function versionsCard(latest) {
  const filters = new Filters("number, alias or description", ORDERS, () => list.restart());
  const draw = (entries, damaged) => [damageNotice(damaged), versionTable(entries, latest, filters)];
  let all = null;

  const list = pagedList(async (cursor) => {
    const { values } = filters;
    if (!filters.narrows && values.sort !== "score") {
      const { entries, damaged, next } = await readPage(latest.model, {
        order: values.sort,
        limit: PAGE_ITEMS,
        cursor,
      });
      return { content: draw(entries, damaged), next };
    }
    all ??= readAll(latest.model).catch((failure) => {
      all = null;
      throw failure;
    });
    const { entries, damaged } = await all;
    const found = entries.filter((entry) => matches(entry, values)).sort(COMPARATORS[values.sort]);
    return pageOfList(found, cursor, PAGE_ITEMS, (page) => draw(page, damaged));
  }, PAGE_PARAMETER);

  function refresh() {
    all = null;
    return list.refresh();
  }

  const element = card("Versions", filters.element, list.element);
  element.classList.add("list");
  return { element, refresh };
}
