"""What every page shares: the choice of view and set, errors, jobs, zoom and the folder dialog."""

from dataclasses import asdict
from types import ModuleType
from typing import Any

from review_app import jobs, payloads, session
from review_app.request import Event, Payload, Request
from review_app.views import audit, gallery, groups, inspection, judging, overview, results, start, teach, train, trial
from synth.core.errors import UserError
from synth.data.folders import is_clutter
from synth.pairs.origins import Objection
from synth.pairs.verdicts import REASONS
from synth.review import claims
from synth.review.previews import zoomed

MOST_FOLDERS_SHOWN = 200

# Each has `act`, which takes an event, and `draw`, which gives what frontend/pages draws.
_REVIEWING = {"inspect": inspection, "gallery": gallery, "groups": groups, "audit": audit, "overview": overview}
VIEWS: dict[str, ModuleType] = {
    "start": start,
    "teach": teach,
    "try": trial,
    "train": train,
    **_REVIEWING,
    "results": results,
}


def answer(event: Event, memory: dict[str, Any]) -> Payload:
    request, failed = Request(event, memory, dict(event["address"])), True
    try:
        _act(request)
        failed = False
    except Objection as objection:
        request.dialog = {"kind": "objection", "text": str(objection)}
    except (UserError, OSError) as error:
        request.notices.append(("failed", f"Not saved. {error}" if request.view in _REVIEWING else str(error)))
    common: Payload = {"sets": [], "seen": 0, "failed": failed, "reasons": REASONS, "private": session.is_private()}
    try:
        if session.has_data():
            # Read before the page is, so that a verdict which lands meanwhile counts as one that the tab has not seen.
            common |= {"sets": [each.name for each in session.store().sets()], "seen": session.store().version()[1]}
            if event["type"] == "go" and (loss := session.store().database.loss) and memory.get("loss") != loss:
                memory["loss"] = loss
                request.warn(loss)
        page = _draw(request)
    except (UserError, OSError) as error:
        again = payloads.link("Start again", request.view if request.view in VIEWS else "start", pairs="")
        page = payloads.message("This page cannot be shown", str(error), again)
    said = {name: getattr(request, name) for name in ("address", "notices", "dialog", "reviewer")}
    return common | said | page


def _act(request: Request) -> None:
    event = request.event
    if "edit" in event:
        judging.save_edit(request, event["edit"])
    match event["type"]:
        case "go":
            request.address = {name: value for name, value in event["to"].items() if value}
        case "zoom":
            request.dialog = {"kind": "zoom", "picture": asdict(zoomed(event["key"])), "title": event["title"]}
        case "browse":
            path = session.server_folder(event["path"])
            inside = sorted(
                (each.name, str(each)) for each in path.iterdir() if not is_clutter(each.name) and each.is_dir()
            )
            request.dialog = {"kind": "folder", "path": str(path), "parent": str(path.parent)}
            request.dialog["folders"] = inside[:MOST_FOLDERS_SHOWN]
        case "job":
            jobs.control(event["action"], event["job"])
        case "top-up":
            train.generate(request, "Top up the pairs", "--top-up")
            request.address = {"view": "train", "pairs": request.address["pairs"]}
        case "repaint":
            train.generate(request, "Paint missing pictures", "--repaint")
        case _ if act := getattr(VIEWS.get(request.view), "act", None):
            act(request)


def _draw(request: Request) -> Payload:
    if (view := request.view) not in VIEWS:
        raise UserError(f"There is no page '{view}'.")
    holds_a_pair = view in ("inspect", "audit")
    if request.memory.get("holds_a_pair") and not holds_a_pair:
        claims.release(session.store().database, request.tab)
    request.memory["holds_a_pair"] = holds_a_pair and session.has_data()
    if view in _REVIEWING:
        if request.set_name is None or request.browser.is_empty():
            text = f"{payloads.WHAT_A_PAIR_IS} Make some, and they show up here."
            return payloads.message(
                "There are no pairs yet", text, payloads.link("Make pairs", "train"), command="synth generate"
            )
        if not request.reviewer:
            return payloads.message(
                "Who is reviewing?", "Type your name under Reviewer, at the top. It is saved with each verdict."
            )
    page: Payload = VIEWS[view].draw(request)
    return page
