// Generating pairs, and how many each object has.

import { h } from "../shared/dom.js";
import { bar, button, link, sheet, submit } from "../shared/elements.js";
import { choiceField, form, labelled, textField } from "../shared/forms.js";
import { term, WORDS } from "../shared/glossary.js";
import { isBusy, jobsAt, jobsElsewhere } from "../shared/jobs.js";
import { counted, number } from "../shared/text.js";

const RECIPE_NAMES = [
  ["clean", "clean: fitted and blended"],
  ["paper", "paper: plain rectangles"],
];

export function pairsPage(data, ui) {
  const draft = ui.draft("generate", data.address.pairs);
  const generate = async () => {
    const { k = "", recipe = data.recipe } = draft.values;
    const answer = await ui.submit(draft, { type: "generate", k, recipe });
    if (answer) ui.draft("generate", answer.address.pairs).set({ k }); // another recipe has led to another set
  };
  const k = Math.max(...data.objects.map((each) => each.k ?? 0));
  const isDue = data.objects.some((each) => each.k === null);
  return sheet(
    "pairs",
    "Make pairs",
    `A pair is ${WORDS.pair.toLowerCase()}`,
    jobsElsewhere(data, ui, "pairs"),
    h(
      "section.box.stack",
      null,
      form(
        "fields",
        generate,
        labelled("K", textField(draft, "k", "", { inputMode: "numeric", placeholder: k || "Automatic" }), WORDS.K),
        choiceField(draft, "recipe", "Recipe", RECIPE_NAMES, data.recipe, "Each recipe has a set of its own."),
        submit("Generate", { disabled: isBusy(data), className: isDue ? "primary" : "" }),
      ),
      topUp(data, ui),
      jobsAt(data, ui, "pairs"),
    ),
    h(
      "section.box.stack",
      null,
      h(
        "div.row.wrapping",
        null,
        h(
          "p.gap.summary",
          null,
          data.total
            ? [`${counted(data.total, "pair")}, of which ${number(data.curated)} are `, term(ui, "curated"), "."]
            : ["There are no pairs yet.", data.are_optional && " Added kinds can also be learnt without any."],
        ),
        data.total > 0 && link(ui, "inspect", {}, "Review them", { className: `button ${isDue ? "" : "primary"}` }),
        (data.total > 0 || data.are_optional) && link(ui, "train", {}, "Train →", { className: "button" }),
      ),
      data.objects.map(objectRow),
    ),
  );
}

function objectRow({ name, curated, k }) {
  return h(
    "div.row.object",
    { key: name },
    h("span.clipped", null, name),
    bar([["done", curated]], Math.max(k, curated)),
    h("span.muted", null, k === null ? "not made" : `${number(curated)} of ${number(k)}`),
  );
}

// The button that replaces flagged pairs, and why it cannot where the last try fell short.
export function topUp(data, ui) {
  const { missing, hopeless } = data.top_up;
  const start = () => ui.send({ type: "top-up", view: "pairs" });
  const label = `Top up: replace ${counted(missing, "flagged pair")}`;
  return [
    missing > 0 && h("div", null, button(label, null, start, { kind: "primary", disabled: isBusy(data) })),
    Object.entries(hopeless).map(([name, shortfall]) =>
      h("p.caution.hopeless", null, `Another top-up cannot help ${name}, which is ${shortfall}`),
    ),
  ];
}
