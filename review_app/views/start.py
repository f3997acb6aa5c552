"""Start: where the work stands, and what to do next."""

from review_app import albums, payloads, runs, session
from review_app.request import Payload, Request
from synth.data.problems import counted
from synth.review.summary import replaceable, summarise


def draw(request: Request) -> Payload:
    photos, _ = albums.photos_or_problem(albums.folder_of(request))
    names, captioned = ", ".join(session.taught()), sum(bool(each.caption) for each in photos)
    known = f"It knows {names}." if names else "Three photos of your pet or product are enough."
    tried = f"Captioned: {counted(captioned, 'photo')}." if captioned else "Read the captions, and correct them."
    return {
        "page": "start",
        "folder": session.root().name,
        "naming": [
            _stage("Teach a name", known, names, "teach", "Teach a name"),
            _stage("Caption your photos", tried, captioned, "captions", "Caption photos"),
        ],
        "training": _training_stages(request.set_name),
        "jobs": payloads.jobs(None),
    }


def _training_stages(set_name: str | None) -> list[Payload]:
    total = judged = missing = 0
    if set_name:
        review, missing = summarise(session.store(), set_name), replaceable(session.store(), set_name)
        total, judged = review.total, review.total - review.by_status["unreviewed"]
    steps = runs.steps() if (has_data := session.has_data()) and any(session.root().glob("runs/*")) else []
    trained = sum(step["state"] == "done" for step in steps)
    stale = next((f" One is stale: {step['detail']}." for step in steps if step["state"] == "stale"), "")
    scores = steps[-1]["scores"] if steps and steps[-1]["state"] == "done" else None
    f1 = scores and scores["f1"]
    data = "The data has been read." if has_data else "A folder of photos with captions, and perhaps boxes."
    made = f"There are {counted(total, 'pair')}." if total else payloads.WHAT_A_PAIR_IS
    made += f" Flagged and not yet replaced: {missing:,}." if missing else ""
    reviewed = f"{judged:,} of {total:,} have a verdict." if total else "Flag the ones that look or read wrong."
    result = "Compare the captions of each step." if f1 is None else f"F1 {f1:.1f} on the test photos."
    return [
        _stage("Bring data", data, has_data, "train", "Choose the data"),
        _stage("Make pairs", made, total and not missing, "train", "Top up" if missing else "Generate pairs"),
        _stage("Review them", reviewed, judged or trained, "inspect", "Review the worst"),
        _stage("Train", f"{trained} of 3 steps are trained.{stale}", 0 < trained == len(steps), "train", "Train"),
        _stage("See the results", result, scores, "results" if scores else "train", "Evaluate"),
    ]


def _stage(title: str, standing: str, done: object, page: str, action: str) -> Payload:
    return {"title": title, "standing": standing, "done": bool(done), "page": page, "action": action}
