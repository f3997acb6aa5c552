"""How well texts fit a picture, by SigLIP, with the answers kept in the workspace."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from synth.core.memo import recalled, remember
from synth.core.pretrained import Pretrained, recorded_revisions
from synth.vision.cache import loaded

Question = tuple[Image.Image, Sequence[str]]


class Matcher:
    """It keeps each answer in the workspace's cache, and loads the model only for a new question."""

    def __init__(self, model: str, device: str | None, workspace_root: Path) -> None:
        setting = 'generate.judge_model ("none" does without)'
        self._source = Pretrained(model, setting, recorded=recorded_revisions(workspace_root))
        self._device, self._root = device, workspace_root
        self._text_embeddings: dict[str, Any] = {}  # hosts are reused, and their captions with them

    def log_odds(self, picture: Image.Image, texts: Sequence[str]) -> NDArray[np.float64]:
        """For each text, that it belongs to the picture. Rounded, so that all processors agree."""
        return np.array(self.log_odds_of([(picture, texts)])[0])

    def log_odds_of(self, questions: Sequence[Question]) -> list[list[float]]:
        """The same for several pictures. Those that are new go through the model as one batch."""
        folder, model = self._root / "cache" / "matches", self._source.cache_key
        keys = [
            (model, each.size, hashlib.sha256(each.tobytes()).hexdigest(), list(texts)) for each, texts in questions
        ]
        answers = [recalled(folder, key) for key in keys]
        if new := [index for index, answer in enumerate(answers) if answer is None]:
            for index, answer in zip(new, self._compute([questions[index] for index in new]), strict=True):
                remember(folder, keys[index], answer)
                answers[index] = answer
        return answers

    def _compute(self, questions: Sequence[Question]) -> list[list[float]]:
        import torch

        from synth.vision.siglip import Siglip

        siglip, known = loaded(Siglip, self._source, self._device), self._text_embeddings
        self._source.pin_in(self._root)
        if new := [*dict.fromkeys(text for _, texts in questions for text in texts if text not in known)]:
            known.update(zip(new, siglip.of_texts(new), strict=True))
        pictures = zip(siglip.of_pictures([picture for picture, _ in questions]), questions, strict=True)
        return [siglip.log_odds(each, torch.stack([known[text] for text in texts])) for each, (_, texts) in pictures]
