"""How well donors fit a host's boxes, and where each one goes."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from synth.data.geometry import whole_pixels
from synth.data.records import Rect
from synth.pairs.records import Signal
from synth.quality.paper_weights import best_paste_signals
from synth.quality.records import Donor, Host

Floats = NDArray[np.float64]

MOST_PAPER_STRETCH = 3.0


class Placer(Protocol):
    def misfits(self, host: Host, slot: Rect) -> Floats:
        """How badly each donor suits the slot; infinite where it must not go there."""

    def place(self, host: Host, chosen: Sequence[int]) -> tuple[tuple[Rect, ...], list[Signal]]:
        """Where the chosen donors go, one for each slot, and the noise signals of the pastes and their donors."""


class PaperPlacer:
    """Any donor of a like shape is resized into the box."""

    def __init__(self, novel: str, donors: Sequence[Donor]) -> None:
        self.novel, self.donors = novel, donors
        self.log_aspects = np.log([donor.box.rect.width / donor.box.rect.height for donor in donors])

    def misfits(self, host: Host, slot: Rect) -> Floats:
        return np.where(self.alike(slot), 0.0, np.inf)

    def alike(self, slot: Rect) -> NDArray[np.bool_]:
        stretches: Floats = np.abs(self.log_aspects - np.log(slot.width / slot.height))
        return stretches <= math.log(MOST_PAPER_STRETCH)

    def place(self, host: Host, chosen: Sequence[int]) -> tuple[tuple[Rect, ...], list[Signal]]:
        placed = tuple(whole_pixels(slot.rect, host.photo) for slot in host.slots)
        return placed, best_paste_signals(host, [self.donors[index] for index in chosen], placed, self.novel)
