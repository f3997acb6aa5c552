// One pair: host + donor = result, over its captions. An audit gets the same page without score, groups or skipping.

function inspectView(data, ui) {
  const { pair, audit } = data;
  const about = { pair: pair.id, audit: audit?.audit };
  const judge = (reason) => ui.judge({ type: "judge", reason, ...about });
  const send = (type) => () => ui.send({ type, ...about });
  return h(
    "div.inspect",
    { dataset: { pair: pair.id } },
    inspectHeading(data, ui),
    equation(pair),
    h(
      "div.details",
      null,
      h("div.box.captions", null, pair.captions.map((caption, place) => captionRow(data, ui, about, caption, place))),
      h("div.box.aside", null, audit ? estimateBox(audit) : noiseAndGroups(data, ui)),
    ),
    h(
      "div.row",
      null,
      button("Accept", "a", () => judge(null), { kind: "accept" }),
      h("span.muted.lead", null, "Flag"),
      flagButtons(data, judge),
      h("span.gap"),
      button("Undo", "u", send("undo")),
      !audit && button("Back", "ArrowLeft", send("back"), { disabled: !data.can_go_back }),
      !audit && button("Next", "ArrowRight", send("next")),
    ),
  );
}

function inspectHeading(data, ui) {
  const { pair, counts } = data;
  const title = h("h1", null, `${pair.candidate} → ${pair.novel}`);
  if (data.audit) return h("div.row", null, title, h("span.muted", null, "Drawn at random. Would you train on it as it is?"));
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
    h("span.id", null, link(data, ui, "inspect", { pair: pair.id }, pair.id)),
    h("span.muted.gap.clipped", { title: data.history.map(line).join("\n") }, latest && line(latest)),
    h("span.muted", null, `${number(counts.accepted)} accepted · ${number(counts.flagged)} flagged · ${number(counts.unreviewed)} left`),
    bar([["accepted", counts.accepted], ["flagged", counts.flagged]], total),
  );
}

function equation({ pictures, ...pair }) {
  const figure = (name, note, content) =>
    h("figure", null, content, h("figcaption.clipped", null, h("strong", null, name), " ", note));
  const donors = pictures.donors.map((donor) => picture(donor, "The donor", "donor"));
  return h(
    "div.equation",
    null,
    figure("Host", `${pair.candidate} in photo ${pair.host_id}`, picture(pictures.host, "The host", "host")),
    h("span.sign", null, "+"),
    figure("Donor", `${pair.novel} in photo ${pair.donor_ids.join(", ")}`, h("div.donors", null, donors)),
    h("span.sign", null, "="),
    figure("Result", "", picture(pictures.result, "The result", "result")),
  );
}

function captionRow(data, ui, about, caption, place) {
  const blamed = new Set((data.groups ?? []).filter((group) => group.kind === "word").map((group) => JSON.parse(group.key)[1]));
  const send = (status, text) => ui.send({ type: "caption", caption: caption.key, status, text, ...about });
  const oldWord = ([text, , changed]) => [changed ? h("del", null, text) : text, " "];
  const newWord = ([text, word, changed]) => {
    const opensGroup = word && !data.audit && {
      title: `Flag all pairs with “${word}” beside ${data.pair.novel}…`,
      onclick: () => ui.send({ type: "open-word", novel: data.pair.novel, word }),
    };
    const classes = [opensGroup && "word", blamed.has(word) && "blamed"].filter(Boolean).join(".");
    return [h(`${changed ? "ins" : "span"}.${classes}`, opensGroup || null, text), " "];
  };
  const after = h("div.after", null, caption.after.map(newWord), caption.status !== "kept" && statusBadge(caption.status));
  const edit = () => {
    const field = h("input", { value: caption.text, ariaLabel: "Caption" });
    const editor = h("div.row.editor", null, field, h("span.muted", null, "Enter saves, Esc cancels"));
    field.onkeydown = (event) => {
      if (event.isComposing) return;
      if (event.key === "Enter" && field.value !== caption.text) send("edited", field.value);
      else if (event.key === "Enter" || event.key === "Escape") editor.replaceWith(after);
    };
    after.replaceWith(editor);
    field.focus();
  };
  return h(
    `div.caption.${caption.status}`,
    null,
    h("div.texts", null, h("div.before", null, caption.before.map(oldWord)), after),
    caption.status !== "flagged" && button("Edit", place ? null : "e", edit, { kind: "small" }),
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
  const signal = ({ reason, strength }) => h("li", null, bar([["flagged", strength]], 1), h("span", null, reason));
  return [
    h("div.row", null, h("strong", null, "Noise score"), noiseBadge(data.noise)),
    h("ul.signals", null, data.signals.length ? data.signals.map(signal) : h("li.muted", null, "Nothing looks wrong.")),
    h("div.row.wrapping", null, h("span.muted", null, "Flag all with this"), offered.map(groupButton)),
  ];
}
