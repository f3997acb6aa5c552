// The dialog that shows a group's size and some of its pairs before it is flagged.

function groupDialog(data, ui) {
  const group = data.dialog;
  const flag = (reason) => ui.judge({ type: "flag-group", kind: group.kind, key: group.key, reason });
  const notes = [
    group.accepted > 0 && `This overrules ${counted(group.accepted, "accepted pair")}.`,
    group.already_flagged > 0 && `Already flagged: ${number(group.already_flagged)} more.`,
    group.set_aside > 0 && `It also reaches ${counted(group.set_aside, "pair")} set aside by a smaller K.`,
    group.kind !== "word" && `Later generation will avoid this ${group.kind}.`,
    "One undo takes it all back.",
  ];
  const example = (card) =>
    h("div.card", null, picture(card.picture, card.caption, "plain"), h("p", { title: card.caption }, card.caption));
  const backdrop = h(
    "div.backdrop",
    { onclick: (event) => event.target === backdrop && backdrop.remove() },
    h(
      "div.dialog",
      { role: "dialog" },
      h("h1", null, group.count ? `Flag ${counted(group.count, "pair")} with ${group.label}?` : `No pair with ${group.label} is left`),
      group.count > 0 && h("p.muted", null, notes.filter(Boolean).join(" ")),
      h("div.grid", null, group.examples.map(example)),
      h(
        "div.row",
        null,
        h("span.muted", null, "Flag all as"),
        flagButtons(data, flag, { disabled: !group.count }),
        h("span.gap"),
        button("Cancel", "Escape", () => backdrop.remove()),
      ),
    ),
  );
  return backdrop;
}
