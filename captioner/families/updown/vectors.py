"""Frozen word vectors. They serve at the input and the output, which lets the model say a word that it never saw."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from captioner.families.updown.settings import VectorSettings
from captioner.families.updown.vocabulary import RESERVED
from synth.core.errors import UserError
from synth.core.pretrained import Pretrained, Revisions

# GloVe's vectors are about this long. It sets how sharply a tanh projection can choose a word.
EMBEDDING_LENGTH = 5.0


def embedding_vectors(words: Sequence[str], settings: VectorSettings, recorded: Revisions | None) -> dict[str, Tensor]:
    """From a language model's input embeddings: centred, averaged over a word's tokens, and reduced by PCA."""
    from transformers import AutoModel, AutoTokenizer

    source = Pretrained(settings.model, "vectors.model", recorded=recorded)
    tokenizer = source.part(AutoTokenizer)
    table = source.network(AutoModel).get_input_embeddings().weight.detach().double()
    table = table - table.mean(dim=0)
    # The axes come from the whole table, so that a word added later lands in the same space.
    axes = torch.linalg.eigh(table.T @ table).eigenvectors.flip(1)[:, : settings.width]
    axes = axes * axes.gather(0, axes.abs().argmax(dim=0, keepdim=True)).sign()

    tokens = tokenizer(list(words), add_special_tokens=False)["input_ids"]
    found = {word: table[ids].mean(dim=0) @ axes for word, ids in zip(words, tokens, strict=True) if ids}
    return {word: (vector * EMBEDDING_LENGTH / vector.norm()).float() for word, vector in found.items()}


def glove_vectors(words: Sequence[str], path: Path) -> dict[str, Tensor]:
    """From GloVe or word2vec text, where a line is a token, which may hold spaces, and then its numbers."""
    wanted = {word.encode() for word in words}
    found: dict[str, Tensor] = {}
    width = 0
    with path.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            line = line.removeprefix(b"\xef\xbb\xbf")
            if not width and len(fields := line.split()) > 2:  # a header has two fields
                width = len(list(takewhile(_is_number, reversed(fields[1:]))))
            if not width or not (start := line.split(maxsplit=1)) or start[0] not in wanted:
                continue
            token, *numbers = line.rsplit(maxsplit=width)
            if len(numbers) != width or not all(map(_is_number, numbers)):
                raise UserError(f"{path}, line {number}: expected {width} numbers. Download the file again.")
            if token in wanted:
                found.setdefault(token.decode(), torch.tensor([float(value) for value in numbers]))
    if not found:
        raise UserError(f"{path} has a vector for none of: {', '.join(words[:5])}. Is it GloVe text, unzipped?")
    return found


def _is_number(field: bytes) -> bool:
    try:
        return bool(np.isfinite(float(field)))
    except ValueError:
        return False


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
