"""The seam between photos and the captioner: anything that turns a photo into a set of region vectors."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from synth.layering import Section

if TYPE_CHECKING:
    import torch

Image = NDArray[np.uint8]  # (height, width, 3), RGB
Regions = NDArray[np.float16]  # (regions, width)


class Extractor(Protocol):
    def regions(self, images: Sequence[Image]) -> list[Regions]: ...


class FeatureSettings(Section):
    extractor: Literal["backbone"] = "backbone"
    model: str = "facebook/dinov2-small"
    size: PositiveInt = 224  # photos are resized to this square
    grid: PositiveInt = 4  # a backbone's regions are the whole photo and the cells of this grid


def extractor_key(settings: FeatureSettings) -> str:
    """Names the folder of these features. Settings that give other features give another key."""
    return re.sub(r"[^\w.-]+", "_", f"{settings.model}-{settings.size}px-grid{settings.grid}")


def load_extractor(settings: FeatureSettings, device: "torch.device") -> Extractor:
    from captioner.features.backbone import GridBackbone

    return GridBackbone(settings, device)
