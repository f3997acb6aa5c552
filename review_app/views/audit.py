"""Audit: pairs drawn at random from the curated set, shown without their scores."""

from review_app import payloads, remedies, session
from review_app.request import Payload, Request
from review_app.views import judging
from synth.review import claims
from synth.review.audit import Audit

_INTRODUCTION = (
    "An audit draws pairs at random from what step II would train on, and estimates its noise rate from your verdicts "
    "on them. Verdicts given worst first never count. Start one when the queue has stopped turning up bad pairs."
)


def act(request: Request) -> None:
    match request.event["type"]:
        case "start":
            Audit(session.store(), request.set_name).start()
        case "judge":
            judging.judge(request, [request.event["pair"]])
        case "caption":
            judging.judge_caption(request)
        case "undo":
            judging.undo(request)
            claims.release(session.store().database, request.tab)  # so that the pair comes back


def draw(request: Request) -> Payload:
    audit = Audit(session.store(), request.set_name)
    start = {"type": "start", "label": "Start a new audit"}
    if (estimate := audit.estimate()) is None:
        return payloads.message("Is it safe to stop?", _INTRODUCTION, {**start, "label": "Start an audit"})
    drawn, so_far = (
        None if estimate.stale else audit.draw(estimate.audit, request.reviewer, request.tab),
        payloads.estimate(estimate),
    )
    if drawn is not None and (detail := request.browser.detail(drawn)) is not None:
        return {"page": "inspect", "pair": payloads.pair_in_full(detail), "audit": so_far}
    if estimate.stale:
        text = "The last audit describes the set as it was. A new one draws from what is there now."
        return payloads.message("The curated set has changed", text, start, audit=so_far)
    if estimate.population:
        undo = {"type": "undo", "label": "Undo", "key": "u", "audit": estimate.audit}
        text = "Those that you flagged are out of the curated set."
        return payloads.message(
            "Every curated pair has been drawn", text, remedies.link("Train", "train"), start, undo, audit=so_far
        )
    text = "The curation policy lets no pair through. Accept some, or change curation.policy in psnoc.toml."
    return payloads.message("There is nothing to audit", text, start)
