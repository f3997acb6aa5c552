"""How recognisable donors are as the rectangles that recipe `paper` pastes."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from synth.pairs.records import Signal
from synth.quality.donor_looks import Look, likenesses_of
from synth.quality.noise import noise_of, ramp, strongest
from synth.quality.records import Donor


def with_looks(donors: Sequence[Donor], seen: Sequence[tuple[Donor, Look]], novel: str) -> list[Donor]:
    """Every donor, in its place, with doubts about its look. One that was not seen gets the others' average."""
    if not seen:
        return list(donors)
    doubts = {
        donor.key: _doubts(look, likeness, novel)
        for (donor, look), likeness in zip(seen, likenesses_of(seen), strict=True)
    }
    unseen = [Signal("donor-unchecked", "the donor was not looked at", fmean(map(noise_of, doubts.values())))]
    return [replace(donor, signals=strongest([*donor.signals, *doubts.get(donor.key, unseen)])) for donor in donors]


def _doubts(look: Look, likeness: float, novel: str) -> list[Signal]:
    unlike = round(1 - likeness**0.5, 1)  # coarse, since processors round the network's sums differently
    return [
        Signal("donor-unlike", f"a classifier hardly knows the donor as a {novel}", 0.5 * unlike),
        Signal("donor-plain", "the donor has little detail", 0.65 * ramp(look.contrast, 45, 10)),
        Signal("donor-dark", "the donor is dark", 0.4 * ramp(look.brightness, 80, 25)),
    ]
