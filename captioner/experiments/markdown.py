"""An experiment's results as a Markdown report."""

from collections.abc import Mapping, Sequence
from typing import Any

from captioner.experiments.findings import SAME_WITHIN
from synth.publishing.markdown import literal

METRICS = {
    "out_spice": "Out: SPICE",
    "out_meteor": "Out: METEOR",
    "out_cider": "Out: CIDEr",
    "f1": "F1",
    "micro_f1": "Micro-F1",
    "in_spice": "In: SPICE",
    "in_meteor": "In: METEOR",
    "in_cider": "In: CIDEr",
    "bad_endings": "Ends badly, %",
}
WITH_INTERVAL = ("out_cider", "f1", "micro_f1", "in_cider")
PAPER_COLUMN = ("out_cider", "f1", "in_cider")
MARKS = {
    "reads_held_out_captions": ("†", "has read the held-out captions"),
    "uses_labels": ("‡", "uses the photos' labels at test time"),
}
SPLIT_TITLES = {"val": "Validation", "test": "Test"}
EXPECTED = {"higher": "Above 0", "lower": "Below 0", "same": f"Within ±{SAME_WITHIN}"}

Json = Mapping[str, Any]


def as_markdown(results: Json) -> str:
    name = results["experiment"]
    blocks = [
        f"# {results['title']}",
        f"`captioner experiment {name}`, with psnoc {results['psnoc']}, preset `{results['preset']}`, protocol "
        f"`{results['protocol']}`, features {literal(results['features'])}, and {results['paired']:,} paired and "
        f"{results['partial']:,} partial photos. [{name}.json]({name}.json) has every setting and figure.",
        f"Brackets hold 95% intervals from {results['resamples']:,} resamples of the photos, the same for every row. "
        "They leave out the variation between seeds. Out and In are out-of-domain and in-domain.",
        *results["notes"],
        *(f"{metric.upper()} is left out. {literal(reason)}" for metric, reason in results["unavailable"].items()),
    ]
    for split, scored in results["splits"].items():
        rows = scored["rows"]
        blocks += [
            f"## {SPLIT_TITLES[split]}: {scored['photos']:,} photos, {scored['out_of_domain']:,} out-of-domain",
            _scores(rows),
            " ".join(
                f"{sign} {text.capitalize()}." for key, (sign, text) in MARKS.items() if any(r[key] for r in rows)
            ),
            *(["A row with several seeds is their mean. Each seed:", _seeds(rows)] if len(rows[0]["runs"]) > 1 else []),
            f"![The scores of each row]({name}-{split}.png)",
        ]
    if results["differences"]:
        blocks += ["## Differences on the test split", _differences(results["differences"])]
    if results["claims"]:
        blocks.append("## The paper's claims, on the test split")
    for claim in results["claims"]:
        blocks += [f"{claim['claim']} **{claim['finding'].capitalize()}.**", _differences(claim["parts"])]
    return "\n\n".join(filter(None, blocks)) + "\n"


def marked(row: Json) -> str:
    return " ".join([row["label"], *(sign for key, (sign, _) in MARKS.items() if row[key])])


def _scores(rows: Sequence[Json]) -> str:
    metrics = [metric for metric in METRICS if metric in rows[0]["scores"]]
    header = ["", *(METRICS[metric] for metric in metrics)]
    lines = [[marked(row), *(_figure(row["scores"][m], m in WITH_INTERVAL) for m in metrics)] for row in rows]
    if any(row["paper"] for row in rows):
        header.append("The paper's, on full COCO: Out CIDEr / F1 / In CIDEr")
        for line, row in zip(lines, rows, strict=True):
            line.append(" / ".join(f"{row['paper'][metric]:.1f}" for metric in PAPER_COLUMN) if row["paper"] else "")
    return _table(header, lines)


def _seeds(rows: Sequence[Json]) -> str:
    lines = [
        [marked(row), *(", ".join(f"{value:.1f}" for value in row["scores"][m]["by_seed"]) for m in WITH_INTERVAL)]
        for row in rows
    ]
    return _table(["", *(METRICS[metric] for metric in WITH_INTERVAL)], lines)


def _differences(differences: Sequence[Json]) -> str:
    judged = bool(differences[0]["expected"])
    lines = [
        [each["first"], each["second"], METRICS[each["metric"]], _figure(each, True, "+")]
        + ([EXPECTED[each["expected"]], each["finding"]] if judged else [])
        for each in differences
    ]
    return _table(["Row", "Less row", "Score", "Difference", *(["Claimed", "Finding"] if judged else [])], lines)


def _figure(score: Json, with_interval: bool, sign: str = "") -> str:
    low, high = score["interval"]
    return f"{score['value']:{sign}.1f}" + (f" [{low:{sign}.1f}, {high:{sign}.1f}]" if with_interval else "")


def _table(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *lines))
