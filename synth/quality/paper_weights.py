"""How much each kind of signal counts under recipe `paper`.

That recipe keeps every caption and enlarges nothing, so slight doubts about wording pile up on good pairs, while
the rectangle's size and shape decide most verdicts. The weights were rounded from a fit to model-labelled pairs.
"""

from collections.abc import Iterable
from dataclasses import replace

from synth.pairs.records import Signal
from synth.quality.noise import strongest

WEIGHTS = {
    **dict.fromkeys(("claim", "slip", "pose", "rare-word", "rare-phrase"), 0.25),
    **dict.fromkeys(("grammar", "count", "portion", "other-sense"), 0.5),
    **dict.fromkeys(("buried", "covered"), 1.3),
    **dict.fromkeys(("small", "large", "blur"), 1.7),
}


def weighed_for_paper(signals: Iterable[Signal]) -> tuple[Signal, ...]:
    """A signal of weight 2 counts as much as two such signals would."""
    return strongest(
        replace(signal, strength=1 - (1 - signal.strength) ** WEIGHTS[signal.kind])
        if signal.kind in WEIGHTS
        else signal
        for signal in signals
    )
