// Suspect donors, hosts and words, and the rules that stand.

import { h } from "../shared/dom.js";
import { button, picture, statusBadge } from "../shared/elements.js";
import { term, WORDS } from "../shared/glossary.js";
import { capitalised, counted, moment, number } from "../shared/text.js";

export function groupsPage(data, ui) {
  const suspect = (group) =>
    h(
      "button.suspect",
      { onclick: () => ui.send({ type: "open-group", kind: group.kind, key: group.key }) },
      h(
        "div.strip",
        null,
        group.examples.map((card) => picture(ui, card.picture, card.caption, "plain.still")),
      ),
      h(
        "div.about",
        null,
        h("strong", null, capitalised(group.label)),
        h("span.muted", null, counted(group.count, "pair")),
        group.already_flagged > 0 && h("span.muted", null, `${number(group.already_flagged)} more flagged`),
      ),
    );
  const column = ([kind, groups]) =>
    h(
      "section",
      null,
      h("h2", null, `${capitalised(kind)}s`),
      h("p.muted.meaning", null, WORDS[kind] ?? "A word that goes with flags, or that the noise score blames."),
      groups.length ? groups.map(suspect) : h("p.muted", null, `No ${kind} is suspect so far.`),
    );
  const flagged = (group) =>
    h(
      "div.row.wrapping.flagged-group",
      { dataset: { id: group.action } },
      h("strong", null, capitalised(group.label)),
      statusBadge("flagged", group.reason),
      h("span.muted.gap", null, `${counted(group.count, "pair")}, by ${group.reviewer}, ${moment(group.time)}`),
      group.reviewer === (ui.reviewer ?? data.reviewer) &&
        button("Undo", null, () => ui.send({ type: "undo", action: group.action }), { kind: "small" }),
    );
  return h(
    "div.groups",
    null,
    h(
      "div.row.wrapping",
      null,
      h("h1", null, "Suspect groups"),
      h("span.muted.gap", null, "Ranked by noise scores and verdicts so far. Open one to see it before you flag it."),
      button("Undo", "u", () => ui.send({ type: "undo" })),
    ),
    h("div.columns", null, Object.entries(data.suspects).map(column)),
    data.flagged.length > 0 &&
      h("section.box", null, h("h2", null, term(ui, "rule", "Rules"), " that stand"), data.flagged.map(flagged)),
  );
}
