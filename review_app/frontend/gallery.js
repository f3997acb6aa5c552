// A page of pairs. Click selects, Shift+click selects a run, and the verdict keys act on the selection.

function galleryView(data, ui) {
  const selected = new Set();
  let allMatching = false;
  let lastClicked = 0;

  const size = () => (allMatching ? data.matching : selected.size);
  const judge = (reason) => ui.judge({ type: "judge", reason, ids: allMatching ? null : [...selected], count: size() });
  const select = (cards, on, everything = false) => {
    for (const card of cards) on ? selected.add(card.id) : selected.delete(card.id);
    allMatching = everything;
    refresh();
  };
  const click = (place) => (event) => {
    const from = event.shiftKey ? lastClicked : place;
    select(data.cards.slice(Math.min(from, place), Math.max(from, place) + 1), !selected.has(data.cards[place].id));
    lastClicked = place;
  };

  const cards = data.cards.map((card, place) =>
    h(
      `div.card.selectable.${card.status}`,
      { onclick: click(place), dataset: { pair: card.id }, title: [card.caption, ...card.signals].join("\n") },
      picture(card.picture, card.caption, "result"),
      h("input", { type: "checkbox", ariaLabel: `Select ${card.id}` }),
      card.status !== "unreviewed" && statusBadge(card.status, card.reason),
      h(
        "div.row",
        null,
        noiseBadge(card.noise),
        h("span.gap.clipped", null, link(data, ui, "inspect", { pair: card.id }, `${card.candidate} → ${card.novel}`)),
      ),
      h("p", null, card.caption),
    ),
  );
  const toolbar = h("div.row.toolbar");

  function refresh() {
    for (const card of cards) {
      const on = selected.has(card.dataset.pair);
      card.classList.toggle("selected", on);
      card.querySelector("input").checked = on;
    }
    const wholePage = selected.size === cards.length;
    const tools = size()
      ? [
          h("strong", null, `${number(size())} selected`),
          wholePage && size() < data.matching &&
            button(`Select all ${number(data.matching)}`, null, () => select(data.cards, true, true)),
          h("span.gap"),
          button("Accept", "a", () => judge(null), { kind: "accept" }),
          flagButtons(data, judge),
          button("Clear", "Escape", () => select(data.cards, false)),
        ]
      : [
          h("strong", null, counted(data.matching, "pair")),
          h("span.muted.gap", null, cards.length ? "Worst first. Click to select, Shift+click for a run." : "Loosen the filters."),
          button("Select page", "s", () => select(data.cards, true), { disabled: !cards.length }),
          button("Undo", "u", () => ui.send({ type: "undo" })),
          pager(data, ui),
        ];
    toolbar.replaceChildren(...tools.flat().filter(Boolean));
  }

  refresh();
  return h("div.gallery", { dataset: { page: data.page } }, toolbar, h("div.grid", null, cards));
}
