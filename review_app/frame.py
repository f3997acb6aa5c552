"""What every page shares: the choice of view and set, errors, jobs and the folder dialog."""

import logging
from types import ModuleType
from typing import Any

from review_app import jobs, orders, payloads, remedies, session
from review_app.request import Event, Payload, Request
from review_app.views import (
    audit,
    captions,
    confirm,
    data,
    gallery,
    groups,
    inspection,
    judging,
    kinds,
    overview,
    pairs,
    results,
    start,
    teach,
    train,
)
from synth.core.errors import UserError
from synth.data.folders import is_clutter
from synth.pairs.origins import Objection
from synth.pairs.verdicts import REASONS
from synth.review import claims

MOST_FOLDERS_SHOWN = 200

# Each has `draw`, which gives what frontend/pages draws. It may have `act` for events, and `receive` for uploads.
_REVIEWING = {"inspect": inspection, "gallery": gallery, "groups": groups, "audit": audit, "overview": overview}
VIEWS: dict[str, ModuleType] = {
    "start": start,
    "teach": teach,
    "captions": captions,
    "confirm": confirm,
    "kinds": kinds,
    "data": data,
    "pairs": pairs,
    **_REVIEWING,
    "train": train,
    "results": results,
}


def answer(event: Event, memory: dict[str, Any]) -> Payload:
    request, failed = Request(event, memory, dict(event["address"])), True
    latest_job = jobs.latest_id()
    try:
        _act(request)
        orders.attend()
        failed = False
    except Objection as objection:
        request.dialog = {"kind": "objection", "text": str(objection)}
    except Exception as error:
        notice = {"kind": "failed", **_explained(error)}
        is_verdict = request.view in _REVIEWING and event.get("view", request.view) in _REVIEWING and "job" not in event
        request.notices.append(notice | {"text": f"Not saved. {notice['text']}"} if is_verdict else notice)
    common: Payload = {"sets": [], "seen": 0, "failed": failed, "reasons": REASONS, "private": session.is_private()}
    common["started"] = None if (started := jobs.latest_id()) == latest_job else started
    try:
        if session.has_data():
            # Read before the page is, so that a verdict which lands meanwhile counts as one that the tab has not seen.
            common |= {"sets": [each.name for each in session.store().sets()], "seen": session.store().version()[1]}
            if event["type"] == "go" and (loss := session.store().database.loss) and memory.get("loss") != loss:
                memory["loss"] = loss
                request.warn(loss)
        page = _draw(request)
    except Exception as error:
        page = _instead_of_the_page(request, error)
    said = {name: getattr(request, name) for name in ("address", "notices", "dialog", "download", "reviewer")}
    return common | said | {"reviews": request.view in _REVIEWING} | page


def _explained(error: Exception) -> Payload:
    """Even after a fault of ours, the page must answer, or the tab would wait for good."""
    if isinstance(error, UserError | OSError):
        return remedies.of_error(error)
    logging.getLogger(__name__).error("The app failed.", exc_info=error)
    return remedies.explained(f"psnoc itself failed: {error!r:.200}. The terminal that runs the app has the details.")


def _instead_of_the_page(request: Request, error: Exception) -> Payload:
    found = _explained(error)
    again = remedies.link("Start again", request.view if request.view in VIEWS else "start", pairs="", run="")
    return payloads.message("This page cannot be shown", found["text"], *found["buttons"] or [again])


def _act(request: Request) -> None:
    event = request.event
    is_undo = event["type"] == "undo"  # which is meant for what came before the open edit
    if is_undo:
        _dispatch(request)
    if "edit" in event:
        judging.save_edit(request, event["edit"])
    if not is_undo:
        _dispatch(request)


def _dispatch(request: Request) -> None:
    event = request.event
    match event["type"]:
        case "go":
            request.address = {name: value for name, value in event["to"].items() if value}
        case "browse":
            path = session.server_folder(event["path"])
            inside = sorted(
                (each.name, str(each)) for each in path.iterdir() if not is_clutter(each.name) and each.is_dir()
            )
            request.dialog = {"kind": "folder", "path": str(path), "parent": str(path.parent)}
            request.dialog["folders"] = inside[:MOST_FOLDERS_SHOWN]
        case "job":
            jobs.control(event["action"], event["job"])
        case _ if act := getattr(VIEWS.get(event.get("view", request.view)), "act", None):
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
                "There are no pairs yet", text, remedies.link("Make pairs", "pairs"), command="synth generate"
            )
        if not request.reviewer:
            return payloads.message(
                "Who is reviewing?", "Type your name under Reviewer, at the top. It is saved with each verdict."
            )
    page: Payload = VIEWS[view].draw(request)
    return page
