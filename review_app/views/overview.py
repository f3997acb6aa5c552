"""Overview: how far the review has come, and what step II would train on."""

from dataclasses import asdict

from review_app import panel, payloads, session
from synth.review.summary import summarise


def show() -> None:
    store, set_name = session.store(), session.set_name()
    summary = summarise(store, set_name)
    panel.show(
        "overview",
        summary=asdict(summary),
        asked={novel: report.get("k") for novel, report in store.reports(set_name).items()},
        curation=store.curation.model_dump(),
        audit=payloads.estimate(summary.audit),
        top_up="synth generate --top-up" + ("" if set_name == store.current_set() else f" --pairs {set_name}"),
    )
