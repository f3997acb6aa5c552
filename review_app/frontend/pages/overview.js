// Counts and charts. Each object, status and reason links to its pairs in the gallery.

import { h } from "../shared/dom.js";
import { bar, command, estimateBox, link } from "../shared/elements.js";
import { term, WORDS } from "../shared/glossary.js";
import { jobsAt, jobsElsewhere } from "../shared/jobs.js";
import { counted, number, spaced } from "../shared/text.js";
import { topUp } from "./pairs.js";

export function overviewPage(data, ui) {
  const { summary, curation } = data;
  const toGallery = (query, text) => link(ui, "gallery", query, text);
  const statuses = ["accepted", "flagged", "unreviewed"];
  const tile = (count, label) => h("div.box", null, h("strong.large", null, number(count)), h("div", null, label));
  const total = (counts) => counts.accepted + counts.flagged + counts.unreviewed;

  const longest = Math.max(...Object.values(summary.by_novel).map(total));
  const objectRow = ([object, counts]) =>
    h(
      "tr",
      null,
      h("td", null, toGallery({ object }, object)),
      h(
        "td.chart",
        null,
        bar(
          statuses.map((status) => [status, counts[status]]),
          longest,
        ),
      ),
      statuses.map((status) => h("td", null, number(counts[status]))),
      h("td", null, h("strong", null, number(counts.curated))),
      h("td", null, data.asked[object] ? number(data.asked[object]) : "–"),
    );
  const reasons = Object.entries(summary.by_reason);
  const reasonRow = ([reason, count]) =>
    h(
      "tr",
      null,
      h("td", null, toGallery({ reason }, spaced(reason))),
      h("td.chart", null, bar([["flagged", count]], reasons[0][1])),
      h("td", null, number(count)),
    );
  const policy = {
    "all-but-flagged": "every pair that is not flagged",
    "accepted-only": "accepted pairs only",
    "under-threshold": `accepted pairs, and unreviewed ones that score under ${curation.threshold}`,
  }[curation.policy];
  const headings = ["", "", ...statuses, "curated", "K"].map((name) =>
    h(`th.${name}`, null, name in WORDS ? term(ui, name) : name),
  );
  const section = (title, ...content) => h("section.box", null, h("h2", null, title), content);

  return h(
    "div.overview",
    null,
    h(
      "div.tiles",
      null,
      tile(summary.curated, `of ${counted(summary.total, "pair")} would train step II`),
      statuses.map((status) =>
        link(
          ui,
          "gallery",
          { status },
          [h("strong.large", null, number(summary.by_status[status])), h("div", null, status)],
          { className: "box" },
        ),
      ),
      tile(summary.captions_edited + summary.captions_flagged, "captions edited or flagged"),
    ),
    h(
      "div.halves",
      null,
      h(
        "div.stack",
        null,
        section(
          "By object",
          h(
            "div.scrolls",
            null,
            h("table", null, h("tr", null, headings), Object.entries(summary.by_novel).map(objectRow)),
          ),
          h("small.muted", null, `K: ${WORDS.K}`),
        ),
        section(
          "Flags by reason",
          reasons.length ? h("table", null, reasons.map(reasonRow)) : h("p.muted", null, "Nothing is flagged."),
        ),
      ),
      h(
        "div.stack",
        null,
        section(
          "What step II trains on",
          h("p", null, `Policy ${curation.policy}: ${policy}. Change it with curation.policy in psnoc.toml.`),
          topUp(data, ui),
          data.top_up.missing > 0 && command(data.command),
          jobsAt(data, ui, "pairs"),
          jobsElsewhere(data, ui, "pairs"),
        ),
        section(
          "Noise in the curated set",
          data.audit?.judged ? estimateBox(data.audit) : h("p.muted", null, "Not measured yet."),
          link(ui, "audit", {}, "Go to the audit"),
        ),
      ),
    ),
  );
}
