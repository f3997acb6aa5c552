"""Regions from DETR, a detector that needs nothing beyond pip."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image as Pillow

from captioner.features.encoder import Extractor, Image, Regions
from captioner.features.pixels import pixel_statistics
from captioner.features.selection import most_confident_regions
from captioner.features.settings import FeatureSettings
from synth.core.errors import UserError
from synth.core.hardware import autocast
from synth.core.pretrained import Pretrained

LONGEST_TO_SHORTER_SIDE = 1333 / 800  # as DETR was trained


class DetrRegions(Extractor):
    """A region is the decoder's output for one object query, from which DETR reads that object's class and box."""

    def __init__(self, source: Pretrained, settings: FeatureSettings, device: torch.device, dtype: torch.dtype) -> None:
        from transformers import AutoModelForObjectDetection

        self.source = source
        network = self.source.network(AutoModelForObjectDetection)
        if network.config.model_type != "detr":
            raise UserError(f"'{settings.model}' is not a DETR model. Leave features.model unset for the default.")
        self.mean, self.deviation = pixel_statistics(self.source, network, device)
        self.network, self.settings, self.device, self.dtype = network.to(device), settings, device, dtype

    def prepare(self, image: Image) -> Image:
        height, width, _ = image.shape
        scale = self.settings.size * min(1 / min(height, width), LONGEST_TO_SHORTER_SIDE / max(height, width))
        size = max(1, round(width * scale)), max(1, round(height * scale))
        return np.array(Pillow.fromarray(image).resize(size, Pillow.Resampling.BILINEAR))

    @torch.inference_mode()
    def encode(self, prepared: Sequence[Image]) -> list[Regions]:
        return [*map(self._regions, prepared)]  # padding in a batch would change a photo's features

    def _regions(self, resized: Image) -> Regions:
        pixels = (torch.from_numpy(resized).to(self.device).permute(2, 0, 1) / 255 - self.mean) / self.deviation
        with autocast(self.device, self.dtype):
            output = self.network(pixel_values=pixels[None])
        confidence = output.logits[0].float().softmax(dim=1)[:, :-1].amax(dim=1)  # the last class is "no object"
        return most_confident_regions(output.last_hidden_state[0], confidence, self.settings)
