// Photos and a name go in. Each name then shows the crops that it is known by.

import { buttonRow, closer } from "../shared/dialogs.js";
import { h } from "../shared/dom.js";
import { button, link, picture, submit } from "../shared/elements.js";
import { dropZone, form, labelled, textField } from "../shared/forms.js";
import { isBusy, jobsAt } from "../shared/jobs.js";
import { counted } from "../shared/text.js";

const EDGES = ["Left", "Top", "Right", "Bottom"];

export function teachPage(data, ui) {
  const lesson = ui.draft("lesson");
  const teach = () => ui.submit(lesson, { type: "teach", name: "", kind: "", ...lesson.values });
  const waiting = ({ photo, file, picture: preview }) =>
    h(
      "div.card.waiting",
      null,
      picture(ui, preview, file),
      h("small.clipped", { title: file }, file),
      button("Remove", null, () => ui.send({ type: "discard", photo }), {
        kind: "small",
        disabled: isBusy(data),
        ariaLabel: `Remove ${file}`,
      }),
    );
  return h(
    "div.teach.sheet",
    null,
    h(
      "div",
      null,
      h("h1", null, "Teach a name"),
      h("p.muted", null, "Use three or more photos of one pet or thing, from different sides and in different places."),
    ),
    h(
      "section.box.stack",
      null,
      dropZone(ui, { limits: data.limits, invitation: "Drop photos here" }),
      h("div.grid.small", null, data.waiting.map(waiting)),
      form(
        "fields",
        teach,
        labelled(
          "Name",
          textField(lesson, "name", "", { required: true, placeholder: "Mochi" }),
          "A known name gets these photos too.",
        ),
        labelled("Kind", textField(lesson, "kind", "", { placeholder: "dog" }), "Left empty, one is proposed."),
        submit("Teach", { disabled: isBusy(data) || !data.waiting.length || ui.uploads.isBusy }),
      ),
    ),
    jobsAt(data, ui, "teach"),
    h(
      "section.stack",
      null,
      data.names.length > 0 &&
        h(
          "div.row.wrapping",
          null,
          h("h2.gap", null, "Names that it knows"),
          link(ui, "try", {}, "Try them on your photos →"),
        ),
      data.names.map((each) => nameCard(each, ui, isBusy(data))),
    ),
  );
}

function nameCard({ name, kind, crops }, ui, disabled) {
  const small = (label, onclick, ariaLabel) => button(label, null, onclick, { kind: "small", disabled, ariaLabel });
  const rename = () =>
    ui.open({
      kind: "ask",
      title: `Rename ${name}`,
      field: "New name",
      value: name,
      action: "Rename",
      event: { type: "rename", name },
    });
  const forget = () =>
    ui.open({
      kind: "ask",
      title: `Forget ${name}?`,
      text: "Captions will no longer use this name. Your own photos are untouched.",
      action: "Forget",
      event: { type: "forget", name },
    });
  const crop = ({ photo, file, corners, role, can_fix: canFix, picture: preview }) =>
    h(
      `div.card.crop.${role}`,
      null,
      picture(ui, preview, file),
      role === "not" && h("span.badge.flagged", null, "not it"),
      h("small.clipped", { title: file }, file),
      h(
        "div.row",
        null,
        canFix &&
          role === "photo" &&
          small("Fix", () => ui.send({ type: "open-crop", name, photo, corners }), `Fix ${file}`),
        small("Remove", () => ui.send({ type: "remove", name, photo }), `Remove ${file}`),
      ),
    );
  const photos = counted(crops.filter((each) => each.role === "photo").length, "photo");
  return h(
    "div.box.stack.name",
    { dataset: { id: name } },
    h(
      "div.row.wrapping",
      null,
      h("h3", null, name),
      h("span.muted.gap", null, `${kind}, from ${photos}`),
      small("Rename", rename),
      small("Forget", forget),
    ),
    h("small.muted", null, "It knows the name by these crops. Fix or remove any that shows something else."),
    h("div.grid.small", null, crops.map(crop)),
  );
}

export function cropDialog(dialog, ui) {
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
