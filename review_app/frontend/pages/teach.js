// Photos and a name go in. Each name then shows the crops that it is known by.

import { buttonRow, closer } from "../shared/dialogs.js";
import { h } from "../shared/dom.js";
import { button, explanation, link, picture, sheet, submit } from "../shared/elements.js";
import { dropZone, form, labelled, textField } from "../shared/forms.js";
import { jobList } from "../shared/jobs.js";
import { counted } from "../shared/text.js";
import { activity, running, troubles } from "./activity.js";

const EDGES = ["Left", "Top", "Right", "Bottom"];
const CROPS_UNFOLDED = 14;

export function teachPage(data, ui) {
  const lesson = ui.draft("lesson");
  const teach = () => ui.submit(lesson, { type: "teach", name: "", kind: "", ...lesson.values });
  const waiting = ({ photo, file, picture: preview }) =>
    h(
      "div.card.waiting",
      { dataset: { id: photo } },
      picture(ui, preview, file),
      h("small.clipped", { title: file }, file),
      button("Remove", null, () => ui.send({ type: "discard", photo }), { kind: "small", ariaLabel: `Remove ${file}` }),
    );
  const onCards = data.names.map(({ place }) => place);
  const others = data.jobs.filter((job) => job.name !== "teach");
  return sheet(
    "teach",
    "Teach a name",
    "Use three or more photos of one pet or thing, from different sides and in different places.",
    h(
      "section.box.stack",
      null,
      dropZone(ui, { limits: data.limits, invitation: "Drop photos or a folder here" }),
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
        submit("Teach", { disabled: !data.waiting.length || ui.uploads.isBusy }),
      ),
      lessons(
        data.jobs.filter((job) => job.name === "teach" && !onCards.includes(job.place)),
        data,
        ui,
      ),
    ),
    data.names.length > 0 &&
      h(
        "section.stack",
        null,
        h(
          "div.row.wrapping",
          null,
          h("h2.total", null, "Names that it knows"),
          activity(running(data, "teach").length ? [] : running(data), ui),
          link(ui, "captions", {}, "Caption your photos →"),
        ),
        troubles(others, ui),
        data.names.map((each) => nameCard(each, data, ui)),
      ),
  );
}

// A lesson that has just gone well needs no card, only what came of it.
function lessons(jobs, data, ui) {
  const outcome = jobs.find(({ id }) => id === data.outcome?.job) && explanation(ui, "advice.stop", data.outcome);
  const cards = jobs.filter((job) => job.state !== "done" || job.warnings.length > 0);
  return [outcome, jobList(cards, ui)];
}

function nameCard({ name, kind, place, crops }, data, ui) {
  const disabled = running(data, "teach", "answer").length > 0;
  const small = (label, onclick, ariaLabel) => button(label, null, onclick, { kind: "small", disabled, ariaLabel });
  const ask = (type, title, dialog) => () => ui.open({ kind: "ask", title, event: { type, name }, ...dialog });
  const rename = ask("rename", `Rename ${name}`, { field: "New name", value: name, action: "Rename" });
  const changeKind = ask("change-kind", `What is ${name}?`, {
    text: `An English word or two, such as dog or mug. Where a caption says that, ${name} takes its place.`,
    field: "Kind",
    value: kind,
    action: "Change",
  });
  const forget = ask("forget", `Forget ${name}?`, {
    text: "Captions will no longer use this name. Your own photos are untouched.",
    action: "Forget",
  });
  const crop = ({ photo, file, corners, role, can_fix: canFix, picture: preview }) =>
    h(
      "div.card.crop",
      { dataset: { id: `${photo} ${corners}` } },
      picture(ui, preview, file),
      role === "not" && h("span.badge.flagged", null, "not it"),
      h("small.clipped", { title: file }, file),
      h(
        "div.row",
        null,
        canFix && small("Fix", () => ui.send({ type: "open-crop", name, photo, box: `${corners}` }), `Fix ${file}`),
        photo && small("Remove", () => ui.send({ type: "remove", name, photo }), `Remove ${file}`),
      ),
    );
  const photos = counted(crops.filter((each) => each.role === "photo").length, "photo");
  const folded = crops.slice(CROPS_UNFOLDED);
  return h(
    "div.box.stack.name",
    { dataset: { id: name } },
    h(
      "div.row.wrapping",
      null,
      h("h3", null, name),
      h("span.muted.gap", null, `${kind}, from ${photos}`),
      small("Rename", rename, `Rename ${name}`),
      small("Change kind", changeKind, `Change the kind of ${name}`),
      small("Forget", forget, `Forget ${name}`),
    ),
    h("small.muted", null, "It knows the name by these crops. Fix or remove any that shows something else."),
    h("div.grid.small", null, crops.slice(0, CROPS_UNFOLDED).map(crop)),
    folded.length > 0 &&
      h(
        "details",
        null,
        h("summary", null, counted(folded.length, "more crop")),
        h("div.grid.small", null, folded.map(crop)),
      ),
    lessons(
      data.jobs.filter((job) => job.place === place),
      data,
      ui,
    ),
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
  const fix = () =>
    ui.send({ type: "fix", view: "teach", name: dialog.name, photo: dialog.photo, corners: dialog.corners });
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
