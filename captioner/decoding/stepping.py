"""What search and sampling do alike at each word."""

import torch
from torch import Tensor

from captioner.words.vocabulary import UNKNOWN


def next_word_scores(logits: Tensor) -> Tensor:
    """Log-probabilities among the words that may be said. It writes to `logits`."""
    with torch.no_grad():  # a word of probability zero gets no gradient, so autograd need not know
        logits[:, UNKNOWN] = -torch.inf
    return logits.log_softmax(dim=1)


def can_drop_rows(device: torch.device) -> bool:
    """Finding the finished rows makes the host wait for a GPU, which costs more than carrying them along."""
    return device.type == "cpu"
