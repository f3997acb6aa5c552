"""Embeddings of a crop, whose dot product with another's is their likeness. Importing this module imports torch.

DINOv2 goes by shape and texture, and alone it takes one plush toy for another. SigLIP knows what things are and their
colours, but costs four times as much. So the coarse embedding is DINOv2's, and the full one joins both.
That of a cutout adds a histogram of its colours, which tells apart two coats, or two products of one range.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch.nn.functional import normalize

from synth.core.pretrained import Pretrained
from synth.vision.cutouts import Cutout

PATCHES = 196  # of DINOv2 in a crop, whatever its shape
MOST_STRETCH = 3.5
COARSE_SHARE = 1 / 3  # of a likeness
CUTOUT_SHARES = 0.22, 0.5, 0.28  # DINOv2, SigLIP and colour, by logistic regression on pairs of look-alikes

Embedding = NDArray[np.float32]


class CropEmbedder:
    def __init__(self, dino: Pretrained, siglip: Pretrained, device: torch.device, dtype: torch.dtype) -> None:
        from transformers import AutoImageProcessor, AutoModel

        self.sources = dino, siglip
        self._dino_processor, self._siglip_processor = (each.part(AutoImageProcessor) for each in self.sources)
        self._dino = dino.network(AutoModel, device, dtype)
        self._siglip = siglip.network(AutoModel, device, dtype).vision_model
        self._device, self._dtype = device, dtype

    @torch.inference_mode()
    def coarse(self, crop: Image.Image) -> Embedding:
        stretch = float(np.clip((crop.width / crop.height) ** 0.5, 1 / MOST_STRETCH, MOST_STRETCH))
        width, height = (round(PATCHES**0.5 * each) * self._dino.config.patch_size for each in (stretch, 1 / stretch))
        resized = crop.resize((width, height), Image.Resampling.BICUBIC)
        inputs = self._dino_processor(resized, do_resize=False, do_center_crop=False, return_tensors="pt")
        outputs = self._dino(inputs["pixel_values"].to(self._device, self._dtype))
        return normalize(outputs.last_hidden_state[0, 0].float().cpu(), dim=0).numpy()

    def full(self, crop: Image.Image, coarse: Embedding) -> Embedding:
        return np.concatenate([coarse * COARSE_SHARE**0.5, self._semantic(crop) * (1 - COARSE_SHARE) ** 0.5])

    def of_cutout(self, cutout: Cutout) -> Embedding:
        parts = self.coarse(picture := cutout.picture()), self._semantic(picture), cutout.colours()
        return np.concatenate([part * share**0.5 for part, share in zip(parts, CUTOUT_SHARES, strict=True)])

    @torch.inference_mode()
    def _semantic(self, crop: Image.Image) -> Embedding:
        inputs = self._siglip_processor(crop, return_tensors="pt")["pixel_values"].to(self._device, self._dtype)
        return normalize(self._siglip(inputs).pooler_output[0].float().cpu(), dim=0).numpy()
