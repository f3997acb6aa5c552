"""Frozen word vectors. They serve at the input and the output, which lets the model say a word that it never saw."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from captioner.families.updown.settings import VectorSettings
from captioner.families.updown.vocabulary import RESERVED
from synth.core.errors import UserError
from synth.core.pretrained import Pretrained, Revisions

# GloVe's vectors are about this long. It sets how sharply a tanh projection can choose a word.
EMBEDDING_LENGTH = 5.0


class WordVectors(Protocol):
    def lookup(self, words: Sequence[str]) -> dict[str, Tensor]:
        """The vectors of those words that have one."""


class ModelEmbeddings:
    """A language model's input embeddings: centred, averaged over a word's tokens, and cut to their main axes."""

    def __init__(self, name: str, width: int, recorded: Revisions | None = None) -> None:
        from transformers import AutoModel, AutoTokenizer

        source = Pretrained(name, "vectors.model", recorded=recorded)
        self.tokenizer = source.part(AutoTokenizer)
        table = source.network(AutoModel).get_input_embeddings().weight.detach().double()
        self.table = table - table.mean(dim=0)
        # The axes come from the whole table, so that a word added later lands in the same space.
        axes = torch.linalg.eigh(self.table.T @ self.table).eigenvectors.flip(1)[:, :width]
        self.axes = axes * axes.gather(0, axes.abs().argmax(dim=0, keepdim=True)).sign()

    def lookup(self, words: Sequence[str]) -> dict[str, Tensor]:
        tokens = self.tokenizer(list(words), add_special_tokens=False)["input_ids"]
        found = {word: self.table[ids].mean(dim=0) @ self.axes for word, ids in zip(words, tokens, strict=True) if ids}
        return {word: (vector * EMBEDDING_LENGTH / vector.norm()).float() for word, vector in found.items()}


class GloveFile:
    """GloVe or word2vec text: a token, which may hold spaces, and then its numbers."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def lookup(self, words: Sequence[str]) -> dict[str, Tensor]:
        wanted = {word.encode() for word in words}
        found: dict[str, Tensor] = {}
        width = 0
        with self.path.open("rb") as lines:
            for number, line in enumerate(lines, start=1):
                line = line.removeprefix(b"\xef\xbb\xbf")
                if not width and len(fields := line.split()) > 2:  # a header has two fields
                    width = len(list(takewhile(_is_number, reversed(fields[1:]))))
                if not width or not (start := line.split(maxsplit=1)) or start[0] not in wanted:
                    continue
                token, *numbers = line.rsplit(maxsplit=width)
                if len(numbers) != width or not all(map(_is_number, numbers)):
                    raise UserError(f"{self.path}, line {number}: expected {width} numbers. Download the file again.")
                if token in wanted:
                    found.setdefault(token.decode(), torch.tensor([float(value) for value in numbers]))
        if not found:
            raise UserError(
                f"{self.path} has a vector for none of: {', '.join(words[:5])}. Is it GloVe text, unzipped?"
            )
        return found


def _is_number(field: bytes) -> bool:
    try:
        return bool(np.isfinite(float(field)))
    except ValueError:
        return False


def load_vectors(settings: VectorSettings, workspace_root: Path, recorded: Revisions | None) -> WordVectors:
    if settings.source == "embeddings":
        return ModelEmbeddings(settings.model, settings.width, recorded)
    return GloveFile(glove_path(settings, workspace_root))


def glove_path(settings: VectorSettings, workspace_root: Path) -> Path:
    if settings.file is None:
        raise UserError(
            'GloVe vectors need a file. Put file = "glove.42B.300d.txt" under [vectors] in psnoc.toml, '
            'or source = "embeddings" to do without.'
        )
    path = workspace_root / Path(settings.file).expanduser()
    if not path.is_file():
        raise UserError(f"There is no GloVe file at {path}. Correct vectors.file.")
    return path


def reserved_vectors(like: Tensor) -> Tensor:
    """Fixed random directions for the boundary and the unknown word, as long as the words' in `like`."""
    directions = torch.from_numpy(np.random.default_rng(0).standard_normal((len(RESERVED), like.shape[1]))).float()
    return torch.nn.functional.normalize(directions, dim=1) * float(torch.linalg.vector_norm(like, dim=1).mean())
