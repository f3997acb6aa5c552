// One pair: host + donor = result, over its captions. An audit gets the same page without score, groups or skipping.

import { h } from "../shared/dom.js";
import {
  bar,
  button,
  estimateBox,
  flagButtons,
  link,
  noiseBadge,
  picture,
  statusBadge,
  submit,
} from "../shared/elements.js";
import { form, menu, textField } from "../shared/forms.js";
import { everyMeaning, term } from "../shared/glossary.js";
import { isBusy, jobsAt } from "../shared/jobs.js";
import { moment, number } from "../shared/text.js";

export function inspectPage(data, ui) {
  const { pair, audit } = data;
  const about = { pair: pair.id, audit: audit?.audit };
  const judge = (reason) => ui.judge({ type: "judge", reason, ...about });
  const send = (type) => () => ui.send({ type, ...about });
  return h(
    "div.inspect",
    { dataset: { pair: pair.id } },
    inspectHeading(data, ui),
    equation(data, ui),
    h(
      "div.details",
      null,
      h(
        "div.box.captions",
        null,
        pair.captions.map((caption) => captionRow(data, ui, about, caption)),
      ),
      h("div.box.aside", null, audit ? estimateBox(audit) : noiseAndGroups(data, ui)),
    ),
    h(
      "div.row.verdicts",
      null,
      button("Accept", "a", () => judge(null), { kind: "accept" }),
      h(
        "button.term.lead",
        {
          type: "button",
          title: "What the reasons mean (M)",
          onclick: () => ui.open(everyMeaning()),
          dataset: { key: "m" },
        },
        "Flag as",
      ),
      flagButtons(data, judge),
      h("span.gap"),
      button("Undo", "u", send("undo")),
      !audit && button("Back", "ArrowLeft", send("back"), { disabled: !data.can_go_back, kind: "repeats" }),
      !audit && button("Next", "ArrowRight", send("next"), { kind: "repeats" }),
    ),
  );
}

function inspectHeading(data, ui) {
  const { pair, counts } = data;
  const title = h("h1", null, `${pair.candidate} → ${pair.novel}`);
  if (data.audit)
    return h("div.row", null, title, h("span.muted", null, "Drawn at random. Would you train on it as it is?"));
  const line = (verdict) =>
    `${verdict.caption_key ? "caption " : ""}${verdict.status} by ${verdict.reviewer}` +
    `${verdict.group_kind ? ` with its ${verdict.group_kind}` : ""}, ${moment(verdict.time)}${verdict.undone ? " (undone)" : ""}`;
  const latest = data.history.findLast((verdict) => !verdict.undone);
  const total = counts.accepted + counts.flagged + counts.unreviewed;
  return h(
    "div.row",
    null,
    title,
    statusBadge(data.status, data.reason),
    h("span.id", null, link(ui, "inspect", { pair: pair.id }, pair.id)),
    data.also_open && h("span.badge.edited", null, "also open in another tab"),
    h("span.muted.gap.clipped", { title: data.history.map(line).join("\n") }, latest && line(latest)),
    h(
      "span.muted",
      null,
      `${number(counts.accepted)} accepted · ${number(counts.flagged)} flagged · ${number(counts.unreviewed)} left`,
    ),
    bar(
      [
        ["accepted", counts.accepted],
        ["flagged", counts.flagged],
      ],
      total,
    ),
  );
}

function equation(data, ui) {
  const { pictures, ...pair } = data.pair;
  const figure = (name, note, content) =>
    h("figure", null, content, h("figcaption", null, h("strong", null, name), note));
  const donors = pictures.donors.map((donor) => picture(ui, donor, "The donor", "donor"));
  const repaint = data.jobs && [
    !isBusy(data) &&
      h(
        "div",
        null,
        button("Paint it again", null, () => ui.send({ type: "repaint", view: "pairs" })),
      ),
    jobsAt(data, ui, "repaint"),
  ];
  const result = picture(ui, pictures.result, "The result", "result.main", repaint);
  return h(
    "div.equation",
    null,
    figure(
      term(ui, "host", "Host"),
      `: photo ${pair.host_id}, whose ${pair.candidate} is replaced`,
      picture(ui, pictures.host, "The host", "host"),
    ),
    h("span.sign", null, "+"),
    figure(
      term(ui, "donor", "Donor"),
      `: ${pair.novel} from ${pair.donor_ids.join(", ")}`,
      h("div.donors", null, donors),
    ),
    h("span.sign", null, "="),
    figure("Result", ": what is trained on", result),
  );
}

function captionRow(data, ui, about, caption) {
  const blamed = new Set(
    (data.groups ?? []).filter((group) => group.kind === "word").map((group) => JSON.parse(group.key)[1]),
  );
  const send = (status) => ui.send({ type: "caption", caption: caption.key, status, ...about });
  const oldWord = ([text, , changed]) => [changed ? h("del", null, text) : text, " "];
  const newWord = ([text, word, changed]) => {
    const opensGroup = word &&
      !data.audit && {
        title: `Flag all pairs with “${word}” beside ${data.pair.novel}…`,
        onclick: () => ui.send({ type: "open-word", novel: data.pair.novel, word }),
      };
    const classes = [opensGroup && "word", blamed.has(word) && "blamed"].filter(Boolean).join(".");
    return [h(`${changed ? "ins" : "span"}.${classes}`, opensGroup || null, text), " "];
  };
  const after = h(
    "div.after",
    null,
    caption.after.map(newWord),
    caption.status !== "kept" && statusBadge(caption.status),
  );
  // An open edit goes along with whatever is sent next, so "stay" is all that saving takes.
  const save = () => (ui.unsavedEdit() ? ui.send({ type: "stay" }) : ui.edit.clear());
  const edit = async () => {
    if (ui.isWaiting) return ui.keys.mute();
    await save();
    if (ui.unsavedEdit() || ui.data.pair?.id !== about.pair) return;
    const { text } = ui.data.pair.captions.find(({ key }) => key === caption.key);
    ui.edit.set({ caption: caption.key, was: text, text, seen: ui.data.seen, ...about });
    ui.root.querySelector(".editor input").focus();
  };
  const { captions } = data.pair;
  const isFirstToEdit = caption === (captions.find(({ status }) => status !== "flagged") ?? captions[0]);
  const before = h("div.before", null, caption.before.map(oldWord));
  if (ui.edit.values.caption === caption.key) {
    const field = textField(ui.edit, "text", "", { ariaLabel: "Caption" });
    const cancel = button("Cancel", null, () => ui.edit.clear(), { kind: "small" });
    return h(
      "div.caption",
      null,
      h(
        "div.texts",
        null,
        before,
        form("row.editor", save, field, submit("Save", { className: "primary small" }), cancel),
      ),
    );
  }
  return h(
    `div.caption.${caption.status}`,
    null,
    h("div.texts", null, before, after),
    button("Edit", isFirstToEdit ? "e" : null, edit, { kind: "small" }),
    caption.status !== "flagged" && button("Flag caption", null, () => send("flagged"), { kind: "small" }),
    caption.status !== "kept" && button("Restore", null, () => send("kept"), { kind: "small" }),
  );
}

function noiseAndGroups(data, ui) {
  const firstOfKind = (group) => data.groups.find((other) => other.kind === group.kind) === group;
  // Any further word is a click away in its caption.
  const offered = data.groups.filter((group) => group.kind !== "word" || firstOfKind(group));
  const groupButton = (group) => {
    const open = () => ui.send({ type: "open-group", kind: group.kind, key: group.key });
    const name = firstOfKind(group) ? group.kind : group.label;
    const label = group.kind === "word" ? `“${JSON.parse(group.key)[1]}”` : name;
    return button(label, firstOfKind(group) ? group.kind[0] : null, open, { kind: "small", title: group.label });
  };
  const words = [...new Set(data.pair.captions.flatMap((caption) => caption.after.map(([, word]) => word)))]
    .filter(Boolean)
    .sort();
  const anyWord = menu("Flag all with a word", [["", "word…"], ...words], "", (word) => {
    ui.focusPage();
    ui.send({ type: "open-word", novel: data.pair.novel, word });
  });
  const signal = ({ reason, strength }) => h("li", null, bar([["flagged", strength]], 1), h("span", null, reason));
  return [
    h("div.row", null, h("strong", null, term(ui, "noise score", "Noise score")), noiseBadge(data.noise)),
    h("ul.signals", null, data.signals.length ? data.signals.map(signal) : h("li.muted", null, "Nothing looks wrong.")),
    h("div.row.wrapping", null, h("span.muted", null, "Flag all with this"), offered.map(groupButton), anyWord),
  ];
}
