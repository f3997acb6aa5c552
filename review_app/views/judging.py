"""Events that several pages share: verdicts on a caption, and the dialog that flags a group."""

import streamlit as st

from review_app import payloads, session
from review_app.panel import Event
from review_app.payloads import Payload


def judge_caption(event: Event, audit: int | None = None) -> str:
    log, reviewer = session.store().verdicts, session.reviewer()
    match event["status"]:
        case "edited":
            log.edit_caption(event["pair"], event["caption"], event["text"], reviewer, audit=audit)
            return "Saved the caption."
        case "flagged":
            log.flag_caption(event["pair"], event["caption"], reviewer, audit=audit)
            return "Flagged the caption. The picture stays."
        case _:
            log.restore_caption(event["pair"], event["caption"], reviewer, audit=audit)
            return "Restored the caption."


def open_group(kind: str, key: str) -> None:
    st.session_state.group = st.session_state.counted_group = session.groups().find(kind, key)


def group_dialog() -> Payload | None:
    """The group that was just opened. Any other event closes it."""
    opened = st.session_state.pop("group", None)
    return None if opened is None else payloads.group(opened)


def flag_group(event: Event) -> str | None:
    """Flag the pairs that the dialog counted. If they are not known, as after a restart, count again and ask again."""
    counted = st.session_state.get("counted_group")
    if counted is None or (counted.kind, counted.key) != (event["kind"], event["key"]):
        open_group(event["kind"], event["key"])
        return None
    session.groups().flag(counted, event["reason"], session.reviewer())
    return payloads.verdict_notice(f"{payloads.pairs(counted.count)} with {counted.label}", event["reason"])
