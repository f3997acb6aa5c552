"""The look of a crop: a vector whose product with another's is their likeness, at most 1."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import normalize

from synth.core.pretrained import Pretrained

PATCHES = 196  # in a crop, whatever its shape
MOST_STRETCH = 3.5
COLOUR_SHARE = 0.2  # DINOv2 hardly tells a grey toy from a brown one
SWATCH_SIDE = 32
SWATCH_STEPS = 15
CENTRE_SPREAD = 0.45  # of half a side: the corners of a crop are background
COLOUR_SPREAD = 0.035
BRIGHTNESS_WEIGHT = 0.15  # light changes a subject's brightness far more than its hue


class Looks:
    def __init__(self, model: str, device: torch.device, dtype: torch.dtype) -> None:
        from transformers import AutoImageProcessor, AutoModel

        self.source = Pretrained(model)
        self._processor, self._network = (
            self.source.part(AutoImageProcessor),
            self.source.network(AutoModel, device, dtype),
        )

    @torch.inference_mode()
    def of(self, crop: Image.Image) -> Tensor:
        stretch = float(np.clip((crop.width / crop.height) ** 0.5, 1 / MOST_STRETCH, MOST_STRETCH))
        width, height = (
            round(PATCHES**0.5 * each) * self._network.config.patch_size for each in (stretch, 1 / stretch)
        )
        resized = crop.resize((width, height), Image.Resampling.BICUBIC)
        inputs = self._processor(resized, do_resize=False, do_center_crop=False, return_tensors="pt")["pixel_values"]
        shape = self._network(inputs.to(self._network.device, self._network.dtype)).last_hidden_state[0, 0]
        parts = (shape.float().cpu(), 1 - COLOUR_SHARE), (_colours(crop), COLOUR_SHARE)
        return torch.cat([normalize(vector, dim=0) * share**0.5 for vector, share in parts])


def _colours(crop: Image.Image) -> Tensor:
    """The roots of a soft histogram, so that a product of two is their Bhattacharyya coefficient."""
    pixels = torch.from_numpy(np.array(crop.resize((SWATCH_SIDE,) * 2, Image.Resampling.BILINEAR))).view(-1, 3) / 255
    total = pixels.sum(dim=1, keepdim=True)
    # The constants pull near-black, whose hue is noise, towards grey.
    points = torch.cat([(pixels + 0.04) / (total + 0.12), BRIGHTNESS_WEIGHT * total / 3], dim=1)
    steps = range(SWATCH_STEPS + 1)
    hues = [np.array([r, g, SWATCH_STEPS - r - g]) / SWATCH_STEPS for r in steps for g in steps if r + g in steps]
    bins = torch.tensor([[*hue, BRIGHTNESS_WEIGHT * level / 6] for hue in hues for level in (1, 3, 5)]).float()
    line = torch.linspace(-1, 1, SWATCH_SIDE) ** 2
    weights = (-(line[:, None] + line) / (2 * CENTRE_SPREAD**2)).exp().flatten()
    return (weights @ (-(torch.cdist(points, bins) ** 2) / (2 * COLOUR_SPREAD**2)).softmax(dim=1)).sqrt()
