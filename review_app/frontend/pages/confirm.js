// One question large, beside the photos of its name, and the whole round as a grid in which the rest settle.

import { h } from "../shared/dom.js";
import { button, link, picture, sheet } from "../shared/elements.js";
import { counted, number } from "../shared/text.js";
import { activity, running, troubles } from "./activity.js";

const STATES = { yes: "yes", no: "no", named: "settled: yes", "ruled-out": "settled: no" };

export function confirmPage(data, ui) {
  const { cards } = data;
  const current = cards.find(({ id }) => id === data.current);
  const count = (...states) => cards.filter(({ state }) => states.includes(state)).length;
  const tally = [
    `${number(count("open") + data.more)} open`,
    count("yes", "no") > 0 && `${count("yes", "no")} answered`,
    count("named", "ruled-out") > 0 && `${count("named", "ruled-out")} settled by that`,
  ];
  const update = () => ui.send({ type: "update" });
  const idle =
    data.outdated > 0 && button(`Bring ${number(data.outdated)} up to date`, null, update, { kind: "small" });
  return sheet(
    "confirm",
    "Confirm names",
    "A caption leaves out a name that it is unsure of. Each answer also settles the photos like it.",
    current ? question(current, data, ui) : ending(data, ui, count("open")),
    data.has_names &&
      data.captioned > 0 &&
      h(
        "div.row.wrapping",
        null,
        h("strong.total", null, tally.filter(Boolean).join(" · ")),
        activity(running(data), ui, idle),
      ),
    troubles(
      data.jobs.filter((job) => job.name !== "teach"),
      ui,
    ),
    h(
      "div.round",
      null,
      cards.map((card) => tile(card, card === current, ui)),
    ),
  );
}

const undo = (data, ui) => button("Undo", "u", () => ui.send({ type: "undo" }), { disabled: !data.can_undo });

function question(card, data, ui) {
  const reply = (label, key, shows, kind) =>
    button(label, key, () => ui.judge({ type: "answer", card: card.id, shows }), { kind });
  const figure = (kind, caption, content) =>
    h(`figure.${kind}`, null, content, h("figcaption.muted.clipped", null, caption));
  const known = data.known[card.name].map((each) => picture(ui, each, `A photo of ${card.name}`));
  const next = data.cards.slice(data.cards.indexOf(card) + 1).find(({ state }) => state === "open");
  return h(
    "section.box.stack.question",
    { dataset: { card: card.id } },
    h(
      "div.row.wrapping",
      null,
      h("h3.gap", null, `Is this ${card.name}?`),
      h(
        "div.row.verdicts",
        null,
        reply("Yes", "y", true, "agree"),
        reply("No", "n", false, "flag"),
        button("Skip", "s", () => ui.send({ type: "skip", card: card.id })),
        undo(data, ui),
      ),
    ),
    h(
      "div.comparison",
      null,
      figure("whole", "The whole photo", picture(ui, card.whole, `All of ${card.file}`)),
      figure("asked", card.file, picture(ui, card.crop, card.file, "main")),
      known.length > 0 && figure("known", `This is ${card.name}`, h("div", null, known)),
    ),
    next && h("img", { src: next.whole.url, alt: "", hidden: true }), // so that it is there at once
  );
}

function ending(data, ui, skipped) {
  const toCaptions = (label) =>
    link(ui, "captions", { folder: data.address.folder }, label, { className: "button primary" });
  const again = (label) => button(label, "c", () => ui.send({ type: "continue" }), { kind: "primary" });
  const [title, action] = !data.has_names
    ? ["It knows no name yet", link(ui, "teach", {}, "Teach a name", { className: "button primary" })]
    : !data.captioned
      ? ["Questions come from captioned photos", toCaptions("Caption photos")]
      : data.more + skipped > 0
        ? [`${counted(data.more + skipped, "question")} left`, data.cards.length > 0 && again("Continue")]
        : [running(data).length ? "Nothing to ask so far" : "Nothing left to ask", toCaptions("Read the captions")];
  return h(
    `section.box.ending.${data.cards.length ? "tall" : ""}`,
    null,
    h("h3", null, title),
    h("div.row", null, action, data.can_undo && undo(data, ui)),
  );
}

function tile(card, isCurrent, ui) {
  const select = async () => {
    await ui.send({ type: "select", card: card.id });
    ui.root.querySelector(".question")?.scrollIntoView({ block: "nearest" });
  };
  return h(
    `button.tile.${card.state}`,
    {
      type: "button",
      onclick: select,
      ariaCurrent: isCurrent || undefined,
      title: card.file,
      dataset: { id: card.id },
    },
    picture(ui, card.crop, card.file, "still plain"),
    h("span.clipped", null, `${card.name}${card.state === "open" ? "?" : ""}`),
    card.state in STATES && h("span.badge", null, STATES[card.state]),
  );
}
