// A page of pairs. Click selects, Shift+click selects a run, and the verdict keys act on the selection.

import { h } from "../shared/dom.js";
import { button, flagButtons, link, noiseBadge, pager, picture, statusBadge } from "../shared/elements.js";
import { filter, form, labelled, menu, refine, textField } from "../shared/forms.js";
import { term } from "../shared/glossary.js";
import { counted, number, spaced } from "../shared/text.js";

export function galleryPage(data, ui) {
  // With `allBut`, the marked pairs are those left out of all that match.
  const { marked = new Set(), allBut = false, lastClicked = 0 } = ui.local;
  const isSelected = (card) => marked.has(card.id) !== allBut;
  const size = allBut ? data.matching - marked.size : marked.size;
  const judge = (reason) => ui.judge({ type: "judge", reason, ids: [...marked], all_but: allBut, count: size });
  const select = (cards, on, changes) => {
    for (const card of cards) on !== allBut ? marked.add(card.id) : marked.delete(card.id);
    ui.update({ marked, ...changes });
  };
  const click = (place) => (event) => {
    const from = event.shiftKey ? lastClicked : place;
    select(data.cards.slice(Math.min(from, place), Math.max(from, place) + 1), !isSelected(data.cards[place]), {
      lastClicked: place,
    });
  };
  const tile = (card, place) =>
    h(
      `div.card.selectable.repeats.${card.status}.${isSelected(card) ? "selected" : ""}`,
      { onclick: click(place), dataset: { pair: card.id }, title: [card.caption, ...card.signals].join("\n") },
      h("input", { type: "checkbox", ariaLabel: `Select ${card.id}`, checked: isSelected(card) }),
      picture(ui, card.picture, card.caption, "result.selects"),
      h(
        "div.row",
        null,
        noiseBadge(card.noise),
        h("span.gap.clipped", null, link(ui, "inspect", { pair: card.id }, `${card.candidate} → ${card.novel}`)),
      ),
      h("p", null, card.caption),
      card.status !== "unreviewed" && statusBadge(card.status, card.reason),
    );
  const tools = size
    ? [
        h("strong", null, `${number(size)} selected`),
        size < data.matching &&
          button(`Select all ${number(data.matching)}`, null, () => ui.update({ marked: new Set(), allBut: true })),
        h("span.gap"),
        button("Accept", "a", () => judge(null), { kind: "accept" }),
        flagButtons(data, judge),
        button("Clear", "Escape", () => ui.update({ marked: new Set(), allBut: false })),
      ]
    : [
        h("strong", null, counted(data.matching, "pair")),
        h(
          "span.muted.gap",
          null,
          data.matching ? "Worst first. Click to select, Shift+click for a run." : "Loosen the filters.",
        ),
        button("Select page", "s", () => select(data.cards, true), { disabled: !data.matching }),
        button("Undo", "u", () => ui.send({ type: "undo" })),
        pager(data, ui),
      ];
  return h(
    "div.gallery",
    { dataset: { page: data.paging[0] } },
    galleryFilters(data, ui),
    h("div.row.toolbar", { dataset: { id: size ? "selection" : "listing" } }, tools),
    h("div.grid", null, data.cards.map(tile)),
  );
}

function galleryFilters(data, ui) {
  const tenths = Array.from({ length: 11 }, (_, tenth) => tenth / 10);
  const score = (label, place) => {
    const choices = [...new Set([...tenths, data.scores[place]])].sort().map(String);
    return menu(label, choices, `${data.scores[place]}`, (value) =>
      refine(data, ui, { score: data.scores.with(place, value).join() }),
    );
  };
  const search = () => refine(data, ui, { words: ui.local.words ?? data.address.words });
  const explained = (word, label, control) => h("div.field", null, h("span", null, term(ui, word, label)), control);
  const candidates = menu("Candidate", [["", "Any"], ...data.candidates], data.address.candidate, (candidate) =>
    refine(data, ui, { candidate }),
  );
  return form(
    "filters",
    search,
    filter(data, ui, "Object", "object", data.objects),
    explained("candidate", "Candidate", candidates),
    filter(data, ui, "Status", "status", data.statuses),
    filter(
      data,
      ui,
      "Reason",
      "reason",
      data.reasons.map((reason) => [reason, spaced(reason)]),
    ),
    explained(
      "noise score",
      "Noise score",
      h("div.row", null, score("Lowest score", 0), "to", score("Highest score", 1)),
    ),
    labelled(
      "Words in a caption",
      textField(ui, "words", data.address.words, { type: "search", placeholder: "Type, then press Enter" }),
    ),
  );
}
