"""How a pretrained vision model expects its pixels."""

from typing import Any

import torch

from synth.core.errors import UserError
from synth.core.pretrained import Pretrained


def pixel_statistics(source: Pretrained, network: Any, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """The mean and deviation, each (3, 1, 1), with which the model was trained to see pixels from 0 to 1."""
    from transformers.image_processing_base import ImageProcessingMixin

    if hasattr(network, "timm_model"):
        mean, deviation = (network.config.pretrained_cfg[key] for key in ("mean", "std"))
    else:
        processor, _ = source.load(ImageProcessingMixin.get_image_processor_dict)
        if processor.get("do_normalize") is False:
            processor = {"image_mean": 0.0, "image_std": 1.0}
        mean, deviation = processor.get("image_mean"), processor.get("image_std")
        if mean is None or deviation is None:
            raise UserError(f"'{source.name}' has no image_mean and image_std in preprocessor_config.json. Add them.")
    return torch.tensor(mean, device=device).view(-1, 1, 1), torch.tensor(deviation, device=device).view(-1, 1, 1)
