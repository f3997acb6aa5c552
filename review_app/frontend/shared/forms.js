// Fields. What is typed or chosen lives in a draft, so that nothing but clearing the draft loses it.

import { h } from "./dom.js";
import { button } from "./elements.js";
import { number } from "./text.js";
import { chosenFiles, droppedFiles } from "./transfer.js";

export const labelled = (label, control, help) =>
  h("div.field", null, h("label", null, h("span", null, label), control), help ? h("small.muted", null, help) : null);

export function textField(draft, name, fallback = "", properties = {}) {
  const oninput = (event) => draft.set({ [name]: event.target.value });
  const value = draft.values[name] ?? fallback;
  return h("input", { type: "text", value, oninput, autocomplete: "off", ...properties });
}

// choices: values, or [value, label].
export function menu(label, choices, value, choose) {
  const options = choices.map((each) => (Array.isArray(each) ? each : [each, each]));
  return h(
    "select",
    { ariaLabel: label, value: value || options[0]?.[0], onchange: (event) => choose(event.target.value) },
    options.map(([value, text]) => h("option", { value }, text)),
  );
}

export function choiceField(draft, name, label, choices, fallback, help) {
  const choose = (value) => draft.set({ [name]: value });
  return labelled(label, menu(label, choices, draft.values[name] ?? fallback, choose), help);
}

// A path can be typed, or found by clicking. It is the draft's `folder`.
export function folderField(ui, draft, label, fallback, onFolder = (folder) => draft.set({ folder }), properties = {}) {
  const browse = () => {
    ui.onFolder = onFolder;
    ui.send({ type: "browse", path: draft.values.folder || fallback || "." });
  };
  return h(
    "div.row.folder-field",
    null,
    labelled(label, textField(draft, "folder", fallback, { required: true, ...properties })),
    button("Browse…", null, browse),
  );
}

// A filter is part of the address, so Back undoes it.
export const refine = (data, ui, changes) =>
  ui.sendInTurn({ type: "go", to: { ...data.address, page: "", ...changes } });

export function filter(data, ui, label, name, choices) {
  const choose = (value) => refine(data, ui, { [name]: value });
  return labelled(label, menu(label, [["", "Any"], ...choices], data.address[name], choose));
}

export function form(kind, onsubmit, ...content) {
  const submitted = (event) => {
    event.preventDefault();
    onsubmit();
  };
  return h(`form.${kind}`, { onsubmit: submitted }, content);
}

// Each photo goes to the `receive` of this page's view, and then `act` gets the event "uploaded". Both are told `place`.
export function dropZone(ui, { place = "", limits, invitation, label = "Photos" }) {
  const { view } = ui.data.address;
  const take = (files) => ui.uploads.add(view, place, files, limits);
  const ondrop = async (event) => {
    event.preventDefault();
    take(await droppedFiles(event.dataTransfer));
  };
  const onchange = (event) => {
    take(chosenFiles(event.target));
    event.target.value = "";
  };
  const chooser = (text, properties) =>
    h("label.button.small", null, text, h("input", { type: "file", multiple: true, onchange, ...properties }));
  return h(
    "div.drop",
    { ondrop, dataset: { place } },
    h("strong", null, ui.uploads.progress(view, place) ?? invitation),
    h(
      "div.row",
      null,
      chooser("Choose photos", { ariaLabel: label, accept: ["image/*", ...limits.suffixes].join() }),
      chooser("Choose a folder", { ariaLabel: `${label}, as a folder`, webkitdirectory: true }),
    ),
    h(
      "small.muted",
      null,
      `JPEG, PNG, HEIC and more. Up to ${number(limits.photos)} photos, of ${limits.megabytes} MB each.`,
    ),
  );
}
