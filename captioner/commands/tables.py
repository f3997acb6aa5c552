"""Reports as tables."""

from collections.abc import Mapping
from typing import Any

from captioner.metrics.bootstrap import CONFIDENCE
from synth.core import events
from synth.terminal import output

NAMES = {
    "spice": "SPICE",
    "meteor": "METEOR",
    "cider": "CIDEr",
    "f1": "F1",
    "micro_f1": "Micro-F1",
    "bleu4": "BLEU-4",
    "rouge_l": "ROUGE-L",
}
DOMAIN_NAMES = {"out_of_domain": "Out-of-domain", "in_domain": "In-domain"}


def print_scores(report: Mapping[str, Any]) -> None:
    """Print a report of `score_split`: the paper's table, then each novel object."""
    metrics = ("spice", "meteor", "cider", "f1", "micro_f1")
    rows: list[list[object]] = []
    for domain, name in DOMAIN_NAMES.items():
        scores = report[domain]
        rows.append([name, f"{scores['photos']:,}", *(scores.get(metric, "") for metric in metrics)])
        if intervals := {metric: f"{low:.1f}–{high:.1f}" for metric, (low, high) in scores["intervals"].items()}:
            rows.append([f"  {CONFIDENCE}% interval", "", *(intervals.get(metric, "") for metric in metrics)])
    output.print_table(["", "Photos", *(NAMES[metric] for metric in metrics)], rows)
    columns = ("precision", "recall", "f1", "support")
    output.print_table(
        ["Novel object", *(column.capitalize() for column in columns)],
        ([name, *(scores[column] for column in columns)] for name, scores in report["per_class"].items()),
    )
    print_caveats(report)


def print_domains(reports: Mapping[str, Mapping[str, Any]]) -> None:
    metrics = ("cider", "bleu4", "rouge_l", "meteor", "spice")
    output.print_table(
        ["", "Photos", *(NAMES[metric] for metric in metrics)],
        [[name, f"{each['photos']:,}", *(each[metric] for metric in metrics)] for name, each in reports.items()],
    )


def print_caveats(report: Mapping[str, Any]) -> None:
    for metric, reason in report["unavailable"].items():
        events.note(f"No {NAMES[metric]}: {reason}")
    for warning in report["warnings"]:
        events.warn(warning)
