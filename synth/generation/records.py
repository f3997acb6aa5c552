"""What planning hands to painting."""

from collections import Counter
from dataclasses import dataclass, field

from synth.data.records import Rect
from synth.pairs.records import Signal
from synth.quality.records import Donor, Host
from synth.settings import Recipe


@dataclass(frozen=True, slots=True)
class Finish:
    """How version 2 of `clean` paints a pair."""

    may_mirror: bool
    on_ground: tuple[bool, ...]  # for each slot: it is in nobody's hands, and so casts a shadow
    turn: float = 0  # of the first donor: clockwise, in radians


@dataclass(frozen=True, slots=True)
class Plan:
    """All that painting a pair needs."""

    id: str
    rank: int
    recipe: Recipe
    novel: str
    host: Host
    donors: tuple[Donor, ...]  # one for each slot
    placed: tuple[Rect, ...]  # whole pixels, inside the host
    signals: tuple[Signal, ...]
    finish: Finish | None = None


@dataclass
class Refusals:
    """What was left out, counted by a stable name for the reason."""

    captions: Counter[str] = field(default_factory=Counter)
    hosts: Counter[str] = field(default_factory=Counter)
    donors: Counter[str] = field(default_factory=Counter)
    pastes: Counter[str] = field(default_factory=Counter)
