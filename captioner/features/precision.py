"""An encoder at the precision that the user asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from captioner.features.encoder import Encoder, Extractor, Image, Regions
from synth.core.hardware import Precision, compute_dtype, computing_in
from synth.core.pretrained import Revisions


def at_precision(encoder: Encoder, device: torch.device, precision: Precision) -> Encoder:
    """Features that differ from what the device gives by itself get a key of their own."""
    as_usual = compute_dtype(device, precision) == compute_dtype(device) or not encoder.photos_at_once(device)
    return encoder if as_usual else _Encoder(encoder, precision)


@dataclass(frozen=True)
class _Encoder:
    usual: Encoder
    precision: Precision

    @property
    def key(self) -> str:
        return f"{self.usual.key}-{self.precision}"

    @property
    def revisions(self) -> Revisions:
        return self.usual.revisions

    def extractor(self, device: torch.device, root: Path) -> Extractor:
        with computing_in(self.precision):
            return _Extractor(self.usual.extractor(device, root), self.precision)

    def photos_at_once(self, device: torch.device) -> int:
        return self.usual.photos_at_once(device)

    def global_regions(self, regions: Regions) -> Regions:
        return self.usual.global_regions(regions)


class _Extractor:
    def __init__(self, usual: Extractor, precision: Precision) -> None:
        self.source, self._usual, self._precision = usual.source, usual, precision

    def regions(self, images: Sequence[Image]) -> list[Regions]:
        with computing_in(self._precision):
            return self._usual.regions(images)
