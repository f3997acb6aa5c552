// Photos down the side, evaluated steps across the top.

function resultsView(data, ui) {
  const badge = (outcome, text) => h(`span.badge.${outcome.split(" ")[0]}`, null, text);
  const heading = (step, place) =>
    h(
      "th",
      null,
      h("div", null, step),
      ["hit", "miss", "false mention"].map((outcome) => badge(outcome, `${number(data.tallies[place][outcome] ?? 0)} ${outcome}`)),
    );
  const prediction = ({ caption, outcomes }) =>
    h(
      "td",
      null,
      caption === null ? h("p.muted", null, "No caption was saved.") : h("p", null, caption),
      Object.entries(outcomes).map(([object, outcome]) => badge(outcome, `${object}: ${outcome}`)),
    );
  const row = (result) =>
    h(
      "tr",
      null,
      h("td", { title: `Photo ${result.photo_id}` }, picture(result.picture, `Photo ${result.photo_id}`)),
      result.predictions.map(prediction),
      h("td.muted", { title: result.references.join("\n") }, result.references.slice(0, 2).map((text) => h("p", null, text))),
    );
  return h(
    "div.results",
    null,
    h(
      "div.row.toolbar",
      null,
      h("strong", null, counted(data.matching, "photo")),
      h("span.muted.gap", null, data.matching ? "Those on which the steps differ come first." : "Loosen the filters."),
      pager(data, ui),
    ),
    h("table", null, h("tr", null, h("th"), data.steps.map(heading), h("th", null, "References")), data.rows.map(row)),
  );
}
