"""SigLIP, which says how well a text fits a picture."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from synth.core.memo import remembered
from synth.core.pretrained import Pretrained, recorded_revisions
from synth.vision.cache import loaded


class Matcher:
    """It keeps each answer in the workspace's cache, and loads the model only for a new question."""

    def __init__(self, model: str, device: str | None, workspace_root: Path) -> None:
        setting = 'generate.judge_model ("none" does without)'
        self._source = Pretrained(model, setting, recorded=recorded_revisions(workspace_root))
        self._device, self._root = device, workspace_root
        self._text_embeddings: dict[str, Any] = {}  # hosts are reused, and their captions with them

    def log_odds(self, picture: Image.Image, texts: Sequence[str]) -> NDArray[np.float64]:
        """For each text, that it belongs to the picture. Rounded, so that all processors agree."""
        inputs = self._source.cache_key, picture.size, hashlib.sha256(picture.tobytes()).hexdigest(), list(texts)
        return np.array(remembered(self._root / "cache" / "matches", inputs, lambda: self._compute(picture, texts)))

    def _compute(self, picture: Image.Image, texts: Sequence[str]) -> list[float]:
        import torch
        from torch.nn.functional import normalize

        tokenizer, network = loaded(_siglip, self._source, self._device)
        self._source.pin_in(self._root)
        size, known = network.config.vision_config.image_size, self._text_embeddings
        pixels = torch.from_numpy(np.array(picture.resize((size, size), Image.Resampling.BICUBIC)))
        with torch.inference_mode():
            if new := [text for text in dict.fromkeys(texts) if text not in known]:
                # SigLIP was trained on lower-case text padded to its full length, and reads its last token.
                options = {"padding": "max_length", "max_length": 64, "truncation": True, "return_tensors": "pt"}
                tokens = tokenizer([text.lower() for text in new], **options)["input_ids"].to(network.device)
                known.update(zip(new, normalize(network.text_model(tokens).pooler_output), strict=True))
            inputs = pixels.to(network.device).permute(2, 0, 1)[None] / 127.5 - 1
            embedding = normalize(network.vision_model(inputs).pooler_output)[0]
            cosines = torch.stack([known[text] for text in texts]) @ embedding
            return [round(each, 1) for each in (cosines * network.logit_scale.exp() + network.logit_bias).tolist()]


def _siglip(source: Pretrained, device: str | None) -> tuple[Any, Any]:
    from transformers import AutoTokenizer, SiglipModel

    from synth.core.devices import choose_device

    return source.part(AutoTokenizer), source.network(SiglipModel, choose_device(device))
