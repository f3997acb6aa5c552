// Dialogs. The browser's own element takes the focus, keeps it, and gives it back.

import { h } from "./dom.js";
import { button, flagButtons, picture, submit } from "./elements.js";
import { form, labelled, textField } from "./forms.js";
import { counted } from "./text.js";

const EDGES = ["Left", "Top", "Right", "Bottom"];

export function dialogOf(data, ui) {
  const kinds = {
    group: groupDialog,
    zoom: zoomDialog,
    folder: folderDialog,
    crop: cropDialog,
    objection: objectionDialog,
    words: wordsDialog,
    ask: askDialog,
  };
  const oncancel = (event) => {
    event.preventDefault();
    ui.open(null);
  };
  const onclick = (event) => {
    if (event.target === event.currentTarget) ui.open(null);
  };
  const [title, ...content] = kinds[ui.dialog.kind](ui.dialog, ui, data);
  return h(
    `dialog.dialog.for-${ui.dialog.kind}`,
    { oncancel, onclick, ariaLabel: title, dataset: { id: ui.dialog.kind } },
    h("div.stack", null, h("h1", null, title), content),
  );
}

// Unless a field has it, the focus starts here, so that Enter and Space do no harm.
const closer = (ui, label = "Cancel", autofocus = true) => button(label, "Escape", () => ui.open(null), { autofocus });
const buttonRow = (...buttons) => h("div.row.wrapping.ends", null, buttons);

function groupDialog({ group }, ui, data) {
  if (group.is_rule) return [`The rule on ${group.label} stands already`, buttonRow(closer(ui, "Close"))];
  const flag = (reason) => ui.judge({ type: "flag-group", kind: group.kind, key: group.key, reason });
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
      h("img", { src: dialog.picture.url, alt: dialog.title, onclick: toggle }),
    ),
    buttonRow(button(dialog.closer ? "Fit" : "Closer", "z", toggle), closer(ui, "Close")),
  ];
}

function folderDialog(dialog, ui) {
  const enter = (label, path) => button(label, null, () => ui.send({ type: "browse", path }), { kind: "folder" });
  const choose = () => {
    ui.open(null);
    ui.local.onFolder(dialog.path);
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

// A path can be typed, or found by clicking.
export function folderField(ui, label, fallback, onFolder, help) {
  const browse = () => {
    ui.update({ onFolder });
    ui.send({ type: "browse", path: ui.local.folder || fallback || "." });
  };
  return h(
    "div.row.folder-field",
    null,
    labelled(label, textField(ui, "folder", fallback, { required: true }), help),
    button("Browse…", null, browse),
  );
}

function cropDialog(dialog, ui) {
  const [left, top, right, bottom] = dialog.corners;
  const pointOf = (event) => {
    const area = event.currentTarget.getBoundingClientRect();
    const within = (share) => Math.min(1, Math.max(0, share));
    return [within((event.clientX - area.left) / area.width), within((event.clientY - area.top) / area.height)];
  };
  const onpointerdown = (event) => {
    event.currentTarget.setPointerCapture(event.pointerId);
    ui.open({ ...dialog, from: pointOf(event) });
  };
  const onpointermove = (event) => {
    if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
    const [[x, y], [fromX, fromY]] = [pointOf(event), dialog.from];
    ui.open({ ...dialog, corners: [Math.min(x, fromX), Math.min(y, fromY), Math.max(x, fromX), Math.max(y, fromY)] });
  };
  const edge = (name, place) => {
    const oninput = (event) => ui.open({ ...dialog, corners: dialog.corners.with(place, event.target.value / 100) });
    return labelled(name, h("input", { type: "range", value: Math.round(100 * dialog.corners[place]), oninput }));
  };
  const fix = () => ui.send({ type: "fix", name: dialog.name, photo: dialog.photo, corners: dialog.corners });
  const style = `inset: ${100 * top}% ${100 - 100 * right}% ${100 - 100 * bottom}% ${100 * left}%`;
  return [
    `Drag a box around ${dialog.name}`,
    h(
      "div.cropper",
      { onpointerdown, onpointermove },
      h("img", { src: dialog.picture.url, alt: "The whole photo", draggable: false }),
      h("span", { style }),
    ),
    h("div.edges", null, EDGES.map(edge)),
    buttonRow(
      closer(ui),
      button("Teach with this box", null, fix, { kind: "primary", disabled: right <= left || bottom <= top }),
    ),
  ];
}

function objectionDialog({ text, event }, ui) {
  const overrule = () => ui.send({ ...event, confirmed: true });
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
  const send = () => ui.send({ ...event, new: ui.local.answer ?? value });
  return [
    title,
    form(
      "stack",
      send,
      text && h("p", null, text),
      field && labelled(field, textField(ui, "answer", value, { autofocus: true, required: true })),
      buttonRow(closer(ui, "Cancel", !field), submit(action)),
    ),
  ];
}
