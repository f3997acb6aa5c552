// Where the work stands, on each of the two ways through psnoc. The first stage that is not done has the button.

import { h } from "../shared/dom.js";
import { link } from "../shared/elements.js";
import { jobList } from "../shared/jobs.js";

export function startPage(data, ui) {
  const way = (title, text, stages) => {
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
        stage === next && link(ui, stage.page, {}, stage.action, { className: "button primary" }),
      );
    return h("section.box.way", null, h("h2", null, title), h("p.muted", null, text), h("ol", null, stages.map(row)));
  };
  return h(
    "div.start.sheet",
    null,
    h(
      "div",
      null,
      h("h1", null, "Teach a captioner something new"),
      h("p.muted", null, `Everything is kept in the folder “${data.folder}”.`),
    ),
    h(
      "div.halves.even",
      null,
      way("Your own pet or product", "A name from a few photos, in about a minute.", data.naming),
      way("A new kind of object", "The paper's method, on photos with captions and boxes.", data.training),
    ),
    data.jobs.length > 0 && h("section", null, h("h2", null, "Jobs"), jobList(data.jobs, ui)),
  );
}
