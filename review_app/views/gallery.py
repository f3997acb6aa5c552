"""Gallery: a filtered grid, worst first."""

from typing import Any

import streamlit as st

from review_app import panel, payloads, session
from review_app.panel import Event
from synth.core.errors import UserError
from synth.pairs.standing import STATUSES
from synth.pairs.verdicts import REASONS
from synth.review.browsing import PairFilter


def show() -> None:
    wanted = _filters()
    panel.handle(lambda event: _act(wanted, event))
    page = session.browser().page(wanted, panel.page_number())
    panel.turn_to_page(page.number)
    panel.show(
        "gallery",
        cards=[payloads.card(entry, wanted.words) for entry in page.pairs],
        matching=page.matching,
        page=page.number,
        pages=page.pages,
    )


def _filters() -> PairFilter:
    swaps = session.browser().swaps()
    linked: dict[str, Any] = {"bind": "query-params", "on_change": panel.turn_to_page}
    choice: dict[str, Any] = {"index": None, "placeholder": "Any", **linked}
    columns = st.columns(6)
    return PairFilter(
        novel=columns[0].selectbox("Object", sorted({novel for novel, _ in swaps}), key="object", **choice),
        candidate=columns[1].selectbox("Candidate", sorted({old for _, old in swaps}), key="candidate", **choice),
        status=columns[2].selectbox("Status", STATUSES, key="status", **choice),
        reason=columns[3].selectbox("Reason", REASONS, key="reason", **choice),
        noise=columns[4].slider("Noise score", 0.0, 1.0, (0.0, 1.0), 0.05, key="score", **linked),
        words=columns[5].text_input("Words in a caption", key="words", **linked),
    )


def _act(wanted: PairFilter, event: Event) -> str | None:
    log, reviewer = session.store().verdicts, session.reviewer()
    match event["type"]:
        case "page":
            panel.turn_to_page(event["number"])
        case "judge":
            ids = session.browser().ids(wanted) if event["ids"] is None else event["ids"]
            if len(ids) != event["count"]:
                raise UserError(f"The filters now match {payloads.pairs(len(ids))}. Look again, and select them again.")
            log.judge(ids, event["reason"], reviewer)
            return payloads.verdict_notice(payloads.pairs(len(ids)), event["reason"])
        case "undo":
            return payloads.undo_notice(log.undo(reviewer))
    return None
