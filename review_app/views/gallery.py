"""Gallery: a filtered grid, worst first."""

from math import nan

from review_app import payloads
from review_app.request import Payload, Request
from review_app.views import judging
from synth.core.errors import UserError
from synth.data.problems import counted
from synth.pairs.standing import STATUSES
from synth.review.browsing import PairFilter


def act(request: Request) -> None:
    event = request.event
    if event["type"] == "undo":
        judging.undo(request)
    elif event["type"] == "judge":
        ids = sorted({*request.browser.ids(_wanted(request))} - {*event["ids"]}) if event["all_but"] else event["ids"]
        if len(ids) != event["count"] and not request.log().has_acted():
            raise UserError(f"The selection now holds {counted(len(ids), 'pair')}. Look again, and select them again.")
        if len(ids) == event["count"]:
            judging.judge(request, ids)


def draw(request: Request) -> Payload:
    wanted, swaps = _wanted(request), request.browser.swaps()
    page = request.browser.page(wanted, request.page_number)
    request.keep("page", page.number if page.number > 1 else None)
    return {
        "page": "gallery",
        "cards": [payloads.card(entry, wanted.words) for entry in page.pairs],
        "matching": page.matching,
        "paging": (page.number, page.pages),
        "objects": sorted({novel for novel, _ in swaps}),
        "candidates": sorted({old for _, old in swaps}),
        "statuses": STATUSES,
        "scores": wanted.noise,
    }


def _wanted(request: Request) -> PairFilter:
    typed = request.address.get
    try:
        low, high = sorted(map(float, typed("score", "0,1").split(",")))
    except ValueError:
        low = high = nan
    if not 0 <= low <= high <= 1:
        raise UserError("The address's score must be two numbers from 0 to 1, as in score=0.2,0.8.")
    wanted = PairFilter(
        typed("object"), typed("candidate"), typed("status"), typed("reason"), (low, high), typed("words", "")
    )
    wanted = request.browser.as_stored(wanted)
    for name, value in (
        ("object", wanted.novel),
        ("candidate", wanted.candidate),
        ("status", wanted.status),
        ("reason", wanted.reason),
    ):
        request.keep(name, value)
    return wanted
