// The rows of the Captions page. What is typed or marked belongs to a photo's content, not to its place or file name.

import { h } from "../shared/dom.js";
import { button, picture, submit } from "../shared/elements.js";
import { form, menu } from "../shared/forms.js";
import { troubles } from "./activity.js";

const NAMES_AS_BUTTONS = 2;

let held = { rows: [] };

const editOf = (ui, row) => ui.draft("caption", row.photo);
const isOpen = (ui, row) => editOf(ui, row).values.file === row.file;

// While someone types, captions that arrive may not push their row away.
function steadyRows({ rows, address }, ui) {
  const view = JSON.stringify(address);
  const latest = (row) => rows.find(({ file }) => file === row.file) ?? row;
  const isTyping = held.view === view && ui.root.querySelector(".photo form:focus-within");
  held = { view, rows: isTyping ? held.rows.map(latest) : rows };
  return held.rows;
}

export function captionList(data, ui) {
  const row = (each) =>
    h(
      "div.photo",
      { dataset: { id: each.file } },
      each.problem ? h("div.picture.missing", null, "Cannot be read") : picture(ui, each.picture, each.file),
      h(
        "div.stack.tight",
        null,
        isOpen(ui, each) ? editor(each, ui) : caption(each, ui),
        facts(each, ui),
        each.caption && corrections(each, data, ui),
      ),
      troubles(
        data.jobs.filter((job) => job.place === `answer-${each.photo}`),
        ui,
      ),
    );
  return h("div.photos", null, steadyRows(data, ui).map(row));
}

function focusIn(ui, row, selector) {
  const element = ui.root.querySelector(`.photo[data-id="${CSS.escape(row.file)}"] ${selector}`);
  element?.focus();
  return element;
}

function caption(row, ui) {
  if (row.problem) return h("p.muted", null, row.problem);
  if (!row.caption) return h("p.muted.due", null, "No caption yet.");
  const open = () => {
    const edit = editOf(ui, row);
    edit.set({ text: row.caption, over: row.edit, ...edit.values, file: row.file });
    const field = focusIn(ui, row, "textarea");
    field.setSelectionRange(field.value.length, field.value.length);
  };
  return h("button.said", { type: "button", onclick: open, title: "Edit this caption" }, row.caption);
}

function editor(row, ui) {
  const edit = editOf(ui, row);
  const cancel = () => {
    edit.clear();
    focusIn(ui, row, ".said");
  };
  const save = async () => {
    const { text, over } = edit.values;
    const answer = await ui.sendInTurn({ type: "save", photo: row.photo, text, over }, edit);
    if (!answer.failed) focusIn(ui, row, ".said");
  };
  const onkeydown = (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (!event.repeat) event.key === "Enter" ? save() : cancel();
  };
  const oninput = ({ target }) => edit.set({ text: target.value });
  return form(
    "stack.tight",
    save,
    h("textarea", { value: edit.values.text, rows: 3, oninput, onkeydown, ariaLabel: `Caption of ${row.file}` }),
    h(
      "div.row",
      null,
      submit("Save", { className: "primary small" }),
      button("Cancel", null, cancel, { kind: "small" }),
    ),
  );
}

function facts(row, ui) {
  const revert = () => ui.send({ type: "save", photo: row.photo, text: "", over: row.edit });
  return h(
    "div.row.wrapping.facts",
    null,
    row.doubtful && h("span.badge.doubtful", { title: "It did not pass a check against its photo." }, "doubtful"),
    row.edit && h("span.badge.yours", null, "your text"),
    row.outdated && !row.edit && h("span.badge", null, "out of date"),
    row.unsure.map((name) => h("span.badge.unsure", null, `perhaps ${name}`)),
    h("small.muted.clipped", { title: row.file }, row.file),
    row.edit && button("Use psnoc's", null, revert, { kind: "term", ariaLabel: `Use psnoc's caption of ${row.file}` }),
  );
}

// A pressed button is what the user has said. Pressing it again takes that back.
function corrections(row, data, ui) {
  const [names, said] = [data.names.map(([name]) => name), new Map(Object.entries(row.answers))];
  const claim = (name) => said.get(name) ?? !row.names.includes(name);
  const answer = (name) =>
    ui.sendInTurn({
      type: "answer",
      photo: row.photo,
      name,
      shows: said.has(name) ? null : claim(name),
      shown: data.rows.map(({ photo }) => photo),
    });
  const isOffered = (name) =>
    names.length <= NAMES_AS_BUTTONS || said.has(name) || [...row.names, ...row.unsure].includes(name);
  const rest = names.filter((name) => !isOffered(name));
  const toggle = (name) =>
    button(`This is ${claim(name) ? "" : "not "}${name}`, null, () => answer(name), {
      kind: "small",
      ariaPressed: `${said.has(name)}`,
    });
  return (
    names.length > 0 &&
    h(
      "div.row.wrapping.corrections",
      null,
      names.filter(isOffered).map(toggle),
      rest.length > 0 && menu(`Who is in ${row.file}`, [["", "This is…"], ...rest], "", answer),
    )
  );
}
