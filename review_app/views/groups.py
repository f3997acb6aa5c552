"""Groups: the donors, hosts and words most worth a look, and the rules that stand."""

from dataclasses import asdict
from functools import lru_cache

from review_app import payloads, session
from review_app.request import Payload, Request
from review_app.views import judging
from synth.review.groups import KINDS, Groups

SUSPECTS_OF_EACH_KIND = 6


def act(request: Request) -> None:
    match request.event["type"]:
        case "open-group":
            judging.open_group(request, request.event["kind"], request.event["key"])
        case "flag-group":
            judging.flag_group(request)
        case "undo":
            judging.undo(request)


def draw(request: Request) -> Payload:
    return {
        "page": "groups",
        "suspects": _suspects(request.set_name, session.store().version(request.set_name)),
        "flagged": [asdict(group) for group in request.groups.flagged()],
    }


@lru_cache(maxsize=4)
def _suspects(set_name: str | None, _version: tuple[int, int]) -> dict[str, list[Payload]]:
    groups = Groups(session.store(), set_name)
    return {kind: [payloads.group(group) for group in groups.suspects(kind, SUSPECTS_OF_EACH_KIND)] for kind in KINDS}
