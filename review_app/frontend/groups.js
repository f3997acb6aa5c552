// Suspect donors, hosts and words, and the group flags that stand.

function groupsView(data, ui) {
  const suspect = (group) =>
    h(
      "button.suspect",
      { onclick: () => ui.send({ type: "open-group", kind: group.kind, key: group.key }) },
      h("div.strip", null, group.examples.map((card) => picture(card.picture, card.caption, "plain"))),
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
      groups.length ? groups.map(suspect) : h("p.muted", null, `No suspect ${kind} has two or more unreviewed pairs.`),
    );
  const flagged = (group) =>
    h(
      "div.row.flagged-group",
      null,
      h("strong", null, capitalised(group.label)),
      statusBadge("flagged", group.reason),
      h("span.muted.gap", null, `${counted(group.count, "pair")}, by ${group.reviewer}, ${moment(group.time)}`),
      button("Undo", null, () => ui.send({ type: "undo", action: group.action }), { kind: "small" }),
    );
  return h(
    "div.groups",
    null,
    h(
      "div.row",
      null,
      h("h1", null, "Suspect groups"),
      h("span.muted.gap", null, "Ranked by noise scores and verdicts so far. Open one to see it before you flag it."),
      button("Undo", "u", () => ui.send({ type: "undo" })),
    ),
    h("div.columns", null, Object.entries(data.suspects).map(column)),
    data.flagged.length > 0 && h("section.box", null, h("h2", null, "Flagged as a group"), data.flagged.map(flagged)),
  );
}
