"""What planning hands to painting."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from synth.data.records import PhotoId, Rect
from synth.pairs.records import PairCaption, Signal
from synth.quality.noise import noise_of
from synth.quality.records import Donor, Host
from synth.settings import Recipe


@dataclass(frozen=True, slots=True)
class Round:
    """How strict one pass over the hosts and donors is. The second, more lenient one runs only for a large K."""

    noise_limit: float  # of a plan
    judged_limit: float  # of a plan with the judge's signals
    estimate: Callable[[Iterable[Signal]], float] = noise_of  # a plan's noise score, before it is judged
    is_first: bool = True
    # What orders the second round's plans. It may change as the judge sees more of a donor.
    donor_noise: Callable[[Donor], float] = lambda donor: noise_of(donor.signals)


@dataclass(frozen=True, slots=True)
class PaintOptions:
    """How recipe `clean` paints a pair."""

    may_mirror: bool
    on_ground: tuple[bool, ...]  # for each slot: it is in nobody's hands, and so casts a shadow
    angle: float = 0  # of the first donor: clockwise, in radians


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
    captions: tuple[PairCaption, ...]  # the host's, less those that the judge doubts
    signals: tuple[Signal, ...]
    options: PaintOptions | None = None


@dataclass
class Refusals:
    """What was left out, counted by a stable name for the reason."""

    captions: Counter[str] = field(default_factory=Counter)
    hosts: Counter[str] = field(default_factory=Counter)
    donors: Counter[str] = field(default_factory=Counter)
    pastes: Counter[str] = field(default_factory=Counter)
    unreadable: dict[PhotoId, str] = field(default_factory=dict)  # the error of each such source photo
