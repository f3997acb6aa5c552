"""SigLIP, which says how well a text fits a picture."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from synth.core.memo import remembered
from synth.core.pretrained import Pretrained


class Matcher:
    """It keeps each answer in the workspace's cache, and loads the model only for a new question."""

    def __init__(self, model: str, device: str | None, workspace_root: Path) -> None:
        self._source = Pretrained(model, 'generate.judge_model ("none" does without)')
        self._device_name, self._root = device, workspace_root
        self._texts: dict[str, Any] = {}  # hosts are reused, and their captions with them

    def log_odds(self, picture: Image.Image, texts: Sequence[str]) -> NDArray[np.float64]:
        """That each text belongs to the picture. Rounded, since processors round the network's sums differently."""
        inputs = self._source.name, picture.size, hashlib.sha256(picture.tobytes()).hexdigest(), list(texts)
        return np.array(remembered(self._root / "cache" / "matches", inputs, lambda: self._compute(picture, texts)))

    def _compute(self, picture: Image.Image, texts: Sequence[str]) -> list[float]:
        import torch
        from torch.nn.functional import normalize

        tokenizer, network = self._parts
        size = network.config.vision_config.image_size
        pixels = torch.from_numpy(np.array(picture.resize((size, size), Image.Resampling.BICUBIC)))
        with torch.inference_mode():
            if new := [text for text in dict.fromkeys(texts) if text not in self._texts]:
                # SigLIP was trained on lower-case text padded to its full length, and reads its last token.
                options = {"padding": "max_length", "max_length": 64, "truncation": True, "return_tensors": "pt"}
                tokens = tokenizer([text.lower() for text in new], **options)["input_ids"].to(network.device)
                self._texts.update(zip(new, normalize(network.text_model(tokens).pooler_output), strict=True))
            inputs = pixels.to(network.device).permute(2, 0, 1)[None] / 127.5 - 1
            seen = normalize(network.vision_model(inputs).pooler_output)[0]
            likeness = torch.stack([self._texts[text] for text in texts]) @ seen
            return [round(each, 1) for each in (likeness * network.logit_scale.exp() + network.logit_bias).tolist()]

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        from transformers import AutoTokenizer, SiglipModel

        from synth.core.devices import choose_device

        parts = self._source.part(AutoTokenizer), self._source.network(SiglipModel, choose_device(self._device_name))
        self._source.record_in(self._root)
        return parts
