"""Results: the captions of evaluated steps, side by side."""

from dataclasses import asdict
from functools import lru_cache

from captioner.training.runs import BASE, EARLIER
from review_app import payloads, remedies, runs, session
from review_app.request import Payload, Request
from synth.data.catalog import Catalog
from synth.review.browsing import one_of, page_within
from synth.review.previews import THUMBNAIL_SIDE, photo_preview
from synth.review.results import OUTCOMES, SPLITS, Comparison, Split, evaluated_steps

PHOTOS_PER_PAGE = 12
MOST_STEPS = 5


def draw(request: Request) -> Payload:
    typed, run = request.address.get, request.run
    evaluated = {split: files for split in SPLITS if (files := evaluated_steps(session.root(), split))}
    own = {split: [name for name in files if name.startswith(f"{run}:")] for split, files in evaluated.items()}
    if not evaluated or (typed("run") and not any(own.values()) and not typed("steps")):
        title = f"Nothing {f'of the run “{run}” ' * bool(evaluated)}has been evaluated yet"
        text = "Each step that you train and evaluate shows up here."
        return payloads.message(title, text, remedies.link("Train", "train"), command="captioner eval")
    split = one_of(typed("split"), evaluated, "evaluated split") or max(evaluated, key=lambda each: bool(own[each]))
    files, comparison = evaluated[split], _comparison(session.workspace().catalog, split)
    asked = [step for each in typed("steps", "").split(",") if (step := one_of(each, files, "evaluated step"))]
    steps = (asked or own[split] or list(files))[:MOST_STEPS]
    novel = one_of(typed("object"), comparison.objects, "object")
    outcome = one_of(typed("outcome"), OUTCOMES, "outcome")
    request.keep("object", novel)
    request.keep("outcome", outcome)
    paths = [files[step] for step in steps]
    rows = comparison.rows(paths, novel, outcome)
    page, pages = page_within(request.page_number, len(rows), PHOTOS_PER_PAGE)
    has_several_runs = len({name.partition(":")[0] for name in files}) > 1
    return {
        "page": "results",
        "split": split,
        "steps": steps,
        "titles": {name: _title(name, has_several_runs) for name in files},
        "choices": {"steps": list(files), "split": [*evaluated], "object": comparison.objects, "outcome": OUTCOMES},
        "stale": {name: found for name in steps if (found := _staleness(*name.split(":")))},
        "most_steps": MOST_STEPS,
        "model": runs.model_label(run),
        "has_references": comparison.has_references,
        "tallies": comparison.tallies(paths, novel),
        "rows": [
            {
                **asdict(row),
                "photo_id": str(row.photo_id),
                "picture": asdict(photo_preview(session.photo, row.photo_id, THUMBNAIL_SIDE)),
            }
            for row in rows[(page - 1) * PHOTOS_PER_PAGE : page * PHOTOS_PER_PAGE]
        ],
        "matching": len(rows),
        "paging": (page, pages),
    }


def _title(name: str, with_run: bool) -> str:
    run, step = name.split(":")
    title = "before training" if step == BASE else f"after {runs.title_of(step)}"
    return f"{run}: {title}" if with_run else title[0].upper() + title[1:]


def _staleness(run: str, step: str) -> Payload | None:
    if EARLIER in run:  # it is kept to compare with, and never trained again
        return None
    found = next((each for each in runs.steps(run) if each["step"] == step and each["state"] == "stale"), None)
    return found and {"text": found["detail"], "buttons": [remedies.link("Train it again", "train", run=run)]}


@lru_cache(maxsize=len(SPLITS))
def _comparison(catalog: Catalog, split: Split) -> Comparison:
    return Comparison(catalog, split)
