"""Start: which of the three jobs the user came for, and where each stands."""

from collections.abc import Callable

from review_app import albums, payloads, remedies, runs, session
from review_app.request import Payload, Request
from synth.core.errors import UserError
from synth.data.problems import counted
from synth.review.summary import summarise


def draw(request: Request) -> Payload:
    ways = {"names": _naming_stages, "pairs": _pair_stages, "training": _training_stages}
    return {
        "page": "start",
        "folder": session.root().name,
        "jobs": payloads.jobs(None),
        "ways": {name: _stages_or_problem(stages, request) for name, stages in ways.items()},
    }


def _naming_stages(request: Request) -> list[Payload]:
    photos, _ = albums.photos_or_problem(albums.folder_of(request))
    names, captioned = ", ".join(session.taught()), sum(bool(each.caption) for each in photos)
    known = f"It knows {names}." if names else "Three photos of your pet or product are enough."
    tried = (
        f"Captioned: {counted(captioned, 'photo')}." if captioned else "Read the captions, fix them and export them."
    )
    unsure = sum(bool(each.last.unsure) for each in photos)
    asking = f"It is unsure of {counted(unsure, 'photo')}." if unsure else "Where it is unsure of a name, it asks."
    return [
        _stage("Teach a name", known, names, "teach", "Teach a name"),
        _stage("Caption your photos", tried, captioned, "captions", "Caption photos"),
        _stage("Confirm names", asking, names and captioned and not unsure, "confirm", "Answer the questions"),
    ]


def _pair_stages(request: Request) -> list[Payload]:
    total = judged = missing = 0
    if request.set_name:
        review, missing = summarise(session.store(), request.set_name), request.top_up.missing
        total, judged = review.total, review.total - review.by_status["unreviewed"]
    novel = ", ".join(session.workspace().catalog.novel()) if session.has_data() else ""
    objects = f"To learn: {novel}." if novel else "About 20 photos of a new kind, or photos with captions."
    has_captions = session.has_data() and session.workspace().sources.coco
    made = f"There are {counted(total, 'pair')}." if total else payloads.WHAT_A_PAIR_IS
    made += f" Flagged and not yet replaced: {missing:,}." if missing else ""
    reviewed = f"{judged:,} of {total:,} have a verdict." if total else "Flag the ones that look or read wrong."
    return [
        _stage(
            "Bring photos", objects, novel, *(("data", "Choose objects") if has_captions else ("kinds", "Add a kind"))
        ),
        _stage("Make pairs", made, total and not missing, "pairs", "Top up" if missing else "Generate pairs"),
        _stage("Review them", reviewed, judged, "inspect", "Review the worst"),
    ]


def _training_stages(request: Request) -> list[Payload]:
    steps = runs.steps(request.run) if session.has_data() and any(session.root().glob("runs/*")) else []
    trained = sum(step["state"] == "done" for step in steps)
    stale = next((f" {step['detail']}" for step in steps if step["state"] == "stale"), "")
    standing = f"{trained} of {len(steps)} steps are done.{stale}" if steps else "Three steps, on a CPU or a GPU."
    scores = steps[-1]["scores"] if steps and steps[-1]["state"] == "done" else None
    result = "Compare the captions, and download the model."
    if scores and scores["f1"] is not None:
        result = f"F1 {scores['f1']:.1f} on the {scores['split']} photos."
    return [
        _stage("Train", standing, 0 < trained == len(steps), "train", "Train"),
        _stage("See the results", result, scores, "results" if scores else "train", "Evaluate"),
    ]


def _stages_or_problem(stages: Callable[[Request], list[Payload]], request: Request) -> Payload:
    """What stops one job must not hide the way to the others."""
    try:
        return {"stages": stages(request)}
    except UserError as error:
        return {"stages": [], "problem": remedies.of_error(error)}


def _stage(title: str, standing: str, done: object, page: str, action: str) -> Payload:
    return {"title": title, "standing": standing, "done": bool(done), "page": page, "action": action}
