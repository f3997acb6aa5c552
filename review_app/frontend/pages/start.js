// The three jobs, and where each stands. The first stage that is not done has the button.

import { h } from "../shared/dom.js";
import { explanation, link, sheet } from "../shared/elements.js";
import { jobList } from "../shared/jobs.js";

const WAYS = {
  names: ["Names and captions", "Caption your photos, with your own pets and products by name. No training."],
  pairs: ["Pairs and review", "Prepare a new kind of object, by pasting it into other photos."],
  training: ["Training and results", "Teach the captioner that object, and take the model away."],
};

export function startPage(data, ui) {
  return sheet(
    "start",
    "What did you come for?",
    `Everything is kept in the folder “${data.folder}”.`,
    h(
      "div.ways",
      null,
      Object.entries(data.ways).map(([name, way]) => wayCard(ui, WAYS[name], way)),
    ),
    jobList(data.jobs, ui),
  );
}

function wayCard(ui, [title, text], { stages, problem }) {
  const next = stages.find((stage) => !stage.done);
  const row = (stage, place) =>
    h(
      `li.${stage.done ? "done" : stage === next ? "next" : "later"}`,
      null,
      h("span.mark", { ariaLabel: stage.done ? "Done" : undefined }, stage.done ? "✓" : place + 1),
      h(
        "div.gap",
        null,
        h("strong", null, stage.done ? link(ui, stage.page, {}, stage.title) : stage.title),
        h("p.muted", null, stage.standing),
      ),
    );
  const last = stages.at(-1);
  return h(
    "section.box.way",
    null,
    h("div", null, h("h2", null, title), h("p.muted", null, text)),
    problem ? h("div", null, explanation(ui, "caution", problem)) : h("ol", null, stages.map(row)),
    next
      ? link(ui, next.page, {}, next.action, { className: "button primary" })
      : last && link(ui, last.page, {}, last.title, { className: "button" }),
  );
}
