// The worker's jobs on the pages for names and captions. Many small ones come and go, and nothing may jump when they do.

import { h } from "../shared/dom.js";
import { bar, button } from "../shared/elements.js";
import { jobList } from "../shared/jobs.js";
import { counted, duration, number } from "../shared/text.js";

export const running = (data, ...names) =>
  data.jobs.filter((job) => job.state === "running" && (!names.length || names.includes(job.name)));

// One line for whichever of them is at work, or else `idle`.
export function activity(jobs, ui, idle) {
  if (!jobs.length) return h("div.activity", null, idle);
  const answers = jobs.filter((each) => each.name === "answer");
  const job = jobs.find((each) => each.task) ?? answers.at(-1) ?? jobs.at(-1);
  const { task } = job;
  const left = task?.seconds_left ? `, about ${duration(task.seconds_left)} left` : "";
  const progress = task ? `${task.name}: ${number(task.done)} of ${number(task.total)}${left}` : `${job.title}…`;
  return h(
    "div.activity.running",
    null,
    task?.done ? bar([["done", task.done]], task.total) : h("div.bar.waiting"),
    h(
      "span.muted.clipped",
      null,
      job.name === "answer" ? `Learning from ${counted(answers.length, "answer")}…` : progress,
    ),
    button("Cancel", null, () => ui.sendInTurn({ type: "job", action: "cancel", job: job.id }), { kind: "small" }),
  );
}

// The cards of those that stopped short, or that ended with a warning.
export const troubles = (jobs, ui) =>
  jobList(
    jobs.filter((job) => job.state !== "running" && (job.state !== "done" || job.warnings.length > 0)),
    ui,
  );
