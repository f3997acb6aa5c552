"""What search and sampling do alike at each word."""

from collections.abc import Callable

import torch
from torch import Tensor

from captioner.words.vocabulary import UNKNOWN

BLOCK_VALUES = 2**18  # a megabyte in fp32


def next_word_scores(logits: Tensor) -> Tensor:
    """Log-probabilities among the words that may be said. It writes to `logits`."""
    with torch.no_grad():  # a word of probability zero gets no gradient, so autograd need not know
        logits[:, UNKNOWN] = -torch.inf
    return logits.log_softmax(dim=1, dtype=torch.float32)


def can_drop_rows(device: torch.device) -> bool:
    """Finding the finished rows makes the host wait for a GPU, which costs more than carrying them along."""
    return device.type == "cpu"


def in_blocks(work: Callable[..., tuple[Tensor, ...]], values_per_row: int, *rows: Tensor) -> tuple[Tensor, ...]:
    """`work(*rows)`, which treats each row alone. A CPU takes a few at a time, to stay within its cache."""
    size = max(1, BLOCK_VALUES // values_per_row)
    if rows[0].device.type != "cpu" or torch.is_grad_enabled() or len(rows[0]) <= size:
        return work(*rows)
    results = [work(*block) for block in zip(*(tensor.split(size) for tensor in rows), strict=True)]
    return tuple(torch.cat(parts) for parts in zip(*results, strict=True))
