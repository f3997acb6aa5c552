"""Groups: the donors, hosts and words most worth a look, and the groups flagged so far."""

from dataclasses import asdict

from review_app import panel, payloads, session
from review_app.panel import Event
from review_app.views import judging
from synth.pairs.groups import KINDS

SUSPECTS_OF_EACH_KIND = 6


def show() -> None:
    panel.handle(_act)
    groups = session.groups()
    panel.show(
        "groups",
        suspects={
            kind: [payloads.group(group) for group in groups.suspects(kind, SUSPECTS_OF_EACH_KIND)] for kind in KINDS
        },
        flagged=[asdict(group) for group in groups.flagged()],
        dialog=judging.group_dialog(),
    )


def _act(event: Event) -> str | None:
    match event["type"]:
        case "open-group":
            judging.open_group(event["kind"], event["key"])
        case "flag-group":
            return judging.flag_group(event)
        case "undo":
            return payloads.undo_notice(session.store().verdicts.undo(session.reviewer(), action=event.get("action")))
    return None
