"""How much each signal counts under recipe `paper`. The weights were rounded from a fit to model-labelled pairs.

That recipe keeps every caption, so slight doubts about wording pile up on good pairs and count for little.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from synth.data.geometry import photo_side, side
from synth.data.records import Rect
from synth.pairs.records import Signal
from synth.quality.noise import noise_of, ramp, strongest
from synth.quality.paste_signals import fit_signals, small_signal
from synth.quality.records import Donor, Host

MOST_JUDGED = 5  # of a host's pastes, largest first
PASTE_WEIGHTS = {"stretch": 0.85, "blur": 0.6, "pose": 0.25}
HOST_WEIGHTS = {
    **dict.fromkeys(("other-sense", "portion", "slip", "rare-phrase", "wrong-box"), 0.1),
    **dict.fromkeys(("grammar", "modifier", "rare-word", "old-object"), 0.2),
    "count": 0.35,
    "covered": 0.5,
}


def weighed_for_host(signals: Iterable[Signal], size: float) -> tuple[Signal, ...]:
    """`size` is the largest slot's share of the photo's side.

    What a caption says of the old object's surroundings stays true beside a small rectangle; a large one covers it.
    """
    reach = max(0.1, ramp(size, 0.2, 0.6))
    return strongest(_weighed(signals, HOST_WEIGHTS | {"context": 0.65 * reach, "claim": 0.5 * reach}))


def best_paste_signals(host: Host, donors: Sequence[Donor], placed: Sequence[Rect], novel: str) -> list[Signal]:
    """One paste that can be recognised is enough, so a picture is judged by its least doubtful one."""
    pastes = (
        [
            *donor.signals,
            *_weighed(fit_signals(host, donor, rect, novel), PASTE_WEIGHTS),
            small_signal(side(rect) / photo_side(host.photo), novel),
        ]
        for donor, rect in zip(donors[:MOST_JUDGED], placed, strict=False)
    )
    return min(pastes, key=noise_of)


def _weighed(signals: Iterable[Signal], weights: Mapping[str, float]) -> Iterator[Signal]:
    """Two signals of weight 0.5 count as much as one of weight 1."""
    for signal in signals:
        if signal.strength:
            yield replace(signal, strength=1 - (1 - signal.strength) ** weights.get(signal.kind, 1))
