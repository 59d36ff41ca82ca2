// Training jobs, newest first, kept up to date while they are in view.

import { call, get } from "../shared/api.js";
import { badge, button, field, h, records } from "../shared/dom.js";
import { moment } from "../shared/format.js";
import { versionLink } from "../shared/links.js";
import { showOutcome } from "../shared/notices.js";
import { PAGE_ITEMS, pagedList } from "../shared/paging.js";

const STATUSES = ["running", "queued", "succeeded", "failed", "cancelled"];
const ACTIVE_POLL_MS = 1000;
const IDLE_POLL_MS = 4000;
const NO_JOBS = "No jobs here. A training request with the header Prefer: respond-async starts one.";

const isUnfinished = (job) => job.finished_at === null;

function jobTable(jobs, cancel) {
  if (jobs.length === 0) return h("p", { class: "muted" }, NO_JOBS);
  function outcome(job) {
    if (isUnfinished(job)) return button("Cancel", () => cancel(job));
    return job.result ? versionLink(job.result, `Version ${job.result.version}`) : job.error?.detail;
  }
  const columns = [
    ["Model", ({ model }) => model],
    ["Status", ({ status }) => badge(status, status)],
    ["Progress", () => h("span", {}, h("progress", { "aria-label": "Progress" }), h("span"))],
    ["Outcome", outcome, "prose"],
    ["Created", ({ created_at }) => moment(created_at)],
    ["Job", ({ id }) => h("code", {}, id)],
  ];
  return records("Jobs", columns, jobs);
}

function jobList(status) {
  const outcome = h("div");
  let [shown, content, timer] = [null, null, null];

  function cancel({ id }) {
    showOutcome(outcome, async () => {
      await call("POST", `v1/jobs/${id}/cancel`).finally(list.refresh);
    });
  }

  function pollIn(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (list.element.isConnected && document.hidden) pollIn(milliseconds);
      else if (list.element.isConnected) list.refresh();
    }, milliseconds);
  }

  const list = pagedList(async (cursor) => {
    const { items, next_cursor } = await get("v1/jobs", { limit: PAGE_ITEMS, cursor, status });
    // The table is kept while only progress changes, so that its buttons keep their focus and their clicks.
    const states = items.map((job) => job.id + job.status).join();
    if (states !== shown) [shown, content] = [states, jobTable(items, cancel)];
    content.querySelectorAll("progress").forEach((bar, index) => {
      bar.value = items[index].progress;
      bar.nextSibling.textContent = ` ${Math.floor(100 * bar.value)}%`;
    });
    pollIn(items.some(isUnfinished) ? ACTIVE_POLL_MS : IDLE_POLL_MS);
    return { content, next: next_cursor };
  });
  return h("div", { class: "stack" }, outcome, list.element);
}

export async function jobsView() {
  const options = [h("option", { value: "" }, "all"), STATUSES.map((status) => h("option", {}, status))];
  const filter = h("select", { onchange: () => section.lastChild.replaceWith(jobList(filter.value || null)) }, options);
  const section = h("section", { class: "card" }, h("div", { class: "inline" }, field("Status", filter)), jobList(null));
  return [h("h1", {}, "Jobs"), section];
}
