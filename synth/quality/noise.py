"""From signals to one noise score."""

import math
from collections.abc import Iterable

from synth.pairs.records import Signal

FAINTEST = 0.02


def noise_of(signals: Iterable[Signal]) -> float:
    """The chance that at least one signal is a real fault, taking each strength as an independent chance."""
    return round(1 - math.prod(1 - signal.strength for signal in signals), 4)


def cost_of(noise: float) -> float:
    """The planner's cost for this noise score. It is steeper above 0.25, so that variety never outweighs real noise."""
    return noise + 1.5 * max(0.0, noise - 0.25)


def ramp(value: float, harmless: float, worst: float) -> float:
    """0 at `harmless`, rising evenly to 1 at `worst`, which may be the smaller of the two."""
    return min(1.0, max(0.0, (value - harmless) / (worst - harmless)))


def strongest(signals: Iterable[Signal]) -> tuple[Signal, ...]:
    """The strongest signal for each kind and word, worst first: one fault seen twice is not two faults."""
    kept: dict[tuple[str, str | None], Signal] = {}
    for signal in sorted(signals, key=lambda signal: -signal.strength):
        if signal.strength >= FAINTEST:
            kept.setdefault((signal.kind, signal.word), signal)
    return tuple(kept.values())
