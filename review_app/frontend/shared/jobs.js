// Jobs, with their progress, and what can be done about each. A job is shown at the place where it was started.

import { h } from "./dom.js";
import { bar, button, explanation } from "./elements.js";
import { counted, duration, moment, number } from "./text.js";

const JOB_STATES = { running: "Running", done: "Done", failed: "Failed", cancelled: "Cancelled", died: "Died" };
const WARNINGS_UNFOLDED = 4;

export const isBusy = (data) => (data.jobs ?? []).some((job) => job.state === "running");

export const jobList = (jobs, ui) =>
  jobs.length > 0 &&
  h(
    "div.jobs",
    null,
    jobs.map((job) => jobCard(job, ui)),
  );

export const jobsAt = (data, ui, ...places) =>
  jobList(
    data.jobs.filter((job) => places.includes(job.place)),
    ui,
  );

// The running jobs of other pages, for which this section's buttons wait.
export const jobsElsewhere = (data, ui, section) =>
  jobList(
    data.jobs.filter((job) => job.place.split("/")[0] !== section),
    ui,
  );

function jobCard(job, ui) {
  const { task, state } = job;
  const act = (label, action) =>
    button(label, null, () => ui.sendInTurn({ type: "job", action, job: job.id }), { kind: "small" });
  const left = task?.seconds_left ? `, about ${duration(task.seconds_left)} left` : "";
  const progress = task
    ? `${task.name}: ${number(task.done)} of ${number(task.total)}${left}`
    : (job.notes.at(-1)?.text ?? "Getting ready…");
  const stopped = state !== "running" && state !== "done";
  return h(
    `div.box.job.${state}`,
    { dataset: { id: job.chain } },
    h(
      "div.row",
      null,
      h(`span.badge.${state}`, null, JOB_STATES[state]),
      h("strong.gap.clipped", null, job.title),
      job.machine && h("small.muted.clipped", null, `on ${job.machine}`),
      state !== "running" &&
        h("small.muted", { title: moment(1000 * job.started) }, duration(job.updated - job.started)),
      state === "running" && act("Cancel", "cancel"),
      stopped && act(state === "failed" ? "Try again" : "Resume", "resume"),
      state !== "running" && act("Dismiss", "dismiss"),
    ),
    state === "running" && [
      task?.total ? bar([["done", task.done]], task.total) : h("div.bar.waiting"),
      h("small.muted", null, progress, job.then.length ? ` · Then: ${job.then.join(", ")}` : ""),
    ],
    state === "died" && h("p", null, "Its process is gone. Resume goes on from what it had saved."),
    job.error && explanation(ui, "problem", job.error),
    warnings(job, ui),
    h(
      "details.output",
      null,
      h("summary", null, job.command ? "Command and output" : "Output"),
      h("pre", null, job.command && `$ ${job.command}\n`, job.log),
    ),
  );
}

function warnings(job, ui) {
  const all = job.warnings.map((warning) => explanation(ui, "caution", warning));
  const more = all.length + job.warnings_left_out - WARNINGS_UNFOLDED;
  return [
    all.slice(0, WARNINGS_UNFOLDED),
    more > 0 &&
      h(
        "details",
        null,
        h("summary", null, counted(more, "more warning")),
        h(
          "div.stack.tight",
          null,
          all.slice(WARNINGS_UNFOLDED),
          job.warnings_left_out > 0 && h("small.muted", null, `${number(job.warnings_left_out)} are not listed.`),
        ),
      ),
  ];
}
