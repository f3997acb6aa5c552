"""Regions from an image backbone: the whole photo, and the cells of a grid."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image as Pillow
from torch.nn import functional

from captioner.features.extractor import FeatureSettings, Image, Regions
from captioner.hardware import autocast
from captioner.pretrained import loading

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


class GridBackbone:
    def __init__(self, settings: FeatureSettings, device: torch.device) -> None:
        from transformers import AutoModel

        with loading(settings.model):
            self.network = AutoModel.from_pretrained(settings.model, use_safetensors=True).to(device).eval()
        self.settings, self.device = settings, device
        self.mean = torch.tensor(IMAGENET_MEAN, device=device).view(3, 1, 1)
        self.deviation = torch.tensor(IMAGENET_DEVIATION, device=device).view(3, 1, 1)

    @torch.inference_mode()
    def regions(self, images: Sequence[Image]) -> list[Regions]:
        square = (self.settings.size, self.settings.size)
        resized = np.stack([Pillow.fromarray(image).resize(square, Pillow.Resampling.BICUBIC) for image in images])
        pixels = (torch.from_numpy(resized).to(self.device).permute(0, 3, 1, 2) / 255 - self.mean) / self.deviation
        with autocast(self.device):
            tokens = self.network(pixel_values=pixels).last_hidden_state.float()  # (photos, 1 + side², width)
        side = self.settings.size // self.network.config.patch_size
        patches = tokens[:, -side * side :].transpose(1, 2).unflatten(2, (side, side))
        cells = functional.adaptive_avg_pool2d(patches, self.settings.grid).flatten(2).transpose(1, 2)
        return list(torch.cat([tokens[:, :1], cells], dim=1).half().cpu().numpy())
