"""Vision models from the Hugging Face hub, or from a folder in its layout."""

from typing import Any

import torch

from captioner.pretrained import loading
from synth.errors import UserError


def load_network(auto_class: Any, name: str) -> Any:
    """Only safetensors are read, none of the model's own code is run, and no weight is left random."""
    from transformers import AutoConfig

    with loading(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.model_type == "timm_wrapper" and config.model_args:
            config.model_args.pop("num_classes", None)  # timm saves it, and transformers passes its own
        network, found = auto_class.from_pretrained(
            name,
            config=config,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
    # A classifier's checkpoint has no pooler, and regions do not pass through one.
    if missing := sorted(key for key in found["missing_keys"] if not key.startswith("pooler.")):
        raise UserError(f"'{name}' lacks {len(missing)} of its weights, such as {missing[0]}. Choose another model.")
    return network.eval()


def pixel_statistics(name: str, network: Any, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """The mean and deviation, each (3, 1, 1), with which the model was trained to see pixels from 0 to 1."""
    from transformers.image_processing_base import ImageProcessingMixin

    if hasattr(network, "timm_model"):
        mean, deviation = (network.config.pretrained_cfg[key] for key in ("mean", "std"))
    else:
        with loading(name):
            processor, _ = ImageProcessingMixin.get_image_processor_dict(name)
        if processor.get("do_normalize") is False:
            processor = {"image_mean": 0.0, "image_std": 1.0}
        mean, deviation = processor.get("image_mean"), processor.get("image_std")
        if mean is None or deviation is None:
            raise UserError(f"'{name}' has no image_mean and image_std in preprocessor_config.json. Add them.")
    return torch.tensor(mean, device=device).view(-1, 1, 1), torch.tensor(deviation, device=device).view(-1, 1, 1)
