// The bar at the top: the three jobs, the pages of the one at hand, the set and the reviewer's name.

import { h } from "./dom.js";
import { link } from "./elements.js";
import { menu, textField } from "./forms.js";

export function header(data, ui, navigation) {
  const { view, pairs } = data.address;
  const current = navigation.find((job) => view in job.pages);
  const jobLink = (job) =>
    link(ui, Object.keys(job.pages)[0], {}, [h("span.long", null, job.title), h("span.short", null, job.short)], {
      ariaLabel: job.title,
      ariaCurrent: job === current ? "true" : undefined,
    });
  const pageLink = ([name, title]) => link(ui, name, {}, title, { ariaCurrent: name === view ? "page" : undefined });
  const chooseSet = (name) => ui.send({ type: "go", to: ui.addressOf({ view, pairs: name }) });
  const onchange = (event) => ui.rename(event.target.value);
  return h(
    "header",
    null,
    h(
      "nav.main",
      { ariaLabel: "Jobs" },
      h("strong.brand", null, "psnoc"),
      link(ui, "start", {}, "Start", { ariaCurrent: view === "start" ? "page" : undefined }),
      navigation.map(jobLink),
    ),
    current && h("nav.pages", { ariaLabel: current.title }, Object.entries(current.pages).map(pageLink)),
    h(
      "div.row.identity",
      null,
      data.sets.length > 1 &&
        current?.withSet?.includes(view) &&
        h("label.row", null, "Set", menu("Set", data.sets, pairs, chooseSet)),
      data.reviews &&
        h(
          "label.row",
          null,
          "Reviewer",
          textField(ui.draft("reviewer"), "name", ui.reviewer ?? data.reviewer, { onchange, maxLength: 80 }),
        ),
    ),
  );
}
