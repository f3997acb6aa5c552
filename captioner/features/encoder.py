"""How a family sees a photo: as a set of vectors, called regions, which are computed once and stored."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from synth.core.hardware import to_device
from synth.core.pretrained import Pretrained, Revisions

Image = NDArray[np.uint8]  # (height, width, 3), RGB
Regions = NDArray[np.float16]  # (regions, width)


class Extractor(Protocol):
    @property
    def source(self) -> Pretrained | None: ...

    def regions(self, images: Sequence[Image]) -> list[Regions]: ...


class Encoder(Protocol):
    """Describes an extractor without loading it, since stored features need none."""

    @property
    def key(self) -> str:
        """Names the folder of its features. All that changes them must change it."""

    @property
    def revisions(self) -> Revisions:
        """At which it runs its pretrained model. Where that is not among them, the cached revision is used."""

    def extractor(self, device: torch.device, root: Path) -> Extractor:
        """Paths in the settings count from `root`."""

    def photos_at_once(self, device: torch.device) -> int:
        """0 if psnoc cannot compute these features, and they must be imported."""

    def global_regions(self, regions: Regions) -> Regions:
        """The regions whose mean is an embedding of the whole photo."""


class RegionBatch(NamedTuple):
    regions: Tensor  # (photos, regions, width)
    mask: Tensor  # (photos, regions), false for padding

    @classmethod
    def of(cls, photos: Sequence[Regions]) -> Self:
        counts = torch.tensor([len(regions) for regions in photos])
        padded = np.zeros((len(photos), int(counts.max()), photos[0].shape[1]), dtype=np.float16)
        for row, regions in zip(padded, photos, strict=True):
            row[: len(regions)] = regions
        return cls(torch.from_numpy(padded), torch.arange(padded.shape[1]) < counts[:, None])

    def to(self, device: torch.device) -> Self:
        return type(self)(to_device(self.regions, device), to_device(self.mask, device))
