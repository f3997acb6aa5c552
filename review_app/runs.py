"""Where each step of a run stands, with its scores, its curves and its model."""

import io
import zipfile
from functools import lru_cache
from itertools import pairwise
from math import ceil, isfinite
from pathlib import Path
from typing import Any

from captioner.settings import PRETRAINED_FAMILY
from captioner.training.runs import BASE, DEFAULT_RUN, StepFolder
from captioner.training.status import StepStatus, newest_of_line, run_status
from review_app import jobs, session
from synth.data.coco import read_json
from synth.jobs.records import Job
from synth.jobs.running import RESTARTED_AT
from synth.review.results import SPLITS

MOST_POINTS = 200
_TITLES = {"step1": "step I", "step2": "step II", "step3": "step III", "step3-sol2": "step III", BASE: "the base"}

Curves = dict[str, list[tuple[int, float]]]


def names() -> list[str]:
    return sorted({DEFAULT_RUN, *(path.name for path in session.root().glob("runs/*") if path.is_dir())})


def title_of(step: str) -> str:
    """Added kinds have a step III of their own, so its variant says nothing there."""
    is_usual = step == "step3-xe" and session.workspace().catalog.added()
    return _TITLES.get("step3" if is_usual else step, f"step III ({step.partition('-')[2]})")


def steps(run: str) -> list[dict[str, Any]]:
    """Beside the states of `captioner status`, a step can be "training" or "waiting" for its turn."""
    statuses, shown = _statuses(run), list[dict[str, Any]]()
    due = _due(run, statuses)
    for status in statuses:
        folder = StepFolder(session.root(), run, status.step)
        record, state = folder.record(), "waiting" if status.step in due[1:] else status.state
        chosen = record and state in ("done", "stale") and status.step not in due and record.chosen
        shown.append(
            {
                "step": status.step,
                "title": title_of(status.step),
                "state": "training" if status.step in due[:1] else state,
                "detail": None if status.step in due else _detail(run, status),
                "can_train": not shown or bool(record) or any(each["is_trained"] for each in shown[:2][-1:]),
                "is_trained": bool(record),
                "scores": _scores(folder),
                "kept": chosen and chosen.model_dump(include={"iteration", "cider", "f1"}),
            }
        )
    return shown


def _statuses(run: str) -> list[StepStatus]:
    folders = *session.root().glob("runs/*/*"), *session.root().glob("runs/*/*/unfinished")
    pairs = jobs.latest_id() if jobs.is_busy("training") else session.store().version()  # a job may add many a second
    return _cached_statuses(run, (session.stamp(), *map(session.modified, folders), pairs))


@lru_cache(maxsize=8)
def _cached_statuses(run: str, _stamp: object) -> list[StepStatus]:
    """It reads every training caption."""
    return run_status(session.workspace(), run)[0]


def _due(run: str, statuses: list[StepStatus]) -> list[str]:
    """The steps that a running job has yet to finish. It is at the first."""
    for job in jobs.listed("training"):
        words = _words_of(job)
        if (job.state, job.name, _value(words, "--run") or DEFAULT_RUN) != ("running", "train", run):
            continue
        asked = [each for each in statuses if each.step[:5] in words or "all" in words]
        asked = asked[1:] if "all" in words and "--from" in words else asked
        began = float(_value(words, RESTARTED_AT) or job.started)
        for place, each in enumerate(asked):
            written = session.modified(StepFolder(session.root(), run, each.step).record_file) / 1e9
            if each.state != "done" or ("--restart" in words and written < began):
                return [later.step for later in asked[place:]]
    return []


def _words_of(job: Job) -> list[str]:
    return [word for argument in job.command.arguments for word in argument.split("=", 1)]


def _value(words: list[str], flag: str) -> str | None:
    return next((value for name, value in pairwise(words) if name == flag), None)


def _detail(run: str, status: StepStatus) -> str | None:
    if status.state == "stale":
        return f"Out of date: {_first_cause(run, status)}."
    if status.state == "done" and status.detail:
        opening = {"iteration": "Kept the checkpoint of", "nothing": "It had"}.get(status.detail.split()[0], "It")
        return f"{opening} {status.detail}."
    return None


def _first_cause(run: str, status: StepStatus) -> str:
    """A step that is stale through its parent gives the parent's cause."""
    parent, _, rest = (status.detail or "").partition(" ")
    if ":" not in parent:
        return status.detail or ""
    other, step = parent.split(":")
    title = title_of(step) if other == run else f"{title_of(step)} of {other}"
    before = next((each for each in _statuses(other) if each.step == step and each.state == "stale"), None)
    if rest == "is stale" and before and step < status.step:
        return f"{title} is too, since {_first_cause(other, before)}"
    return f"{title} {rest}"


def _scores(folder: StepFolder) -> dict[str, Any] | None:
    """A library has no test photos, and perhaps no references. Its kinds are counted on their kept photos."""
    for split in SPLITS:
        if (path := folder.path / f"scores-{split}.json").is_file():
            report = read_json(path)
            outside, inside = report["out_of_domain"], report["in_domain"]
            scores = {"f1": outside.get("f1"), "outside": outside.get("cider"), "inside": inside.get("cider")}
            return scores | {"split": split, "kinds": report.get("added", {})}
    return None


def model_label(run: str) -> str | None:
    """What the run's newest model is called, if it has one."""
    if (folder := StepFolder.named(session.workspace(), run)).record() is None:
        return None
    return "adapter" if folder.family() == PRETRAINED_FAMILY else "model"


def packed_model(run: str) -> tuple[str, bytes]:
    """The model that `captioner caption --run` would use, as a zip of one folder, and the zip's name."""
    (folder := StepFolder.named(session.workspace(), run)).trained()
    model, name = newest_of_line(folder).model, f"{model_label(run)}-{run}"
    with zipfile.ZipFile(packed := io.BytesIO(), "w", strict_timestamps=False) as archive:
        for path in sorted(model.rglob("[!.]*")):
            archive.write(path, Path(name, path.relative_to(model)))
    return f"{name}.zip", packed.getvalue()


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
