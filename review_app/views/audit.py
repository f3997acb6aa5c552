"""Audit: pairs drawn at random from the curated set, shown without their scores."""

from review_app import panel, payloads, session
from review_app.panel import Event
from review_app.views import judging
from synth.review.audit import Audit

_INTRODUCTION = (
    "An audit draws pairs at random from what step II would train on, and estimates its noise rate from your verdicts "
    "on them. Verdicts given worst first never count. Start one when the queue has stopped turning up bad pairs."
)


def show() -> None:
    panel.handle(_act)
    audit = Audit(session.store(), session.set_name())
    start = {"type": "start", "label": "Start a new audit"}
    if (estimate := audit.estimate()) is None:
        panel.message("Is it safe to stop?", _INTRODUCTION, buttons=({**start, "label": "Start an audit"},))
        return
    drawn = None if estimate.stale else audit.draw(estimate.audit, session.reviewer())
    if drawn is not None and (detail := session.browser().detail(drawn)) is not None:
        panel.show("inspect", pair=payloads.pair_in_full(detail), audit=payloads.estimate(estimate))
    elif estimate.stale:
        text = "The last audit describes the set as it was. A new one draws from what is there now."
        panel.message("The curated set has changed", text, buttons=(start,), audit=payloads.estimate(estimate))
    elif estimate.population:
        undo = {"type": "undo", "label": "Undo", "key": "u", "audit": estimate.audit}
        text = "Those that you flagged are out of the curated set."
        title = "Every curated pair has been drawn"
        panel.message(title, text, "captioner train step2", (start, undo), payloads.estimate(estimate))
    else:
        text = "The curation policy lets no pair through. Accept some, or change curation.policy in psnoc.toml."
        panel.message("There is nothing to audit", text, buttons=(start,))


def _act(event: Event) -> str | None:
    log, reviewer = session.store().verdicts, session.reviewer()
    match event["type"]:
        case "start":
            Audit(session.store(), session.set_name()).start()
        case "judge":
            log.judge([event["pair"]], event["reason"], reviewer, audit=event["audit"])
            return payloads.verdict_notice("the last pair", event["reason"])
        case "caption":
            return judging.judge_caption(event, event["audit"])
        case "undo":
            return payloads.undo_notice(log.undo(reviewer, audit=event["audit"]))
    return None
