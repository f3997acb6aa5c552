// The bar at the top: the pages, the set and the reviewer's name.

import { h } from "./dom.js";
import { link } from "./elements.js";
import { menu, textField } from "./forms.js";

const WORKING = { start: "Start", teach: "Teach", try: "Try", train: "Make and train" };
const REVIEWING = { inspect: "Inspect", gallery: "Gallery", groups: "Groups", audit: "Audit", overview: "Overview" };

export function header(data, ui) {
  const { view, pairs } = data.address;
  const entry = ([name, title]) => link(ui, name, {}, title, { ariaCurrent: name === view ? "page" : undefined });
  const chooseSet = (name) => ui.send({ type: "go", to: { view, pairs: name } });
  const onchange = (event) => ui.rename(event.target.value);
  return h(
    "header",
    null,
    h("strong.brand", null, "psnoc"),
    h(
      "nav",
      null,
      Object.entries(WORKING).map(entry),
      h("span.divider"),
      Object.entries({ ...REVIEWING, results: "Results" }).map(entry),
    ),
    h(
      "div.row.identity",
      null,
      data.sets.length > 1 &&
        (view in REVIEWING || view === "train") &&
        h("label.row", null, "Set", menu("Set", data.sets, pairs, chooseSet)),
      view in REVIEWING &&
        h("label.row", null, "Reviewer", textField(ui, "reviewer", data.reviewer, { onchange, maxLength: 80 })),
    ),
  );
}
