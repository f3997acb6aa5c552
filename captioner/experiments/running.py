"""Runs an experiment, and gathers its results."""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from captioner.experiments import own_tables, paper_tables
from captioner.experiments.findings import finding, overall
from captioner.experiments.lab import Lab
from captioner.experiments.markdown import as_markdown
from captioner.experiments.plans import Comparison, Plan, Row, Split
from captioner.experiments.plot import plot_rows
from captioner.experiments.scoring import Scores, score_models
from captioner.families.registry import family_named
from captioner.metrics.bootstrap import interval
from captioner.training.choosing import partial_photos, some_of
from captioner.training.evaluation import RESAMPLES
from synth.core import events, processes
from synth.core.atomic import write_bytes, write_json
from synth.core.devices import choose_device
from synth.core.errors import UserError
from synth.workspace import Workspace

FORMAT = 1
EXPERIMENTS: dict[str, Callable[[Lab], Plan]] = {
    "baseline": paper_tables.baseline,
    "ablation": paper_tables.ablation,
    "seeds": paper_tables.seeds,
    "complete": paper_tables.complete,
    "recipes": own_tables.recipes,
    "default": own_tables.default,
}


def run_experiment(
    workspace: Workspace, name: str, *, out: Path | str | None = None, device: str | None = None, java: bool = True
) -> dict[str, Any]:
    """Train what is missing, and write NAME.json, NAME.md and plots to `out`: by default the workspace's `reports`."""
    if name not in EXPERIMENTS:
        raise UserError(f"'{name}' is not an experiment. Choose {', '.join(EXPERIMENTS)}.")
    with processes.joined(choose_device(device)):
        if processes.count() > 1:
            raise UserError("An experiment is one process. Start several without torchrun, each with its own --device.")
    lab, catalog = Lab(workspace, device), workspace.catalog
    for split in ("val", "test"):
        if not 0 < len(catalog.out_of_domain(split)) < catalog.count(split):
            raise UserError(f"Experiments need both out-of-domain and in-domain captions in the {split} split.")
    folder = Path(out).expanduser() if out else workspace.root / "reports"
    folder.mkdir(parents=True, exist_ok=True)

    plan = EXPERIMENTS[name](lab)
    for number, row in enumerate(plan.rows, 1):
        events.note(f"Row {number} of {len(plan.rows)}: {row.label}")
        for stage in row.stages:
            lab.trained(stage)
    results = {"format": FORMAT, "experiment": name, "title": plan.title, **_setup(lab), **_results(lab, plan, java)}
    write_json(folder / f"{name}.json", results)
    for split in plan.splits:
        plot_rows(results["splits"][split]["rows"], folder / f"{name}-{split}.png")
    write_bytes(folder / f"{name}.md", as_markdown(results).encode())
    events.note(f"The report is in {folder / f'{name}.md'}.")
    return results


def _setup(lab: Lab) -> dict[str, Any]:
    catalog, settings = lab.workspace.catalog, lab.settings
    return {
        "psnoc": version("psnoc"),
        "preset": settings.preset,
        "protocol": settings.data.protocol,
        "features": family_named(settings.train.family).encoder_for(settings, catalog.root).key,
        "paired": len(some_of(catalog.photos("paired"), settings.photos.paired)),
        "partial": len(partial_photos(catalog, most))
        if (most := settings.photos.partial)
        else catalog.count("partial"),
        "resamples": RESAMPLES,
        "settings": settings.model_dump(mode="json", exclude={"data"}),
    }


def _results(lab: Lab, plan: Plan, java: bool) -> dict[str, Any]:
    catalog = lab.workspace.catalog
    splits, means = {}, {}
    unavailable: dict[str, str] = {}
    for split in plan.splits:
        said = [lab.captions(stage, split, row.with_labels) for row in plan.rows for stage in row.stages]
        scored, unavailable = score_models(catalog, split, said, java)
        remaining = iter(scored)
        by_seed = {row.label: [next(remaining) for _ in row.stages] for row in plan.rows}
        means[split] = {
            label: {metric: np.mean([scores[metric] for scores in seeds], axis=0) for metric in seeds[0]}
            for label, seeds in by_seed.items()
        }
        splits[split] = {
            "photos": catalog.count(split),
            "out_of_domain": len(catalog.out_of_domain(split)),
            "rows": [_row(lab, row, split, means[split][row.label], by_seed[row.label]) for row in plan.rows],
        }
    claims = []
    for claim in plan.claims:
        parts = [_difference(comparison, means["test"]) for comparison in claim.comparisons]
        claims.append({"claim": claim.text, "finding": overall([part["finding"] for part in parts]), "parts": parts})
    return {
        "notes": list(plan.notes),
        "splits": splits,
        "claims": claims,
        "differences": [_difference(comparison, means["test"]) for comparison in plan.differences],
        "unavailable": unavailable,
    }


def _row(lab: Lab, row: Row, split: Split, mean: Scores, seeds: list[Scores]) -> dict[str, Any]:
    folders = [lab.trained(stage) for stage in row.stages]
    return {
        "label": row.label,
        "runs": [str(folder) for folder in folders],
        "reads_held_out_captions": folders[0].trained().spec.settings["train.all_captions"],
        "uses_labels": row.with_labels,
        "scores": {
            metric: {
                "value": float(values[0]),
                "interval": interval(values),
                "by_seed": [float(scores[metric][0]) for scores in seeds],
            }
            for metric, values in mean.items()
        },
        "paper": row.paper[split]._asdict() if split in row.paper else None,
    }


def _difference(comparison: Comparison, means: Mapping[str, Scores]) -> dict[str, Any]:
    first, second = comparison.first.label, comparison.second.label
    values = means[first][comparison.metric] - means[second][comparison.metric]
    low, high = interval(values)
    return {
        "first": first,
        "second": second,
        "metric": comparison.metric,
        "value": float(values[0]),
        "interval": [low, high],
        "expected": comparison.expected,
        "finding": comparison.expected and finding(low, high, comparison.expected),
    }
