"""The look of a crop: a vector whose product with another's is their likeness, at most 1.

It joins two models. DINOv2 goes by shape and texture, and alone it takes one plush toy for another. SigLIP knows what
things are and their colours, but costs four times as much.
"""

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import normalize

from synth.core.pretrained import Pretrained

PATCHES = 196  # of DINOv2 in a crop, whatever its shape
MOST_STRETCH = 3.5
SHAPE_SHARE = 1 / 3


class Looks:
    def __init__(self, shape_model: str, meaning_model: str, device: torch.device, dtype: torch.dtype) -> None:
        from transformers import AutoImageProcessor, AutoModel

        self.sources = shapes, meanings = Pretrained(shape_model), Pretrained(meaning_model)
        self._shape_processor, self._meaning_processor = (each.part(AutoImageProcessor) for each in self.sources)
        self._shapes = shapes.network(AutoModel, device, dtype)
        self._meanings = meanings.network(AutoModel, device, dtype).vision_model
        self._device, self._dtype = device, dtype

    @torch.inference_mode()
    def shape_of(self, crop: Image.Image) -> Tensor:
        """DINOv2's part alone, of unit length."""
        stretch = float(np.clip((crop.width / crop.height) ** 0.5, 1 / MOST_STRETCH, MOST_STRETCH))
        width, height = (round(PATCHES**0.5 * each) * self._shapes.config.patch_size for each in (stretch, 1 / stretch))
        resized = crop.resize((width, height), Image.Resampling.BICUBIC)
        inputs = self._shape_processor(resized, do_resize=False, do_center_crop=False, return_tensors="pt")
        outputs = self._shapes(inputs["pixel_values"].to(self._device, self._dtype))
        return normalize(outputs.last_hidden_state[0, 0].float().cpu(), dim=0)

    @torch.inference_mode()
    def look_of(self, crop: Image.Image, shape: Tensor) -> Tensor:
        inputs = self._meaning_processor(crop, return_tensors="pt")["pixel_values"].to(self._device, self._dtype)
        meaning = normalize(self._meanings(inputs).pooler_output[0].float().cpu(), dim=0)
        return torch.cat([shape * SHAPE_SHARE**0.5, meaning * (1 - SHAPE_SHARE) ** 0.5])
