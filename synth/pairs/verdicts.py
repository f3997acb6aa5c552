"""The log of verdicts. Each is appended with its reviewer and time, and is on disk when the call returns."""

import getpass
import json
import os
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from synth.core.errors import Remedy, UserError
from synth.pairs import origins, rules, standing
from synth.pairs.database import Database
from synth.pairs.origins import Origin
from synth.pairs.standing import PAIR_JSON, CaptionStatus, Status
from synth.words.tokens import plain_words

REASONS = ("wrong-context", "bad-grammar", "bad-paste", "old-object-visible", "wrong-box", "other")
LONGEST_CAPTION = 1000


@dataclass(frozen=True, slots=True)
class Verdict:
    """One line of a pair's history."""

    reviewer: str
    time: str
    status: str
    reason: str | None
    caption_key: str | None  # set if it is about one caption
    group_kind: str | None
    undone: bool


@dataclass(frozen=True, slots=True)
class Undone:
    pair_ids: list[str]
    was_group: bool
    what: str  # in words
    set_name: str | None  # the set on screen when it was done in the app


def default_reviewer() -> str:
    try:
        return os.environ.get("PSNOC_REVIEWER") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unnamed"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def canonical_reason(reason: str) -> str:
    name = "-".join(reason.lower().replace("_", " ").split())
    if name not in REASONS:
        raise UserError(f"'{reason}' is not a reason. Choose {', '.join(REASONS)}.")
    return name


class VerdictLog:
    """Methods that give a verdict return the action's number, which `undo` takes.

    With an `origin`, each acts once however often it is sent, and may raise an `Objection`.
    """

    def __init__(self, database: Database, origin: Origin | None = None) -> None:
        self._database, self._origin = database, origin

    def judge(
        self,
        pair_ids: Iterable[str],
        reason: str | None,
        reviewer: str | None = None,
        *,
        audit: int | None = None,
        group: tuple[str, str] | None = None,
    ) -> int:
        """Flag the pairs for `reason`, or accept them if it is None. One unknown id, and nothing is saved.

        With a `group`, the flag is a rule, and reaches all else that the rule covers.
        """
        ids = list(dict.fromkeys(pair_id.strip() for pair_id in pair_ids))
        if not ids:
            raise UserError("No pair was named. Choose at least one.")
        status: Status = "accepted" if reason is None else "flagged"
        reason = None if reason is None else canonical_reason(reason)
        with self._database.writing() as connection:
            if (action := origins.action_of(connection, self._origin)) is not None:
                return action
            _refuse_unknown(connection, ids)
            if self._origin:
                origins.object_if_changed(connection, self._origin, ids)
                if not (self._origin.confirmed or group):
                    origins.object_if_overruling(connection, reviewer or default_reviewer(), ids, status)
            ids = list({*ids, *rules.covered(connection, *group)}) if group else ids
            action = self._append_action(connection, reviewer, audit=audit, group=group)
            connection.executemany(
                "INSERT INTO verdicts VALUES (?, ?, ?, ?)", ((pair_id, action, status, reason) for pair_id in ids)
            )
            standing.derive_status(connection, ids)
        return action

    def edit_caption(
        self, pair_id: str, caption_key: str, text: str, reviewer: str | None = None, *, audit: int | None = None
    ) -> int:
        if len(text) > LONGEST_CAPTION:
            raise UserError(f"That caption has {len(text):,} characters. Keep it to {LONGEST_CAPTION:,}.")
        if not plain_words(text):
            raise UserError("That caption has no words. To leave a caption out, flag it.")
        return self._judge_caption([pair_id], caption_key, "edited", " ".join(text.split()), reviewer, audit)

    def flag_caption(
        self, pair_id: str, caption_key: str, reviewer: str | None = None, *, audit: int | None = None
    ) -> int:
        return self._judge_caption([pair_id], caption_key, "flagged", None, reviewer, audit)

    def flag_shared_caption(self, pair_ids: list[str], caption_key: str, reviewer: str | None = None) -> int:
        """In all these pairs, as one action."""
        return self._judge_caption(pair_ids, caption_key, "flagged", None, reviewer, None)

    def restore_caption(
        self, pair_id: str, caption_key: str, reviewer: str | None = None, *, audit: int | None = None
    ) -> int:
        """Go back to the caption as it was generated."""
        return self._judge_caption([pair_id], caption_key, "kept", None, reviewer, audit)

    def undo(
        self, reviewer: str | None = None, *, action: int | None = None, audit: int | None = None
    ) -> Undone | None:
        """Take back the reviewer's own `action`, or else their latest: in `audit`, or outside any.

        With an origin, the latest is its tab's, and without `audit` it may be of any. None if there is none.
        """
        reviewer, origin = reviewer or default_reviewer(), self._origin
        own = "id IN (SELECT action FROM origins WHERE tab = :tab)" if origin else "reviewer = :reviewer"
        latest = own if origin and audit is None else f"{own} AND audit IS :audit"
        condition = latest if action is None else "id = :action AND reviewer = :reviewer"
        with self._database.writing() as connection:
            if (done := origins.action_of(connection, origin)) is not None:
                return _undone(
                    connection, *connection.execute("SELECT undoes FROM actions WHERE id = ?", (done,)).fetchone()
                )
            if origin and audit is not None:
                origins.refuse_superseded(connection, audit)
            found = connection.execute(
                f"SELECT id FROM standing_actions WHERE {condition} ORDER BY id DESC LIMIT 1",
                {"reviewer": reviewer, "audit": audit, "action": action, "tab": origin and origin.tab},
            ).fetchone()
            if found is None:
                return None
            self._append_action(connection, reviewer, undoes=found[0])
            for (pair_id,) in connection.execute(
                "SELECT pair_id FROM caption_verdicts WHERE action = ?", found
            ).fetchall():
                standing.derive_captions(connection, pair_id)
            undone = _undone(connection, found[0])
            rules.apply_to(connection, undone.pair_ids)
        return undone

    def has_acted(self) -> bool:
        """Whether an earlier sending of this origin's event was saved."""
        with self._database.reading() as connection:
            return origins.action_of(connection, self._origin) is not None

    def history(self, pair_id: str) -> list[Verdict]:
        """Every verdict on the pair and its captions, oldest first."""
        with self._database.reading() as connection:
            rows = connection.execute(
                f"""SELECT reviewer, time, status, reason, caption_key, group_kind,
                           EXISTS (SELECT 1 FROM actions undo WHERE undo.undoes = action) OR NOT {standing.BINDS}
                    FROM (SELECT pair_id, action, status, reason, NULL AS caption_key FROM verdicts
                          UNION ALL SELECT pair_id, action, status, NULL, caption_key FROM caption_verdicts)
                    JOIN actions ON id = action WHERE pair_id = ? ORDER BY action""",
                (pair_id,),
            )
            return [
                Verdict(reviewer, time, status, reason, key, group_kind, bool(undone))
                for reviewer, time, status, reason, key, group_kind, undone in rows
            ]

    def _judge_caption(
        self, ids: list[str], key: str, status: CaptionStatus, text: str | None, reviewer: str | None, audit: int | None
    ) -> int:
        with self._database.writing() as connection:
            if (action := origins.action_of(connection, self._origin)) is not None:
                return action
            _refuse_unknown(connection, ids)
            if self._origin:
                origins.object_if_changed(connection, self._origin, ids)
            action = self._append_action(connection, reviewer, audit=audit)
            for pair_id in ids:
                rows = connection.execute("SELECT record FROM pairs JOIN records USING (row) WHERE id = ?", (pair_id,))
                if key not in {each.key for (record,) in rows for each in PAIR_JSON.validate_json(record).captions}:
                    raise UserError(f"Pair {pair_id} has no caption with the key {key}. Look at the pair again.")
                connection.execute(
                    "INSERT INTO caption_verdicts VALUES (?, ?, ?, ?, ?)", (pair_id, action, key, status, text)
                )
                standing.derive_captions(connection, pair_id)
            rules.apply_to(connection, ids)
        return action

    def _append_action(
        self,
        connection: sqlite3.Connection,
        reviewer: str | None,
        *,
        undoes: int | None = None,
        audit: int | None = None,
        group: tuple[str, str] | None = None,
    ) -> int:
        if self._origin and audit is not None:
            origins.refuse_superseded(connection, audit)
        action = connection.execute(
            "INSERT INTO actions (reviewer, time, undoes, audit, group_kind, group_key) VALUES (?, ?, ?, ?, ?, ?)",
            (reviewer or default_reviewer(), now(), undoes, audit, *(group or (None, None))),
        ).lastrowid
        assert action is not None
        if origin := self._origin:
            row = action, origin.tab, origin.set_name, origin.token
            connection.execute("INSERT INTO origins VALUES (?, ?, ?, ?)", row)
        return action


def _undone(connection: sqlite3.Connection, action: int) -> Undone:
    kind, key, set_name = connection.execute(
        "SELECT group_kind, group_key, set_name FROM actions LEFT JOIN origins ON action = id WHERE id = ?", (action,)
    ).fetchone()
    rows = connection.execute(
        """SELECT pair_id, iif(reason IS NULL, 'accepting', 'the flag (' || reason || ') on') FROM verdicts
           WHERE action = ?1 UNION ALL SELECT pair_id, 'the change to a caption of' FROM caption_verdicts
           WHERE action = ?1""",
        (action,),
    ).fetchall()
    pairs = f"pair {rows[0][0]}" if len(rows) == 1 else f"{len(rows):,} pairs"
    what = f"the rule on {rules.label(kind, key)}" if kind else f"{rows[0][1]} {pairs}"
    return Undone([pair_id for pair_id, _ in rows], kind is not None, what, set_name)


def _refuse_unknown(connection: sqlite3.Connection, pair_ids: list[str]) -> None:
    rows = connection.execute(
        "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM pairs WHERE pairs.id = value)",
        (json.dumps(pair_ids),),
    )
    if unknown := [repr(pair_id) for (pair_id,) in rows]:
        more = f" and {len(unknown) - 5:,} more" if len(unknown) > 5 else ""
        raise UserError(
            f"No pair has the id {', '.join(unknown[:5])}{more}, so nothing was saved.",
            Remedy("`synth list` shows the ids."),
        )
