"""A pair's current state: its record, with every verdict applied that has not been undone."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from synth.pairs.records import Pair, PairCaption
from synth.pairs.traits import trait_hashes, words_of
from synth.settings import CurationSettings
from synth.words.tokens import plain_words

Status = Literal["unreviewed", "accepted", "flagged"]
CaptionStatus = Literal["kept", "edited", "flagged"]
STATUSES: tuple[Status, ...] = ("unreviewed", "accepted", "flagged")

PAIR_JSON = TypeAdapter(Pair)

# Whether a row of `verdicts`, joined with its action, still binds. A word's rule lets go once the word is gone.
BINDS = """(group_kind IS NOT 'word' OR EXISTS (
    SELECT 1 FROM pairs worded CROSS JOIN traits USING (row)
    WHERE worded.id = pair_id AND instr(words, ' ' || json_extract(group_key, '$[1]') || ' ')))"""


@dataclass(frozen=True, slots=True)
class ReviewedPair:
    pair: Pair
    status: Status
    reason: str | None
    captions: tuple[PairCaption, ...]  # with edits applied, and flagged ones left out

    def caption_with(self, words: str) -> str | None:
        """The caption that has most of these words, the first among equals. None if all are flagged."""
        wanted = set(plain_words(words))
        texts = (caption.text for caption in self.captions)
        return max(texts, key=lambda text: len(wanted.intersection(plain_words(text))), default=None)


class CaptionState(NamedTuple):
    caption: PairCaption  # with any edit applied
    status: CaptionStatus


def caption_states(connection: sqlite3.Connection, pair: Pair) -> list[CaptionState]:
    """Every caption of the pair, flagged ones too."""
    rows = connection.execute(
        """SELECT caption_key, status, text FROM caption_verdicts JOIN standing_actions ON id = action
           WHERE pair_id = ? ORDER BY action""",
        (pair.id,),
    )
    latest: dict[str, tuple[CaptionStatus, str | None]] = {key: (status, text) for key, status, text in rows}
    states = []
    for caption in pair.captions:
        status, text = latest.get(caption.key, ("kept", None)) if latest else ("kept", None)
        states.append(CaptionState(PairCaption(caption.source, text or caption.text), status))
    return states


def kept_captions(connection: sqlite3.Connection, pair: Pair) -> tuple[PairCaption, ...]:
    return tuple(caption for caption, status in caption_states(connection, pair) if status != "flagged")


def reviewed(connection: sqlite3.Connection, record: bytes, status: Status, reason: str | None) -> ReviewedPair:
    pair = PAIR_JSON.validate_json(record)
    return ReviewedPair(pair, status, reason, kept_captions(connection, pair))


def derive_status(connection: sqlite3.Connection, pair_ids: Iterable[str]) -> None:
    """Copy the latest standing verdict to each pair's row in every set."""
    for pair_id in pair_ids:
        latest = connection.execute(
            f"""SELECT status, reason FROM verdicts JOIN standing_actions ON id = action
                WHERE pair_id = ? AND {BINDS} ORDER BY action DESC LIMIT 1""",
            (pair_id,),
        ).fetchone()
        connection.execute(
            "UPDATE pairs SET status = ?1, reason = ?2 WHERE id = ?3 AND (status != ?1 OR reason IS NOT ?2)",
            (*(latest or ("unreviewed", None)), pair_id),
        )


def searchable(pair: Pair, captions: Iterable[PairCaption]) -> tuple[str, bytes]:
    """The pair's entry in the table of traits: its words, and its traits' hashes."""
    words = words_of(captions)
    return f" {' '.join(words)} ", trait_hashes(pair, words)


def derive_captions(connection: sqlite3.Connection, pair_id: str) -> None:
    rows = connection.execute("SELECT row, record FROM pairs JOIN records USING (row) WHERE id = ?", (pair_id,))
    for row, record in rows.fetchall():
        pair = PAIR_JSON.validate_json(record)
        captions = kept_captions(connection, pair)
        connection.execute(
            "UPDATE pairs SET captions_left = ?1 WHERE row = ?2 AND captions_left != ?1", (len(captions), row)
        )
        connection.execute("INSERT OR REPLACE INTO traits VALUES (?, ?, ?)", (row, *searchable(pair, captions)))


def version(connection: sqlite3.Connection, set_name: str) -> tuple[int, int]:
    """The set's revision, and the latest action."""
    revision, action = connection.execute(
        "SELECT (SELECT revision FROM sets WHERE name = ?), (SELECT coalesce(max(id), 0) FROM actions)", (set_name,)
    ).fetchone()
    return revision, action


def curated_condition(curation: CurationSettings) -> str:
    """The one definition of what is trained on, as SQL on `pairs`. An accepted pair passes any threshold."""
    policy = {
        "all-but-flagged": "status != 'flagged'",
        "accepted-only": "status = 'accepted'",
        "under-threshold": f"(status = 'accepted' OR status = 'unreviewed' AND noise < {float(curation.threshold)!r})",
    }[curation.policy]
    return f"selected = 1 AND captions_left > 0 AND {policy}"
