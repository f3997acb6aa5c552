"""Draws captions from a decoder, keeping the gradient of their log-probabilities."""

from typing import NamedTuple

import torch
from torch import Tensor

from captioner.families.protocol import Decoder, drops_rows
from captioner.features.encoder import RegionBatch


class Samples(NamedTuple):
    tokens: Tensor  # (photos × samples, max words), padded with the end; a photo's samples are adjacent
    log_probabilities: Tensor  # (photos × samples,), including the end token, unless the caption was cut off


def sample(decoder: Decoder, batch: RegionBatch, per_photo: int, max_words: int, temperature: float = 1) -> Samples:
    """Below 1, `temperature` keeps the samples near what a search would find. It has no part in their probabilities."""
    device = batch.regions.device
    total = len(batch.regions) * per_photo
    # Drawn ahead, so that a row's words do not depend on which other rows have finished.
    draws = torch.rand(max_words, total, device=device)
    stepper, dropping = decoder.prefill(batch), drops_rows(decoder, device)
    rows = torch.arange(total, device=device)
    state = stepper.start(rows // per_photo)
    words = torch.full_like(rows, decoder.end)
    running = torch.ones_like(rows, dtype=torch.bool)
    tokens = torch.full((total, max_words), decoder.end, device=device)
    sums = torch.zeros(total, device=device)

    for time in range(max_words):
        logits, state = stepper.step(rows // per_photo, words, state)
        scores = logits.log_softmax(dim=1, dtype=torch.float32)
        tempered = scores.detach() if temperature == 1 else (scores.detach() / temperature).log_softmax(dim=1)
        words = draw_words(tempered, draws[time, rows]).where(running, decoder.end)
        tokens[rows, time] = words
        sums = sums.index_add(0, rows, scores.gather(1, words[:, None])[:, 0] * running)
        running = words != decoder.end
        if dropping and not running.all():
            kept = running.nonzero()[:, 0]
            if not len(kept):
                break
            rows, words, running = rows[kept], words[kept], running[kept]
            state = stepper.select(state, kept)
    return Samples(tokens, sums)


def draw_words(scores: Tensor, draws: Tensor) -> Tensor:
    """Inverse transform sampling. It needs one random number a row, where torch.multinomial draws one a word."""
    cumulative = scores.exp().cumsum_(dim=1)
    chosen = torch.searchsorted(cumulative, draws[:, None] * cumulative[:, -1:])
    return chosen[:, 0].clamp_(max=scores.shape[1] - 1)  # past the end only when the scores are not numbers
