// A page of pairs. Click selects, Shift+click selects a run, and the verdict keys act on the selection.

import { h } from "../shared/dom.js";
import { button, flagButtons, link, noiseBadge, pager, picture, statusBadge } from "../shared/elements.js";
import { form, labelled, menu, textField } from "../shared/forms.js";
import { term } from "../shared/glossary.js";
import { counted, number, spaced } from "../shared/text.js";

export function galleryPage(data, ui) {
  // The selection belongs to the filters, on whichever page. With `allBut`, the marked pairs are those left out of it.
  const { page: _, run: __, ...filters } = data.address;
  const selection = ui.draft("selection", Object.entries(filters).sort());
  const { ids = [], allBut = false, lastClicked } = selection.values;
  const marked = new Set(ids);
  const isSelected = (card) => marked.has(card.id) !== allBut;
  const size = allBut ? data.matching - marked.size : marked.size;
  const judge = (reason) => ui.judge({ type: "judge", reason, ids, all_but: allBut, count: size }, selection);
  const select = (cards, on, changes) => {
    for (const card of cards) on !== allBut ? marked.add(card.id) : marked.delete(card.id);
    selection.set({ ids: [...marked], ...changes });
  };
  const click = (place) => (event) => {
    const last = data.cards.findIndex((card) => card.id === lastClicked);
    const from = event.shiftKey && last >= 0 ? last : place;
    select(data.cards.slice(Math.min(from, place), Math.max(from, place) + 1), !isSelected(data.cards[place]), {
      lastClicked: data.cards[place].id,
    });
  };
  const tile = (card, place) =>
    h(
      `div.card.selectable.repeats.${card.status}.${isSelected(card) ? "selected" : ""}`,
      {
        key: card.id,
        onclick: click(place),
        dataset: { pair: card.id },
        title: [card.caption, ...card.signals].join("\n"),
      },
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
  // Selecting changes nothing above the grid, so no card moves under the pointer.
  const toolbar = h(
    "div.row.toolbar",
    null,
    h("strong", null, counted(data.matching, "pair")),
    h(
      "span.muted.gap",
      null,
      data.matching ? "Worst first. Click to select, Shift+click for a run." : "Loosen the filters.",
    ),
    button("Select page", "s", () => select(data.cards, true), { disabled: !data.matching }),
    button("Undo", "u", () => ui.send({ type: "undo" })),
    pager(data, ui),
  );
  const verdicts = h(
    "div.row.verdicts",
    null,
    h("strong", null, `${number(size)} selected`),
    size < data.matching &&
      button(`Select all ${number(data.matching)}`, null, () => selection.set({ ids: [], allBut: true })),
    h("span.gap"),
    button("Accept", "a", () => judge(null), { kind: "accept" }),
    flagButtons(data, judge),
    button("Clear", "Escape", () => selection.clear()),
  );
  return h(
    "div.gallery",
    { dataset: { page: data.paging[0] } },
    galleryFilters(data, ui),
    toolbar,
    h("div.grid", null, data.cards.map(tile)),
    size > 0 && verdicts,
  );
}

function galleryFilters(data, ui) {
  // Words that are typed apply along with whichever filter is changed next.
  const typed = ui.draft("words", data.address.words);
  const refine = (changes) =>
    ui.sendInTurn({ type: "go", to: { ...data.address, page: "", ...typed.values, ...changes } }, typed);
  const choice = (label, name, choices) =>
    menu(label, [["", "Any"], ...choices], data.address[name], (value) => refine({ [name]: value }));
  const tenths = Array.from({ length: 11 }, (_, tenth) => tenth / 10);
  const score = (label, place) => {
    const choices = [...new Set([...tenths, data.scores[place]])].sort().map(String);
    const choose = (value) => refine({ score: data.scores.with(place, value).join() });
    return menu(label, choices, `${data.scores[place]}`, choose);
  };
  const explained = (word, label, control) => h("div.field", null, h("span", null, term(ui, word, label)), control);
  const reasons = data.reasons.map((reason) => [reason, spaced(reason)]);
  return form(
    "filters",
    refine,
    labelled("Object", choice("Object", "object", data.objects)),
    explained("candidate", "Candidate", choice("Candidate", "candidate", data.candidates)),
    labelled("Status", choice("Status", "status", data.statuses)),
    labelled("Reason", choice("Reason", "reason", reasons)),
    explained(
      "noise score",
      "Noise score",
      h("div.row", null, score("Lowest score", 0), "to", score("Highest score", 1)),
    ),
    labelled(
      "Words in a caption",
      textField(typed, "words", data.address.words, { type: "search", placeholder: "Type, then press Enter" }),
    ),
  );
}
