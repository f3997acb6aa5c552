// Dialogs. The browser's own element takes the focus, keeps it, and gives it back.

import { h } from "./dom.js";
import { button, flagButtons, picture, submit } from "./elements.js";
import { form, labelled } from "./forms.js";
import { counted } from "./text.js";

export function dialogOf(data, ui, ofPages, notices) {
  const kinds = {
    group: groupDialog,
    zoom: zoomDialog,
    folder: folderDialog,
    objection: objectionDialog,
    words: wordsDialog,
    ask: askDialog,
    ...ofPages,
  };
  const oncancel = (event) => {
    event.preventDefault();
    close(ui);
  };
  const onclick = (event) => {
    if (event.target === event.currentTarget) close(ui);
  };
  const [title, ...content] = kinds[ui.dialog.kind](ui.dialog, ui, data);
  return h(
    `dialog.dialog.for-${ui.dialog.kind}`,
    { oncancel, onclick, ariaLabel: title, dataset: { id: ui.dialog.kind } },
    h("div.stack", null, h("h1", null, title), content),
    notices,
  );
}

// Whoever lets another's work stand gives up their own edit, which would otherwise go along with the next event.
function close(ui) {
  if (ui.dialog.kind === "objection") ui.edit.clear();
  ui.open(null);
}

// Unless a field has it, the focus starts here, so that Enter and Space do no harm.
export const closer = (ui, label = "Cancel", autofocus = true) =>
  button(label, "Escape", () => close(ui), { autofocus });
export const buttonRow = (...buttons) => h("div.row.wrapping.ends", null, buttons);

function groupDialog({ group, seen }, ui, data) {
  if (group.is_rule) return [`The rule on ${group.label} stands already`, buttonRow(closer(ui, "Close"))];
  const flag = (reason) => ui.judge({ type: "flag-group", kind: group.kind, key: group.key, reason, seen });
  const notes = [
    group.accepted > 0 && `This overrules ${counted(group.accepted, "accepted pair")}.`,
    group.already_flagged > 0 && `Flagged already: ${counted(group.already_flagged, "pair")}.`,
    group.set_aside > 0 && `It also reaches ${counted(group.set_aside, "pair")} set aside by a smaller K.`,
    `No more pairs with this ${group.kind} will be made. One undo takes it all back.`,
  ];
  const example = (card) =>
    h(
      "div.card",
      null,
      picture(ui, card.picture, card.caption, "plain"),
      h("p", { title: card.caption }, card.caption),
    );
  return [
    group.count ? `Flag ${counted(group.count, "pair")} with ${group.label}?` : `Make a rule against ${group.label}?`,
    h("p.muted", null, notes.filter(Boolean).join(" ")),
    h(
      "div.row.wrapping",
      null,
      h("span.muted", null, "Flag all as"),
      flagButtons(data, flag),
      h("span.gap"),
      closer(ui),
    ),
    h("div.grid", null, group.examples.map(example)),
  ];
}

function zoomDialog(dialog, ui) {
  const toggle = () => ui.open({ ...dialog, closer: !dialog.closer });
  return [
    dialog.title,
    h(
      `div.zoomed.${dialog.closer ? "closer" : ""}`,
      { tabIndex: 0 },
      h("img", { src: dialog.url, alt: dialog.title, onclick: toggle }),
    ),
    buttonRow(button(dialog.closer ? "Fit" : "Closer", "z", toggle), closer(ui, "Close")),
  ];
}

function folderDialog(dialog, ui) {
  const enter = (label, path) => button(label, null, () => ui.send({ type: "browse", path }), { kind: "folder" });
  const choose = () => {
    ui.open(null);
    ui.onFolder(dialog.path);
  };
  return [
    "Choose a folder",
    h("code", null, dialog.path),
    h(
      "div.folders",
      null,
      enter("↑ Up", dialog.parent),
      dialog.folders.map(([name, path]) => enter(name, path)),
    ),
    buttonRow(closer(ui), button("Use this folder", null, choose, { kind: "primary" })),
  ];
}

function objectionDialog({ text, event, spent, seen }, ui) {
  const overrule = () => ui.send({ ...event, seen, confirmed: true }, spent);
  return [
    "Nothing is saved yet",
    h("p", null, text),
    buttonRow(closer(ui, "Leave it as it is"), button("Save mine over it", null, overrule, { kind: "primary" })),
  ];
}

function wordsDialog({ title, meanings }, ui) {
  const entry = ([word, text]) => h("p", null, word && h("strong", null, `${word}. `), text);
  return [title, h("div.stack.tight.meanings", null, meanings.map(entry)), buttonRow(closer(ui, "Close"))];
}

// A question before `event` is sent. With `field`, the typed answer goes along as `new`.
function askDialog({ title, text, field, value, action, event }, ui) {
  const send = () => ui.send({ ...event, new: value });
  const oninput = ({ target }) => ui.open({ ...ui.dialog, value: target.value });
  return [
    title,
    form(
      "stack",
      send,
      text && h("p", null, text),
      field && labelled(field, h("input", { type: "text", value, oninput, autofocus: true, required: true })),
      buttonRow(closer(ui, "Cancel", !field), submit(action)),
    ),
  ];
}
