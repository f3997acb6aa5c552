"""Groups: the donors, hosts and words most worth a look, and the groups flagged so far."""

from dataclasses import asdict

import streamlit as st

from review_app import panel, payloads, session
from review_app.panel import Event
from review_app.payloads import Payload
from review_app.views import judging
from synth.review.groups import KINDS, Groups

SUSPECTS_OF_EACH_KIND = 6


def show() -> None:
    panel.handle(_act)
    panel.show(
        "groups",
        suspects=_suspects(session.set_name(), session.store().version(session.set_name())),
        flagged=[asdict(group) for group in session.groups().flagged()],
        dialog=judging.group_dialog(),
    )


@st.cache_resource(max_entries=4, show_spinner=False)
def _suspects(set_name: str | None, version: tuple[int, int]) -> dict[str, list[Payload]]:
    groups = Groups(session.store(), set_name)
    return {kind: [payloads.group(group) for group in groups.suspects(kind, SUSPECTS_OF_EACH_KIND)] for kind in KINDS}


def _act(event: Event) -> str | None:
    match event["type"]:
        case "open-group":
            judging.open_group(event["kind"], event["key"])
        case "flag-group":
            return judging.flag_group(event)
        case "undo":
            return payloads.undo_notice(session.store().verdicts.undo(session.reviewer(), action=event.get("action")))
    return None
