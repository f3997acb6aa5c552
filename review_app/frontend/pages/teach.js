// Photos and a name go in. Each name then shows the crops that it is known by.

import { h } from "../shared/dom.js";
import { button, link, picture, submit } from "../shared/elements.js";
import { dropZone, form, labelled, textField } from "../shared/forms.js";
import { isBusy, jobList } from "../shared/jobs.js";
import { counted } from "../shared/text.js";

export function teachPage(data, ui) {
  const teach = () =>
    ui.send({ type: "teach", name: ui.local.name ?? "", kind: ui.local.kind ?? "", keepsFields: true });
  const waiting = ({ photo, file, picture: preview }) =>
    h(
      "div.card.waiting",
      null,
      picture(ui, preview, file),
      h("small.clipped", { title: file }, file),
      button("Remove", null, () => ui.send({ type: "discard", photo, keepsFields: true }), {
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
      dropZone(data, ui, "Drop photos here, or choose them"),
      h("div.grid.small", null, data.waiting.map(waiting)),
      form(
        "fields",
        teach,
        labelled(
          "Name",
          textField(ui, "name", "", { required: true, placeholder: "Mochi" }),
          "A known name gets these photos too.",
        ),
        labelled("Kind", textField(ui, "kind", "", { placeholder: "dog" }), "Left empty, one is proposed."),
        submit("Teach", { disabled: isBusy(data) || !data.waiting.length || Boolean(ui.uploading) }),
      ),
    ),
    jobList(
      { jobs: data.jobs.filter((job, place) => job.state === "running" || (!place && job.name === "teach")) },
      ui,
    ),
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
