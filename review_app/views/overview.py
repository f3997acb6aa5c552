"""Overview: how far the review has come, and what step II would train on."""

from dataclasses import asdict

from review_app import payloads, session
from review_app.request import Payload, Request
from synth.review.summary import summarise


def draw(request: Request) -> Payload:
    shown_jobs, store, set_name = payloads.jobs("training", "pairs"), session.store(), request.set_name
    summary = summarise(store, set_name)
    return {
        "page": "overview",
        "jobs": shown_jobs,
        "summary": asdict(summary),
        "asked": {novel: report.get("k") for novel, report in store.reports(set_name).items()},
        "curation": store.curation.model_dump(),
        "audit": payloads.estimate(summary.audit),
        "top_up": asdict(request.top_up),
        "command": "synth generate --top-up" + ("" if set_name == store.current_set() else f" --pairs {set_name}"),
    }
