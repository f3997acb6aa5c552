// Photos down the side, evaluated steps across the top.

import { h } from "../shared/dom.js";
import { button, explanation, pager, picture } from "../shared/elements.js";
import { filter, labelled, menu, refine } from "../shared/forms.js";
import { counted, number } from "../shared/text.js";
import { downloadButton } from "./train.js";

export function resultsPage(data, ui) {
  const truth = data.has_references ? "References" : "It shows";
  const badge = (outcome, text) => h(`span.badge.${outcome.split(" ")[0]}`, null, text);
  const heading = (step, place) =>
    h(
      "th",
      null,
      h("div", null, data.titles[step]),
      ["hit", "miss", "false mention"].map((outcome) =>
        badge(outcome, `${number(data.tallies[place][outcome] ?? 0)} ${outcome}`),
      ),
      data.stale[step] && explanation(ui, "caution", data.stale[step]),
    );
  const prediction = ({ caption, outcomes }, place) =>
    h(
      "td",
      { dataset: { heading: data.titles[data.steps[place]] } },
      caption === null ? h("p.muted", null, "No caption was saved.") : h("p", null, caption),
      Object.entries(outcomes).map(([object, outcome]) => badge(outcome, `${object}: ${outcome}`)),
    );
  const row = (result) =>
    h(
      "tr",
      { key: result.photo_id },
      h("td", { title: `Photo ${result.photo_id}` }, picture(ui, result.picture, `Photo ${result.photo_id}`)),
      result.predictions.map(prediction),
      h(
        "td.muted",
        { title: result.references.join("\n"), dataset: { heading: truth } },
        result.references.length
          ? result.references.slice(0, 2).map((text) => h("p", null, text))
          : h("p", null, result.shows.length ? `${result.shows.join(", ")} (a kept photo)` : "None of the kinds"),
      ),
    );
  const stepButton = (step) => {
    const on = data.steps.includes(step);
    const steps = data.choices.steps.filter((each) => data.steps.includes(each) !== (each === step));
    const disabled = !steps.length || steps.length > data.most_steps;
    return button(data.titles[step], null, () => refine(data, ui, { steps: steps.join() }), {
      ariaPressed: `${on}`,
      disabled,
    });
  };
  return h(
    "div.results",
    null,
    h(
      "div.filters",
      null,
      h(
        "div.field.wide",
        null,
        h("span", null, "Runs and steps"),
        h("div.row.wrapping", null, data.choices.steps.map(stepButton)),
      ),
      filter(data, ui, "Object", "object", data.choices.object),
      filter(data, ui, "Outcome of the last step", "outcome", data.choices.outcome),
      data.choices.split.length > 1 &&
        labelled(
          "Split",
          menu("Split", data.choices.split, data.split, (split) => refine(data, ui, { split, steps: "" })),
        ),
    ),
    h(
      "div.row.toolbar",
      null,
      h("strong", null, counted(data.matching, "photo")),
      h(
        "span.muted.gap",
        null,
        data.matching
          ? "A hit names a novel object that is there, a miss leaves it out, and a false mention makes it up."
          : "Loosen the filters.",
      ),
      downloadButton(data, ui),
      pager(data, ui),
    ),
    h("table", null, h("tr", null, h("th"), data.steps.map(heading), h("th", null, truth)), data.rows.map(row)),
  );
}
