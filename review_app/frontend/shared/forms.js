// Fields. What is typed lives in `ui.local`, so that a redraw does not lose it.

import { h } from "./dom.js";
import { number } from "./text.js";
import { upload } from "./transfer.js";

export const labelled = (label, control, help) =>
  h("div.field", null, h("label", null, h("span", null, label), control), help ? h("small.muted", null, help) : null);

export function textField(ui, name, fallback = "", properties = {}) {
  const oninput = (event) => ui.update({ [name]: event.target.value });
  return h("input", { type: "text", value: ui.local[name] ?? fallback, oninput, autocomplete: "off", ...properties });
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

// A filter is part of the address, so Back undoes it.
export const refine = (data, ui, changes) => ui.send({ type: "go", to: { ...data.address, page: "", ...changes } });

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

export function dropZone(data, ui, invitation) {
  const take = (files) => upload(ui, [...files], data.limits);
  const accept = ["image/*", ...data.limits.suffixes].join();
  const ondrop = (event) => {
    event.preventDefault();
    take(event.dataTransfer.files);
  };
  const onchange = (event) => {
    take(event.target.files);
    event.target.value = "";
  };
  return h(
    "label.drop",
    { ondrop, ondragover: (event) => event.preventDefault() },
    h("input", { type: "file", multiple: true, accept, ariaLabel: "Photos", onchange }),
    h("strong", null, ui.uploading ?? invitation),
    h(
      "small.muted",
      null,
      `JPEG, PNG, HEIC and more. Up to ${number(data.limits.photos)} photos, of ${data.limits.megabytes} MB each.`,
    ),
  );
}
