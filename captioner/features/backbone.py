"""Regions from any timm or Hugging Face image backbone: the whole photo, and the cells of a grid."""

import inspect
import math
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image as Pillow
from torch import Tensor
from torch.nn import functional

from captioner.features.encoder import Extractor, Image, Regions
from captioner.features.pixels import pixel_statistics
from captioner.features.settings import FeatureSettings
from synth.core.errors import UserError
from synth.core.hardware import autocast, is_out_of_memory
from synth.core.pretrained import Pretrained


class GridBackbone(Extractor):
    def __init__(self, source: Pretrained, settings: FeatureSettings, device: torch.device, dtype: torch.dtype) -> None:
        from transformers import AutoModel

        self.source, name = source, source.name
        network = self.source.network(AutoModel)
        network = getattr(network, "vision_model", network)  # an image-text model's vision tower
        accepted = inspect.signature(network.forward).parameters
        if "pixel_values" not in accepted or getattr(network.config, "mask_ratio", None):
            raise UserError(f"'{name}' is not a backbone that maps a whole photo. Choose another features.model.")
        self.options = {"interpolate_pos_encoding": True} if "interpolate_pos_encoding" in accepted else {}
        self.timm = getattr(network, "timm_model", None)
        if hasattr(self.timm, "set_input_size"):
            network.timm_model.set_input_size(img_size=(settings.size, settings.size))
        self.mean, self.deviation = pixel_statistics(self.source, network, device)
        self.network, self.settings, self.device, self.dtype = network.to(device), settings, device, dtype

    def prepare(self, image: Image) -> Image:
        square = (self.settings.size, self.settings.size)
        return np.array(Pillow.fromarray(image).resize(square, Pillow.Resampling.BICUBIC))

    @torch.inference_mode()
    def encode(self, prepared: Sequence[Image]) -> list[Regions]:
        resized = torch.from_numpy(np.stack(prepared)).to(self.device)
        pixels = (resized.permute(0, 3, 1, 2) / 255 - self.mean) / self.deviation
        try:
            with autocast(self.device, self.dtype):
                hidden = self.network(pixel_values=pixels, **self.options).last_hidden_state.float()
        except (RuntimeError, ValueError, AssertionError, AttributeError) as error:
            if is_out_of_memory(error):
                raise
            raise UserError(
                f"'{self.settings.model}' gave no features for photos of {self.settings.size} pixels: {error}. "
                "Set features.size to the size that it was trained at, or choose another features.model."
            ) from None
        whole, feature_map = self._whole_and_map(hidden.cpu())  # mps cannot pool a map of 7×7 to 4×4
        cells = functional.adaptive_avg_pool2d(feature_map, self.settings.grid).flatten(2).transpose(1, 2)
        return list(torch.cat([whole[:, None], cells], dim=1).half().numpy())

    def _whole_and_map(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """(photos, width) and (photos, width, side, side). The whole is the class token, or else the map's mean."""
        if hidden.ndim == 4:
            channels_last = hidden.shape[2] != hidden.shape[3]  # photos are square, so the map is
            feature_map = hidden.permute(0, 3, 1, 2) if channels_last else hidden
            return feature_map.mean(dim=(2, 3)), feature_map
        tokens = hidden.shape[1]  # class and register tokens, then side² patches
        leading = getattr(self.timm, "num_prefix_tokens", getattr(self.network.config, "num_register_tokens", 0))
        side = math.isqrt(tokens - leading)
        feature_map = hidden[:, -side * side :].transpose(1, 2).unflatten(2, (side, side))
        return hidden[:, 0] if tokens > side * side else hidden.mean(dim=1), feature_map
