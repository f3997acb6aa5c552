"""Where each step of a run stands, with its scores and curves."""

from dataclasses import asdict
from functools import lru_cache
from math import ceil, isfinite
from pathlib import Path
from typing import Any

from captioner.training.runs import DEFAULT_RUN, StepFolder
from captioner.training.status import StepStatus, run_status
from review_app import jobs, session
from synth.data.coco import read_json

MOST_POINTS = 200

Curves = dict[str, list[tuple[int, float]]]


def names() -> list[str]:
    return sorted({DEFAULT_RUN, *(path.name for path in session.root().glob("runs/*") if path.is_dir())})


def steps(run: str = DEFAULT_RUN) -> list[dict[str, Any]]:
    folders = *session.root().glob("runs/*/*"), *session.root().glob("runs/*/*/unfinished")
    stamp = session.stamp(), *map(session.modified, folders), jobs.is_busy("training") or session.store().version()
    return [asdict(each) | {"scores": _scores(run, each.step)} for each in _statuses(run, stamp)]


@lru_cache(maxsize=8)
def _statuses(run: str, _stamp: object) -> list[StepStatus]:
    """Cached, since it reads every training caption."""
    return run_status(session.workspace(), run)[0]


def _scores(run: str, step: str) -> dict[str, float | None] | None:
    if not (path := StepFolder(session.root(), run, step).path / "scores-test.json").is_file():
        return None
    outside, inside = map(read_json(path).get, ("out_of_domain", "in_domain"))
    return {"f1": outside.get("f1"), "outside": outside.get("cider"), "inside": inside.get("cider")}


def curves(run: str, step: str) -> Curves:
    folder = StepFolder(session.root(), run, step).path / "curves"
    sizes = tuple((path, path.stat().st_size) for path in folder.glob("*tfevents*"))
    return _curves(folder, sizes) if sizes else {}


@lru_cache(maxsize=16)
def _curves(folder: Path, _sizes: object) -> Curves:
    from tensorboard.backend.event_processing.event_accumulator import SCALARS, EventAccumulator

    events, found = EventAccumulator(str(folder), {SCALARS: 0}).Reload(), {}
    for name in events.Tags()[SCALARS]:
        if points := [(each.step, each.value) for each in events.Scalars(name) if isfinite(each.value)]:
            found[name] = points[:: -ceil(len(points) / MOST_POINTS)][::-1]  # thinned so that the last point stays
    return found
