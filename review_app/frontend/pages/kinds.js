// Photos of a kind and a library go in. Each kind then shows the crops that will be pasted.

import { h } from "../shared/dom.js";
import { button, link, picture, sheet, submit } from "../shared/elements.js";
import { dropZone, folderField, form, labelled, textField } from "../shared/forms.js";
import { isBusy, jobsAt, jobsElsewhere } from "../shared/jobs.js";
import { counted, number } from "../shared/text.js";

export function kindsPage(data, ui) {
  return sheet(
    "kinds",
    "Add a kind",
    "Teach a new kind of object, such as a papaya, from photos with no captions or boxes.",
    jobsElsewhere(data, ui, "kinds"),
    h("section.box.stack", null, addForm(data, ui), jobsAt(data, ui, "kinds")),
    data.kinds.length > 0 &&
      h(
        "div.row.wrapping",
        null,
        h("h2.gap", null, "Kinds so far"),
        link(ui, "pairs", {}, "Make pairs →", { className: `button ${isBusy(data) ? "" : "primary"}` }),
      ),
    data.kinds.map((kind) => kindCard(kind, data, ui)),
  );
}

function addForm(data, ui) {
  const drafts = { kind: ui.draft("new kind"), library: ui.draft("library") };
  const typed = (place) => (data.waiting[place].count ? "" : (drafts[place].values.folder ?? "").trim());
  const has = (place) => data.waiting[place].count > 0 || typed(place) !== "";
  const add = async () => {
    const { name = "" } = drafts.kind.values;
    const answer = await ui.submit(drafts.kind, { type: "add", name, kind: typed("kind"), library: typed("library") });
    if (answer && !answer.failed) drafts.library.clear();
  };
  const source = (place, title, text, label) =>
    h(
      "div.stack",
      null,
      h("div", null, h("h2", null, title), h("p.muted", null, text)),
      dropZone(ui, { place, label, limits: data.limits, invitation: "Drop a folder or photos here" }),
      data.waiting[place].count > 0
        ? waiting(place, data.waiting[place], ui)
        : data.private &&
            folderField(ui, drafts[place], `Or the ${place}'s folder on this computer`, "", undefined, {
              required: false,
            }),
      place === "library" && data.library && libraryLine(data, ui),
    );
  const onlyLibrary = has("library") && !has("kind") && data.kinds.length > 0;
  const library = data.needs_library
    ? "60 or more of other things from those places, with the look-alikes."
    : "Add to it when something else gets a kind's name.";
  return form(
    "stack",
    add,
    h(
      "div.halves.even",
      null,
      source("kind", "Photos of the kind", "About 20, from several sides and in several places.", "Photos of the kind"),
      source("library", "The library", library, "Photos of other things"),
    ),
    h(
      "div.fields.ruled",
      null,
      labelled(
        "Name of the kind",
        textField(drafts.kind, "name", "", { placeholder: "papaya", required: !onlyLibrary }),
        "Its usual English name. A kind that is here already gets these photos too.",
      ),
      submit(onlyLibrary ? "Add to the library" : "Add the kind", {
        disabled: isBusy(data) || ui.uploads.isBusy,
        className: has("kind") || has("library") || !data.kinds.length ? "primary" : "",
      }),
    ),
  );
}

function waiting(place, { count, shown }, ui) {
  return h(
    "div.stack.tight.dropped",
    null,
    h(
      "div.thumbnails",
      null,
      shown.map((each) => picture(ui, each.picture, each.file, "still")),
    ),
    h(
      "div.row",
      null,
      h("strong.gap", null, `${counted(count, "photo")} to add`),
      button("Clear", null, () => ui.send({ type: "discard", place }), { kind: "small" }),
    ),
  );
}

function libraryLine(data, ui) {
  const { photos, left_out: leftOut } = data.library;
  const empty = () =>
    ui.open({
      kind: "ask",
      title: "Empty the library?",
      text: "Training needs one, so give another afterwards. Your own photos are untouched.",
      action: "Empty it",
      event: { type: "empty-library" },
    });
  return h(
    "div.row.wrapping",
    null,
    h(
      "small.muted.gap",
      null,
      `The library has ${counted(photos, "photo")}.`,
      leftOut > 0 && ` Left out, since they show a kind: ${number(leftOut)}.`,
    ),
    data.kinds.length > 0 && button("Empty the library", null, empty, { kind: "small", disabled: isBusy(data) }),
  );
}

function kindCard({ name, photos, kept, unsearched, candidates, crops }, data, ui) {
  const disabled = isBusy(data);
  const small = (label, onclick, ariaLabel) => button(label, null, onclick, { kind: "small", disabled, ariaLabel });
  const ask = (type, question) => () => ui.open({ kind: "ask", event: { type, name }, ...question });
  const rename = ask("rename", { title: `Rename ${name}`, field: "New name", value: name, action: "Rename" });
  const forget = ask("forget", {
    title: `Forget ${name}?`,
    text: "Its pairs leave the set, and the next training leaves it out. Your own photos are untouched.",
    action: "Forget",
  });
  const change = ask("candidates", {
    title: `What can ${name} take the place of?`,
    field: "Things in the other photos, separated by commas",
    value: candidates.join(", "),
    action: "Change",
  });
  const crop = ({ photo, rect, label, heap, dropped, picture: preview }) => {
    const verb = dropped ? "Restore" : "Drop";
    const toggle = () => ui.sendInTurn({ type: "crop", name, photo, rect, dropped: !dropped });
    return h(
      `div.card.crop.${dropped ? "flagged" : ""}`,
      { key: `${photo} ${rect}` },
      picture(ui, preview, label, "donor"),
      dropped ? h("span.badge.flagged", null, "dropped") : heap && h("span.badge", null, "heap"),
      h("div.row", null, h("small.gap.clipped", { title: label }, label), small(verb, toggle, `${verb} ${label}`)),
    );
  };
  const withoutCrops = disabled ? "No crops yet." : "No crop was found. Training learns it from the photos alone.";
  return h(
    "section.box.stack.kind",
    { dataset: { id: name } },
    h(
      "div.row.wrapping",
      null,
      h("h3", null, name),
      h("span.muted.gap", null, `${counted(photos, "photo")}, ${number(kept)} of them kept back to check on`),
      unsearched > 0 && !crops.length && small("Look for crops", () => ui.send({ type: "look-again", name })),
      small("Rename", rename, `Rename ${name}`),
      small("Forget", forget, `Forget ${name}`),
    ),
    h(
      "div.row.wrapping",
      null,
      h("span", null, `Takes the place of: ${candidates.join(", ") || "nothing so far"}.`),
      small("Change", change, `Change what ${name} replaces`),
    ),
    jobsAt(data, ui, `kinds/${name}`),
    h(
      "small.muted",
      null,
      crops.length ? "These crops get pasted, the least sure first. Drop any that shows something else." : withoutCrops,
    ),
    h("div.grid.crops", null, crops.map(crop)),
  );
}
