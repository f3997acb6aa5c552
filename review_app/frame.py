"""What every page shares: the choice of view and set, errors, jobs, zoom and the folder dialog."""

from dataclasses import asdict
from types import ModuleType
from typing import Any

from review_app import payloads, session
from review_app.request import Event, Payload, Request
from review_app.views import audit, gallery, groups, inspection, judging, overview, results, start, teach, train, trial
from synth.core.errors import UserError
from synth.pairs.origins import Objection
from synth.pairs.verdicts import REASONS
from synth.review import claims
from synth.review.previews import zoomed
from synth.workbench import folders, training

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
            # Before the page is read, so that whatever it misses counts as unseen.
            common |= {"sets": [each.name for each in session.store().sets()], "seen": session.store().version()[1]}
        page = _draw(request)
    except (UserError, OSError) as error:
        again = payloads.link("Start again", request.view if request.view in VIEWS else "start", pairs="")
        page = payloads.message("This page cannot be shown", str(error), again)
    said = {name: getattr(request, name) for name in ("address", "notices", "dialog", "reviewer")}
    return common | said | page


def _act(request: Request) -> None:
    event, bench = request.event, session.bench()
    if "edit" in event:
        judging.save_edit(request, event["edit"])
    match event["type"]:
        case "go":
            request.address = {name: value for name, value in event["to"].items() if value}
        case "zoom":
            request.dialog = {"kind": "zoom", "picture": asdict(zoomed(event["key"])), "title": event["title"]}
        case "browse":
            request.dialog = {"kind": "folder", **asdict(folders.listing(session.server_folder(event["path"])))}
        case "cancel-job":
            bench.cancel(event["job"])
        case "resume-job":
            bench.resume(event["job"])
        case "dismiss-job":
            bench.dismiss(event["job"])
        case "top-up":
            training.top_up(bench, request.set_name)
            request.address = {"view": "train", "pairs": request.address["pairs"]}
        case "repaint":
            training.repaint(bench, request.set_name)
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
            text = "A pair is a photo with a new object pasted in, and its captions. Make some, and they show up here."
            return payloads.message(
                "There are no pairs yet", text, payloads.link("Make pairs", "train"), command="synth generate"
            )
        if not request.reviewer:
            return payloads.message(
                "Who is reviewing?", "Type your name under Reviewer, at the top. It is saved with each verdict."
            )
    page: Payload = VIEWS[view].draw(request)
    return page
