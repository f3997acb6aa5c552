// Photos with their captions, the doubtful first. A caption is edited in place, and a name is corrected by one press.

import { buttonRow, closer } from "../shared/dialogs.js";
import { h } from "../shared/dom.js";
import { button, link, pager, sheet, submit } from "../shared/elements.js";
import { dropZone, folderField, form, labelled, menu } from "../shared/forms.js";
import { counted, number } from "../shared/text.js";
import { download } from "../shared/transfer.js";
import { activity, running, troubles } from "./activity.js";
import { captionList } from "./caption-list.js";

const MS_AFTER_TYPING = 300;
const SHOWN = { doubtful: "Doubtful", edited: "Edited", unsure: "Unsure of a name", unreadable: "Unreadable" };
const FORMATS = {
  xmp: ["XMP sidecars", "Immich, digiKam, darktable and PhotoPrism show and search them."],
  txt: [".txt files", "One beside each photo, as training tools read them."],
  csv: ["A table", "captions.csv, with each photo's caption and names."],
};

let typing;
let fetched;

export function captionsPage(data, ui) {
  if (data.packed && data.packed !== fetched) download(data.packed);
  fetched = data.packed;
  const { counts } = data;
  const places = data.rows.map((row) => `answer-${row.photo}`);
  const elsewhere = data.jobs.filter((job) => job.name !== "teach" && !places.includes(job.place));
  return sheet(
    "album",
    "Read and fix captions",
    [
      "Click a caption to edit it. ",
      data.names.length
        ? "Mark a wrong or a missed name, and it learns from that."
        : [link(ui, "teach", {}, "Teach a name"), ", and the captions will use it."],
    ],
    sources(data, ui),
    counts.photos > 0 && filters(data, ui),
    h(
      "div.stack",
      null,
      counts.photos > 0 && toolbar(data, ui),
      troubles(elsewhere, ui),
      captionList(data, ui),
      counts.photos > 0 && !counts.matching && h("p.muted.nothing", null, "No caption matches these filters."),
    ),
  );
}

function sources(data, ui) {
  const [draft, { folder, counts }] = [ui.draft("album"), data];
  const choose = (path) => ui.submit(draft, { type: "choose-folder", path });
  const clear = () =>
    ui.open({
      kind: "ask",
      title: "Clear the dropped photos?",
      text: "The app's copies of them go. What was taught and edited stays.",
      action: "Clear",
      event: { type: "clear" },
    });
  const aboutDropped = folder
    ? data.has_dropped && button("Show the dropped photos", null, () => ui.submit(draft, { type: "uploaded" }))
    : counts.photos > 0 && button("Clear the dropped photos", null, clear);
  if (folder && counts.photos > 0 && !draft.values.unfolded)
    return h(
      "div.row.chosen-folder",
      null,
      h("code.clipped", { title: folder }, folder),
      button("Choose other photos", null, () => draft.set({ unfolded: true }), { kind: "small" }),
    );
  const empty = folder && !counts.photos && `There are no photos in ${folder}, or in the folders inside it.`;
  return h(
    "section.box.stack",
    null,
    h(
      `div.${data.private ? "halves.even" : "stack"}`,
      null,
      dropZone(ui, { limits: data.limits, invitation: "Drop photos or a folder here" }),
      data.private
        ? form(
            "stack.tight",
            () => choose(draft.values.folder ?? folder),
            folderField(ui, draft, "Or a folder on this computer", folder ?? "", choose),
            h("div.row.wrapping", null, h("button", { type: "submit" }, "Open the folder"), aboutDropped),
          )
        : aboutDropped && h("div", null, aboutDropped),
    ),
    (data.problem || empty) && h("p.caution", null, data.problem ?? empty),
  );
}

function filters(data, ui) {
  const [{ address, counts }, draft] = [data, ui.draft("caption words")];
  const refine = (filters) => ui.sendInTurn({ type: "filter", filters });
  const search = async () => {
    const { words } = draft.values;
    if (words === undefined || ui.data.page !== "captions") return;
    await refine({ words });
    if (draft.values.words === words && !ui.root.querySelector(".words:focus")) draft.clear();
  };
  const oninput = ({ target }) => {
    draft.set({ words: target.value });
    clearTimeout(typing);
    typing = setTimeout(search, MS_AFTER_TYPING);
  };
  const onblur = () => draft.values.words?.trim() === (ui.data.address.words ?? "") && draft.clear();
  const withCount = (label, count) => `${label} (${number(count)})`;
  const shown = Object.entries(SHOWN)
    .filter(([key]) => counts[key] > 0 || address.show === key)
    .map(([key, label]) => [key, withCount(label, counts[key])]);
  const names = data.names.map(([name, count]) => [name, withCount(name, count)]);
  if (address.name && !names.some(([name]) => name === address.name)) names.push(address.name);
  const choice = (label, key, choices) =>
    labelled(
      label,
      menu(label, choices, address[key], (value) => refine({ [key]: value })),
    );
  const value = draft.values.words ?? address.words ?? "";
  return form(
    "filters",
    search,
    choice("Show", "show", [["", withCount("All", counts.photos)], ...shown]),
    names.length > 0 && choice("Name", "name", [["", "Any"], ...names]),
    labelled(
      "Words",
      h("input.words", { type: "search", value, oninput, onblur, placeholder: "Caption or file name" }),
    ),
  );
}

function toolbar(data, ui) {
  const { counts } = data;
  const shown = data.rows.map((row) => row.photo);
  const offer = (label, type) => button(label, null, () => ui.send({ type, shown }), { kind: "small" });
  const idle = [
    counts.due > 0 && offer(`Caption ${counted(counts.due, "photo")}`, "caption"),
    counts.outdated > 0 && offer(`Bring ${number(counts.outdated)} up to date`, "update"),
    counts.unsure > 0 &&
      link(ui, "confirm", { folder: data.address.folder }, `Confirm ${number(counts.unsure)} unsure →`),
  ];
  const total =
    counts.matching < counts.photos
      ? `${number(counts.matching)} of ${counted(counts.photos, "photo")}`
      : `${number(counts.captioned)} of ${counted(counts.photos, "photo")} captioned`;
  const save = () => ui.open({ kind: "export", overwrite: false });
  return h(
    "div.toolbar",
    null,
    h(
      "div.row.wrapping",
      null,
      h("strong.total", null, total),
      activity(running(data), ui, idle),
      data.paging[1] > 1 && pager(data, ui),
      button("Export…", null, save, { kind: "primary", disabled: !counts.captioned }),
    ),
    h("small.outcome", { role: "status", tabIndex: data.outcome ? 0 : undefined }, data.outcome?.text),
  );
}

export function exportDialog(dialog, ui, data) {
  const [draft, { counts }] = [ui.draft("export"), data];
  const { format = "xmp" } = draft.values;
  const option = ([value, [title, use]]) =>
    h(
      "label.option",
      null,
      h("input", {
        type: "radio",
        name: "format",
        checked: value === format,
        onchange: () => draft.set({ format: value }),
      }),
      h("span", null, h("strong", null, title), h("small.muted", null, use)),
    );
  const toggle = ({ target }) => ui.open({ ...dialog, overwrite: target.checked });
  const settling = running(data, "teach", "answer", "update").length > 0;
  const notes = [
    counts.due > 0 && `No caption yet, and left out: ${counted(counts.due, "photo")}.`,
    settling && "Your changes are still reaching the captions. The export waits for that.",
    !settling && counts.outdated > 0 && `Out of date, and exported as shown: ${counted(counts.outdated, "caption")}.`,
  ].filter(Boolean);
  const pack = () => ui.send({ type: "download", format });
  const write = () => ui.send({ type: "write", format, overwrite: dialog.overwrite });
  return [
    `Export ${counted(counts.captioned, "caption")}`,
    form(
      "stack",
      data.folder ? write : pack,
      Object.entries(FORMATS).map(option),
      data.folder &&
        h(
          "label.option.overwrite",
          null,
          h("input", { type: "checkbox", checked: dialog.overwrite, onchange: toggle }),
          "In the folder's files, also replace text that psnoc did not write",
        ),
      notes.length > 0 && h("p.caution", null, notes.join(" ")),
      buttonRow(
        closer(ui),
        data.folder ? [button("Download", null, pack), submit("Write into the folder")] : submit("Download"),
      ),
    ),
  ];
}
