"""The pairs of a workspace, in named sets. A pair's row belongs to its set, and its verdicts to its id."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from synth.core.errors import Remedy, UserError
from synth.pairs import rules, standing
from synth.pairs.database import Database
from synth.pairs.records import CuratedPair, Pair, Signal
from synth.pairs.rows import PairRow, row_of
from synth.pairs.standing import PAIR_JSON, ReviewedPair
from synth.pairs.traits import source_keys
from synth.pairs.verdicts import VerdictLog
from synth.settings import CurationSettings

DATABASE_FILE = "pairs.sqlite"


@dataclass(frozen=True, slots=True)
class SetInfo:
    name: str
    recipe: str
    seed: int
    settings: dict[str, Any]
    paintable: bool  # False once psnoc no longer has the recipe that made it

    @property
    def values(self) -> dict[str, Any]:
        """All the `generate` settings that it records."""
        return {**self.settings, "recipe": self.recipe, "seed": self.seed}


class PairStore:
    """Wherever a method takes `set_name`, None means the current set. Before there is one, it reads as empty."""

    def __init__(self, root: Path, curation: CurationSettings) -> None:
        self.root, self.curation = root, curation
        self.database = Database(root / DATABASE_FILE)
        self.verdicts = VerdictLog(self.database)

    def open_set(self, name: str, recipe: str, seed: int, settings: Mapping[str, Any], current: bool = True) -> None:
        """Record how the set is made, if it is new. `opened` stays 0 for a set that was never the current one."""
        with self.database.writing() as connection:
            connection.execute(
                """INSERT INTO sets (name, recipe, seed, settings, opened)
                   VALUES (?, ?, ?, ?, ? * (SELECT coalesce(max(opened), 0) + 1 FROM sets))
                   ON CONFLICT (name) DO UPDATE SET opened = max(opened, excluded.opened)""",
                (name, recipe, seed, json.dumps(settings), current),
            )

    def save_settings(self, name: str, settings: Mapping[str, Any]) -> None:
        with self.database.writing() as connection:
            connection.execute(
                "UPDATE sets SET settings = ?1 WHERE name = ?2 AND settings != ?1", (json.dumps(settings), name)
            )

    def current_set(self) -> str | None:
        with self.database.reading() as connection:
            row = connection.execute("SELECT name FROM sets WHERE opened ORDER BY opened DESC LIMIT 1").fetchone()
        return None if row is None else str(row[0])

    def sets(self) -> list[SetInfo]:
        with self.database.reading() as connection:
            rows = connection.execute("SELECT name, recipe, seed, settings, paintable FROM sets ORDER BY name")
            return [
                SetInfo(name, recipe, seed, json.loads(settings), bool(paintable))
                for name, recipe, seed, settings, paintable in rows
            ]

    def find_set(self, name: str) -> SetInfo | None:
        return next((info for info in self.sets() if info.name == name), None)

    def resolve(self, set_name: str | None) -> str:
        """The name of the set that is meant, which is empty if there is none yet."""
        if set_name is None:
            return self.current_set() or ""
        names = [info.name for info in self.sets()]
        if set_name not in names:
            remedy = Remedy(f"Choose {', '.join(names)}." if names else "Run `synth generate` first.")
            raise UserError(f"There is no set of pairs named '{set_name}'.", remedy)
        return set_name

    def version(self, set_name: str | None = None) -> tuple[int, int]:
        """Changes whenever the set's pairs or any verdict does."""
        name = self.resolve(set_name)
        with self.database.reading() as connection:
            return standing.version(connection, name)

    def add(self, set_name: str | None, ranked_pairs: Iterable[tuple[int, Pair]]) -> None:
        """Store all of them or none. A pair that is already there takes the new rank and record."""
        self.add_rows(set_name, [(rank, row_of(pair)) for rank, pair in ranked_pairs])

    def add_rows(self, set_name: str | None, ranked_rows: Sequence[tuple[int, PairRow]]) -> None:
        name = self.resolve(set_name)
        with self.database.writing() as connection:
            if changed := [row.id for rank, row in ranked_rows if _put(connection, name, rank, row)]:
                rules.apply_to(connection, changed)
                _revise(connection, name)

    def stored(self, set_name: str | None, novel: str) -> list[tuple[int, str, str]]:
        """(rank, id, status) of the object's pairs, selected or not. One with no caption left counts as flagged."""
        name = self.resolve(set_name)
        with self.database.reading() as connection:
            return connection.execute(
                """SELECT rank, id, CASE WHEN captions_left > 0 THEN status ELSE 'flagged' END FROM pairs
                   WHERE set_name = ? AND novel = ? ORDER BY rank, id""",
                (name, novel),
            ).fetchall()

    def approved(self, set_name: str | None, novel: str) -> list[Pair]:
        """The object's selected pairs that someone has accepted or edited."""
        with self.database.reading() as connection:
            rows = connection.execute(
                """SELECT record FROM pairs JOIN records USING (row)
                   WHERE set_name = ? AND novel = ? AND selected AND (status = 'accepted' OR id IN (
                       SELECT pair_id FROM caption_verdicts JOIN standing_actions ON standing_actions.id = action
                       WHERE caption_verdicts.status = 'edited'))
                   ORDER BY rank, id""",
                (self.resolve(set_name), novel),
            )
            return [PAIR_JSON.validate_json(record) for (record,) in rows]

    def select(self, set_name: str | None, novel: str, pair_ids: Iterable[str]) -> None:
        """Choose which of the object's stored pairs make up the set. The others are kept for later."""
        name = self.resolve(set_name)
        with self.database.writing() as connection:
            changed = connection.execute(
                """UPDATE pairs SET selected = NOT selected
                   WHERE set_name = ? AND novel = ? AND selected != (id IN (SELECT value FROM json_each(?)))""",
                (name, novel, json.dumps(list(pair_ids))),
            )
            if changed.rowcount:
                _revise(connection, name)

    def save_report(self, set_name: str | None, novel: str, report: Mapping[str, Any]) -> None:
        name = self.resolve(set_name)
        with self.database.writing() as connection:
            connection.execute("INSERT OR REPLACE INTO reports VALUES (?, ?, ?)", (name, novel, json.dumps(report)))

    def reports(self, set_name: str | None = None) -> dict[str, dict[str, Any]]:
        name = self.resolve(set_name)
        with self.database.reading() as connection:
            rows = connection.execute("SELECT novel, report FROM reports WHERE set_name = ? ORDER BY novel", (name,))
            return {novel: json.loads(report) for novel, report in rows}

    def pairs(self, set_name: str | None = None) -> Iterator[ReviewedPair]:
        """The selected pairs, by object and then in plan order."""
        return self._matching(self.resolve(set_name), "selected = 1")

    def curated_pairs(self, set_name: str | None = None) -> Iterator[ReviewedPair]:
        """The pairs that the curation policy lets through, each with at least one caption."""
        return self._matching(self.resolve(set_name), standing.curated_condition(self.curation))

    def curated(self, set_name: str | None = None) -> list[CuratedPair]:
        """What step II trains on."""
        return [
            CuratedPair(
                kept.pair.id,
                kept.pair.novel,
                self.root / kept.pair.image,
                tuple(caption.text for caption in kept.captions),
            )
            for kept in self.curated_pairs(set_name)
        ]

    def update_noise(self, set_name: str | None, scores: Mapping[str, tuple[float, Sequence[Signal]]]) -> None:
        name = self.resolve(set_name)
        with self.database.writing() as connection:
            changed = False
            for pair_id, (noise, signals) in scores.items():
                if (found := _stored_record(connection, name, pair_id)) is None:
                    raise UserError(f"Set '{name}' has no pair {pair_id}. `synth list` shows the ids.")
                rank, record = found
                pair = replace(PAIR_JSON.validate_json(record), noise=noise, signals=tuple(signals))
                changed |= _put(connection, name, rank, row_of(pair))
            if changed:
                _revise(connection, name)

    def avoided(self, novel: str, with_captions: bool = False) -> rules.Avoided:
        with self.database.reading() as connection:
            return rules.avoided(connection, novel, with_captions)

    def flag(self, pair_ids: Iterable[str], reason: str, reviewer: str | None = None) -> None:
        self.verdicts.judge(pair_ids, reason, reviewer)

    def accept(self, pair_ids: Iterable[str], reviewer: str | None = None) -> None:
        self.verdicts.judge(pair_ids, None, reviewer)

    def _matching(self, set_name: str, condition: str) -> Iterator[ReviewedPair]:
        with self.database.reading() as connection:
            for row in connection.execute(
                f"""SELECT record, status, reason FROM pairs INDEXED BY pairs_in_plan_order JOIN records USING (row)
                    WHERE set_name = ? AND {condition} ORDER BY novel, rank, id""",
                (set_name,),
            ):
                yield standing.reviewed(connection, *row)


def _stored_record(connection: sqlite3.Connection, set_name: str, pair_id: str) -> tuple[int, bytes] | None:
    found: tuple[int, bytes] | None = connection.execute(
        "SELECT rank, record FROM pairs JOIN records USING (row) WHERE id = ? AND set_name = ?", (pair_id, set_name)
    ).fetchone()
    return found


def _put(connection: sqlite3.Connection, set_name: str, rank: int, pair: PairRow) -> bool:
    """Returns whether anything changed."""
    before = _stored_record(connection, set_name, pair.id)
    if before == (rank, pair.record):
        return False
    connection.execute(
        """INSERT INTO pairs (set_name, id, novel, candidate, rank, noise, captions_left) VALUES (?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT (id, set_name) DO UPDATE
           SET rank = excluded.rank, noise = excluded.noise, captions_left = excluded.captions_left""",
        (set_name, pair.id, pair.novel, pair.candidate, rank, pair.noise, pair.caption_count),
    )
    (row,) = connection.execute("SELECT row FROM pairs WHERE id = ? AND set_name = ?", (pair.id, set_name)).fetchone()
    connection.execute("INSERT OR REPLACE INTO records VALUES (?, ?)", (row, pair.record))
    if before is not None:
        old_keys = source_keys(PAIR_JSON.validate_json(before[1]))
        connection.executemany(
            "DELETE FROM sources WHERE kind = ? AND key = ? AND row = ?", ((*key, row) for key in old_keys)
        )
    connection.executemany("INSERT INTO sources VALUES (?, ?, ?)", ((*key, row) for key in pair.sources))
    connection.execute("INSERT OR REPLACE INTO traits VALUES (?, ?, ?)", (row, *pair.traits))
    if connection.execute("SELECT 1 FROM caption_verdicts WHERE pair_id = ?", (pair.id,)).fetchone():
        standing.derive_captions(connection, pair.id)
    return True


def _revise(connection: sqlite3.Connection, set_name: str) -> None:
    connection.execute("UPDATE sets SET revision = revision + 1 WHERE name = ?", (set_name,))
