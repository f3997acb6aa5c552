"""SigLIP, which says how well a text fits a picture. Importing this module imports torch."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import normalize

from synth.core.devices import choose_device
from synth.core.pretrained import Pretrained


class Siglip:
    def __init__(self, source: Pretrained, device: str | None) -> None:
        from transformers import AutoTokenizer, SiglipModel

        self._tokenizer, self._network = source.part(AutoTokenizer), source.network(SiglipModel, choose_device(device))

    @torch.inference_mode()
    def of_pictures(self, pictures: Sequence[Image.Image]) -> Tensor:
        size = self._network.config.vision_config.image_size
        pixels = np.array([picture.resize((size, size), Image.Resampling.BICUBIC) for picture in pictures])
        inputs = torch.from_numpy(pixels).to(self._network.device).permute(0, 3, 1, 2) / 127.5 - 1
        return normalize(self._network.vision_model(inputs).pooler_output)

    @torch.inference_mode()
    def of_texts(self, texts: Sequence[str]) -> Tensor:
        # It was trained on lower-case text padded to its full length, and reads its last token.
        options = {"padding": "max_length", "max_length": 64, "truncation": True, "return_tensors": "pt"}
        tokens = self._tokenizer([text.lower() for text in texts], **options)["input_ids"]
        return normalize(self._network.text_model(tokens.to(self._network.device)).pooler_output)

    @torch.inference_mode()
    def log_odds(self, picture: Tensor, texts: Tensor) -> list[float]:
        """For each text's embedding, that it belongs to the picture's. Rounded, so that all processors agree."""
        logits = texts @ picture * self._network.logit_scale.exp() + self._network.logit_bias
        return [round(each, 1) for each in logits.tolist()]
