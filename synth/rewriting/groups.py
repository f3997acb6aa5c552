"""Kinds of object, such as animals and vehicles, and what their members share."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from synth.core.errors import UserError
from synth.words.lexicon import Entry

_GROUPS = tomllib.loads(Path(__file__).with_name("groups.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Traits:
    """What some groups have between them. `groups.toml` explains each field."""

    context: frozenset[str]
    never: frozenset[str]
    neighbours: frozenset[str]
    parts: frozenset[str]
    likenesses: frozenset[str]
    placing: frozenset[str]


def groups_of(entry: Entry) -> frozenset[str]:
    if unknown := [group for group in entry.groups if group not in _GROUPS]:
        raise UserError(
            f"In lexicon.toml, under [{entry.name}]: '{unknown[0]}' is not a group. Choose from {', '.join(_GROUPS)}."
        )
    return frozenset(entry.groups)


def traits_of(groups: frozenset[str]) -> Traits:
    def words(key: str) -> frozenset[str]:
        return frozenset(word for group in groups for word in _GROUPS[group].get(key, "").split())

    def patterns(key: str) -> frozenset[str]:
        return frozenset(pattern for group in groups for pattern in _GROUPS[group].get(key, ()))

    return Traits(
        patterns("context"),
        patterns("never"),
        words("neighbours"),
        words("parts"),
        words("likenesses"),
        words("placing"),
    )
