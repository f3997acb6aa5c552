// Photos with their captions. Corrections are marked first, and then taught together.

import { h } from "../shared/dom.js";
import { button, link, pager, picture } from "../shared/elements.js";
import { dropZone, folderField, form, menu } from "../shared/forms.js";
import { isBusy, jobsAt } from "../shared/jobs.js";
import { counted, number } from "../shared/text.js";

const NAMES_AS_BUTTONS = 3;

export function tryPage(data, ui) {
  const { folder } = data.address;
  const [draft, source] = [ui.draft("corrections", folder), ui.draft("folder to try")];
  const [marks, disabled] = [draft.values.marks ?? [], isBusy(data)];
  const choose = (path) => ui.submit(source, { type: "choose-folder", path });
  const due = data.stale || data.captioned < data.photos;
  const clear = () =>
    ui.open({
      kind: "ask",
      title: "Clear these photos?",
      text: "The app's copies of them go. What was taught stays.",
      action: "Clear",
      event: { type: "clear" },
    });
  const toolbar = h(
    "div.row.toolbar",
    null,
    h("strong", null, `${number(data.captioned)} of ${counted(data.photos, "photo")} captioned`),
    h("span.muted.gap", null, data.stale && !disabled ? "Some captions are out of date." : ""),
    marks.length > 0 &&
      button(
        `Teach ${counted(marks.length, "correction")}`,
        null,
        () => ui.submit(draft, { type: "correct", corrections: marks }),
        { kind: "primary", disabled },
      ),
    due && !marks.length && button("Caption", null, () => ui.send({ type: "caption" }), { kind: "primary", disabled }),
    button("Download CSV", null, () => ui.send({ type: "download" }), { disabled: !data.captioned }),
    folder
      ? link(ui, "try", {}, "Leave this folder", { className: "button" })
      : button("Clear", null, clear, { disabled }),
    data.paging[1] > 1 && pager(data, ui),
  );
  return h(
    "div.try.sheet",
    null,
    h(
      "div",
      null,
      h("h1", null, "Try it on your photos"),
      h(
        "p.muted",
        null,
        data.names.length
          ? "Mark a wrong or a missed name, and it learns from that."
          : ["It knows no name yet. ", link(ui, "teach", {}, "Teach one")],
      ),
    ),
    h(
      `section.box.sources.${data.private ? "halves" : ""}.even`,
      null,
      dropZone(ui, { limits: data.limits, invitation: "Drop photos here" }),
      data.private &&
        form(
          "stack.tight",
          () => choose(source.values.folder ?? folder),
          folderField(ui, source, "Or a folder on this computer", folder ?? "", choose),
          h("div", null, h("button", { type: "submit" }, "Open the folder")),
        ),
    ),
    jobsAt(data, ui, "caption"),
    data.questions.length > 0 &&
      h(
        "section.box.stack.questions",
        null,
        h("h2", null, "It is unsure of these"),
        h("p.muted", null, "Each answer also settles the photos that are like it."),
        h(
          "div.grid.large",
          null,
          data.questions.map((question) => questionCard(question, ui, disabled)),
        ),
      ),
    h(
      "div",
      null,
      data.photos > 0 && toolbar,
      h(
        "div.grid.large",
        null,
        data.rows.map((row) => photoCard(row, data, ui, draft)),
      ),
    ),
  );
}

function questionCard({ file, name, box, picture: preview }, ui, disabled) {
  const reply = (label, shows) =>
    button(label, null, () => ui.send({ type: "answer", file, name, box, shows }), { disabled });
  return h(
    "div.card.question",
    { dataset: { id: `${file} ${name}` } },
    picture(ui, preview, file),
    h("strong", null, `Is this ${name}?`),
    h("div.row", null, reply("Yes", true), reply("No", false)),
  );
}

function photoCard(row, data, ui, draft) {
  const { marks = [] } = draft.values;
  const isMark = (name) => (mark) => mark.file === row.file && mark.name === name;
  const toggle = (name) => {
    const others = marks.filter((mark) => !isMark(name)(mark));
    draft.set({
      marks:
        others.length < marks.length ? others : [...marks, { file: row.file, name, shows: !row.names.includes(name) }],
    });
  };
  const correction = (name) =>
    button(`This is ${row.names.includes(name) ? "not " : ""}${name}`, null, () => toggle(name), {
      kind: "small",
      ariaPressed: `${marks.some(isMark(name))}`,
    });
  const many = data.names.length > NAMES_AS_BUTTONS;
  const offered = data.names.filter((name) => !many || row.names.includes(name) || marks.some(isMark(name)));
  const rest = data.names.filter((name) => !offered.includes(name));
  return h(
    "div.card.photo",
    { dataset: { id: row.file } },
    picture(ui, row.picture, row.file),
    row.caption === null ? h("p.muted", null, "No caption yet.") : h("p.said", null, row.caption),
    row.unsure.length > 0 && h("small.muted.unsure", null, `Perhaps ${row.unsure.join(" or ")}`),
    h("small.muted.clipped", { title: row.file }, row.file),
    row.caption !== null &&
      h(
        "div.row.wrapping",
        null,
        offered.map(correction),
        rest.length > 0 && menu("This is", [["", "This is…"], ...rest], "", toggle),
      ),
  );
}
