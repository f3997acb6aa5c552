"""Results: the captions of evaluated steps, side by side."""

from dataclasses import asdict
from functools import lru_cache

from review_app import payloads, remedies, runs, session
from review_app.request import Payload, Request
from synth.data.catalog import Catalog
from synth.review.browsing import one_of, page_within
from synth.review.previews import THUMBNAIL_SIDE, photo_preview
from synth.review.results import OUTCOMES, SPLITS, Comparison, Split, evaluated_steps

PHOTOS_PER_PAGE = 12
MOST_STEPS = 5


def draw(request: Request) -> Payload:
    root, typed = session.root(), request.address.get
    if not (splits := [split for split in SPLITS if evaluated_steps(root, split)]):
        text = "Each step that you train and evaluate shows up here."
        return payloads.message(
            "Nothing has been evaluated yet", text, remedies.link("Train", "train"), command="captioner eval"
        )
    split = one_of(typed("split"), splits, "evaluated split") or splits[0]
    files, comparison = evaluated_steps(root, split), _comparison(session.workspace().catalog, split)
    asked = [step for each in typed("steps", "").split(",") if (step := one_of(each, files, "evaluated step"))]
    steps = (asked or list(files))[:MOST_STEPS]
    novel, outcome = (
        one_of(typed("object"), comparison.objects, "object"),
        one_of(typed("outcome"), OUTCOMES, "outcome"),
    )
    request.keep("object", novel)
    request.keep("outcome", outcome)
    paths = [files[step] for step in steps]
    rows = comparison.rows(paths, novel, outcome)
    page, pages = page_within(request.page_number, len(rows), PHOTOS_PER_PAGE)
    return {
        "page": "results",
        "steps": steps,
        "choices": {"steps": list(files), "split": splits, "object": comparison.objects, "outcome": OUTCOMES},
        "stale": {
            name: each["detail"]
            for run in {name.partition(":")[0] for name in steps}
            for each in runs.steps(run)
            if each["state"] == "stale" and (name := f"{run}:{each['step']}") in steps
        },
        "most_steps": MOST_STEPS,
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


@lru_cache(maxsize=len(SPLITS))
def _comparison(catalog: Catalog, split: Split) -> Comparison:
    return Comparison(catalog, split)
