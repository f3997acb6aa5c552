"""A family reads a photo as a set of vectors, called regions, which are computed once and stored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from synth.core.ahead import ahead
from synth.core.batching import BatchSize
from synth.core.hardware import Precision, compute_dtype, to_device
from synth.core.pretrained import Pretrained, Revisions

Image = NDArray[np.uint8]  # (height, width, 3), RGB
Regions = NDArray[np.float16]  # (regions, width)
MOST_AT_ONCE = 256  # as many again wait in the main memory, and more would be no faster


class Extractor(ABC):
    source: Pretrained | None

    @abstractmethod
    def prepare(self, image: Image) -> Any:
        """The CPU's part, such as resizing. Many threads call it at once."""

    @abstractmethod
    def encode(self, prepared: Sequence[Any]) -> list[Regions]:
        """The device's part."""

    def regions(self, images: Sequence[Image], batches: BatchSize | None = None) -> list[Regions]:
        """Without `batches`, all at once."""
        if batches is None:
            return self.encode([*ahead(self.prepare, images, lambda: len(images))])
        prepared = ahead(self.prepare, images, lambda: batches.size)
        return [regions for _, found in batches.map(self.encode, prepared) for regions in found]


@dataclass(frozen=True, kw_only=True)
class Encoder(ABC):
    """Describes an extractor without loading it, since stored features need none."""

    revisions: Revisions = field(default_factory=dict)  # of its pretrained model; by default, the cached one
    precision: Precision = "auto"

    @property
    @abstractmethod
    def name(self) -> str:
        """Every setting that changes its features must change this."""

    @abstractmethod
    def extractor(self, device: torch.device, root: Path) -> Extractor:
        """Paths in the settings count from `root`."""

    @abstractmethod
    def photos_at_once(self, device: torch.device) -> int:
        """0 if psnoc cannot compute these features, and they must be imported."""

    def batch_size(self, device: torch.device, given: int | None) -> BatchSize:
        return BatchSize("batches.encode", given, self.photos_at_once(device) or 1, device, MOST_AT_ONCE)

    @property
    def key(self) -> str:
        """Names the folder of its features."""
        return self.name if self.precision == "auto" else f"{self.name}-{self.precision}"

    def at_precision(self, device: torch.device, precision: Precision) -> Self:
        """Only a precision other than the device's own gives other features, and so another key."""
        as_usual = compute_dtype(device, precision) == compute_dtype(device) or not self.photos_at_once(device)
        return self if as_usual else replace(self, precision=precision)

    def global_regions(self, regions: Regions) -> Regions:
        """The regions whose mean is an embedding of the whole photo."""
        return regions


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
