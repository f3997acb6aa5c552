"""Inspect: one pair at a time, likeliest to be bad first."""

from dataclasses import asdict

import streamlit as st

from review_app import panel, payloads, session
from review_app.panel import Event
from review_app.views import judging
from synth.pairs.traits import word_key
from synth.review.groups import group_label, groups_of
from synth.review.queue import ReviewQueue, Walk


def show() -> None:
    walk = _walk()
    # The address says which pair is shown, so a link, a reload and a restart all come back to it.
    if (linked := st.query_params.get("pair")) is not None:
        walk.visit(linked)
    elif "event" not in st.session_state:
        walk.go_on(session.reviewer())
    panel.handle(lambda event: _act(walk, event))
    panel.keep_in_address("pair", walk.current)

    if walk.current is None:
        _show_finished()
    elif (detail := session.browser().detail(walk.current)) is None:
        button = {"type": "go-on", "label": "Go to the queue"}
        panel.message("This set has no such pair", f"The link names {walk.current}.", buttons=(button,))
    else:
        panel.show(
            "inspect",
            pair=payloads.pair_in_full(detail),
            status=detail.status,
            reason=detail.reason,
            noise=detail.pair.noise,
            signals=[asdict(signal) for signal in sorted(detail.pair.signals, key=lambda signal: -signal.strength)],
            history=[asdict(verdict) for verdict in detail.history],
            groups=[
                {"kind": kind, "key": key, "label": group_label(kind, key)} for kind, key in groups_of(detail.pair)
            ],
            counts=session.browser().counts(),
            can_go_back=walk.can_go_back,
            dialog=judging.group_dialog(),
        )


def _act(walk: Walk, event: Event) -> str | None:
    reviewer, log = session.reviewer(), session.store().verdicts
    match event["type"]:
        case "judge":
            log.judge([event["pair"]], event["reason"], reviewer)
            walk.go_on(reviewer)
            return payloads.verdict_notice("the last pair", event["reason"])
        case "caption":
            return judging.judge_caption(event)
        case "undo":
            undone = log.undo(reviewer)
            if undone is not None and len(undone.pair_ids) == 1:
                walk.visit(undone.pair_ids[0])
            elif walk.current is None:
                walk.go_on(reviewer)
            return payloads.undo_notice(undone)
        case "next":
            walk.skip(reviewer)
        case "back":
            walk.back()
        case "go-on":
            walk.revisit_skipped(reviewer)
        case "open-group":
            judging.open_group(event["kind"], event["key"])
        case "open-word":
            judging.open_group("word", word_key(event["novel"], event["word"]))
        case "flag-group":
            if (notice := judging.flag_group(event)) is not None:
                walk.go_on(reviewer)
            return notice
    return None


def _show_finished() -> None:
    retrace = ({"type": "back", "label": "Back", "key": "ArrowLeft"}, {"type": "undo", "label": "Undo", "key": "u"})
    if skipped := session.browser().counts()["unreviewed"]:
        again = {"type": "go-on", "label": "Show them again"}
        panel.message("That was the last pair", f"You skipped {payloads.pairs(skipped)}.", buttons=(again, *retrace))
    else:
        overview = {"type": "link", "label": "Overview", "page": "overview", "query": {}}
        text = "The overview shows how to replace the flagged ones. Then train on the curated set."
        panel.message("Every pair has a verdict", text, "captioner train step2", (overview, *retrace))


def _walk() -> Walk:
    walks: dict[str | None, Walk] = st.session_state.setdefault("walks", {})
    if session.set_name() not in walks:
        walks[session.set_name()] = Walk(_queue(session.set_name()))
    return walks[session.set_name()]


@st.cache_resource(show_spinner=False)
def _queue(set_name: str | None) -> ReviewQueue:
    return ReviewQueue(session.store(), set_name)
