"""Which browser tab an action came from, and whether what that tab showed still holds."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from synth.core.errors import UserError
from synth.pairs import rules, standing


@dataclass(frozen=True, slots=True)
class Origin:
    tab: str
    token: str  # the same for each sending of one click or key
    set_name: str
    seen: int  # the latest action when the page was drawn
    confirmed: bool = False  # the reviewer has been told whose verdicts this overrules


class Objection(UserError):
    """Nothing was saved, since the reviewer should be asked first."""


def action_of(connection: sqlite3.Connection, origin: Origin | None) -> int | None:
    """What an earlier sending saved."""
    found = origin and connection.execute("SELECT action FROM origins WHERE token = ?", (origin.token,)).fetchone()
    return found[0] if found else None


def object_if_changed(connection: sqlite3.Connection, origin: Origin, pair_ids: Sequence[str]) -> None:
    changes = connection.execute(
        """SELECT pair_id, reviewer FROM actions CROSS JOIN verdicts ON action = coalesce(undoes, id)
           WHERE id > ?1 AND id NOT IN (SELECT action FROM origins WHERE tab = ?2 AND action > ?1)
           UNION SELECT pair_id, reviewer FROM actions CROSS JOIN caption_verdicts ON action = coalesce(undoes, id)
           WHERE id > ?1 AND id NOT IN (SELECT action FROM origins WHERE tab = ?2 AND action > ?1)""",
        (origin.seen, origin.tab),
    ).fetchall()
    if not (changed := {pair_id for pair_id, _ in changes}.intersection(pair_ids)):
        return
    who = ", ".join(sorted({reviewer for pair_id, reviewer in changes if pair_id in changed}))
    message = f"{_some_of(len(changed), pair_ids)} changed since you saw it, by {who} in another tab or a terminal."
    if len(pair_ids) == 1:
        status, reason = connection.execute("SELECT status, reason FROM pairs WHERE id = ?", pair_ids).fetchone()
        message += f" It is now {status}{f' as {reason}' if reason else ''}."
    raise Objection(message)


def refuse_superseded(connection: sqlite3.Connection, audit: int) -> None:
    """A verdict in an older audit would change the set behind the newer one's back, and so void it."""
    newer = "SELECT 1 FROM audits old JOIN audits new USING (set_name) WHERE old.id = ? AND new.id > old.id"
    if connection.execute(newer, (audit,)).fetchone():
        raise UserError("A new audit has been started in another tab. This page now shows that one.")


def object_if_overruling(connection: sqlite3.Connection, reviewer: str, pair_ids: Sequence[str], status: str) -> None:
    """The opposite verdict may stand by a rule, or by another reviewer."""
    opposed = connection.execute(
        f"""SELECT reviewer, group_kind, group_key FROM json_each(?1) CROSS JOIN verdicts ON pair_id = value
           CROSS JOIN actions ON actions.id = action
           WHERE status != ?2 AND (reviewer != ?3 OR group_kind IS NOT NULL) AND action = (
               SELECT max(action) FROM verdicts JOIN standing_actions ON standing_actions.id = action
               WHERE pair_id = value AND {standing.BINDS})""",
        (json.dumps(pair_ids), status, reviewer),
    ).fetchall()
    if opposed:
        by = sorted({f"the rule on {rules.label(kind, key)}" if kind else other for other, kind, key in opposed})
        opposite = "flagged" if status == "accepted" else "accepted"
        raise Objection(f"{_some_of(len(opposed), pair_ids)} been {opposite} by {', '.join(by)}.")


def _some_of(count: int, pair_ids: Sequence[str]) -> str:
    return "This pair has" if len(pair_ids) == 1 else f"{count:,} of these pairs {'has' if count == 1 else 'have'}"
