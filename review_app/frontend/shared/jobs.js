// Jobs, with their progress, and what can be done about each.

import { h } from "./dom.js";
import { bar, button } from "./elements.js";
import { duration, moment, number } from "./text.js";

const JOB_STATES = { running: "Running", done: "Done", failed: "Failed", cancelled: "Cancelled", died: "Died" };

export const isBusy = (data) => (data.jobs ?? []).some((job) => job.state === "running");

export function jobList(data, ui) {
  return h(
    "div.jobs",
    null,
    data.jobs.map((job) => jobRow(job, ui)),
  );
}

function jobRow(job, ui) {
  const { task, state } = job;
  const act = (label, action) =>
    button(label, null, () => ui.send({ type: "job", action, job: job.id, keepsFields: true }), { kind: "small" });
  const left = task?.seconds_left ? `, about ${duration(task.seconds_left)} left` : "";
  const progress = task
    ? `${task.name}: ${number(task.done)} of ${number(task.total)}${left}`
    : job.note || "Getting ready…";
  const stopped = state !== "running" && state !== "done";
  return h(
    `div.box.job.${state}`,
    { dataset: { id: job.id } },
    h(
      "div.row",
      null,
      h(`span.badge.${state}`, null, JOB_STATES[state]),
      h("strong.gap.clipped", null, job.title),
      job.machine && h("small.muted.clipped", null, `on ${job.machine}`),
      state !== "running" &&
        h("small.muted", { title: moment(1000 * job.started) }, duration(job.updated - job.started)),
      state === "running" ? act("Cancel", "cancel") : [stopped && act("Resume", "resume"), act("Dismiss", "dismiss")],
    ),
    h(
      "div.stack.tight",
      null,
      state === "running" && [
        task?.total ? bar([["done", task.done]], task.total) : h("div.bar.waiting"),
        h("small.muted", null, progress, job.then.length ? ` · Then: ${job.then.join(", ")}` : ""),
      ],
      state === "died" && h("p", null, "Its process is gone. Resume goes on from what it had saved."),
      job.error && h("p.problem", null, job.error),
      job.warnings.slice(-3).map((text) => h("p.caution", null, text)),
    ),
    h(
      "details",
      null,
      h("summary", null, job.command ? "Command and output" : "Output"),
      h("pre", null, job.command && `$ ${job.command}\n`, job.log),
    ),
  );
}
