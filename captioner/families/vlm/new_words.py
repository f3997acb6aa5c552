"""Gives a word that the model lacks a token of its own, which starts as what the model would have said there.

Spelt from pieces, invented words share their parts and are mixed up. Started from "dog", "Biscuit" needs few pairs.
"""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from captioner import processes
from captioner.families.vlm.network import TunedDecoder
from captioner.features.encoder import RegionBatch, Regions
from synth.core.events import track

CAPTIONS_PER_WORD = 16
SHARPNESS = 2  # the power of a piece's mean probability that weighs its row


@torch.no_grad()
def add_words(decoder: TunedDecoder, forms: Iterable[str], examples: Sequence[tuple[Regions, str]]) -> None:
    """For each word of `forms` that takes several pieces, and that one of the examples' captions uses."""
    pieces, language = decoder.pieces, decoder.language
    encoded = [(regions, pieces.encode(caption)) for regions, caption in examples]
    weights = {}
    for word in track(sorted({word for form in forms for word in form.split()}), "Starting new words"):
        for spelling in (ids for ids in pieces.spellings(word) if len(ids) > 1):
            slots = [(regions, ids[: at + 1]) for regions, ids in encoded if (at := _find(spelling, ids, decoder)) >= 0]
            if slots:
                spread = slots[:: -(-len(slots) // CAPTIONS_PER_WORD)]
                expected = sum((_expected(decoder, *slot) for slot in spread), torch.tensor(0.0)) ** SHARPNESS
                weights[word] = (expected / expected.sum()).cpu()
    if weights:
        mixes = processes.gather(torch.stack(list(weights.values())))[0]  # so that all processes start alike
        rows = (
            torch.cat([added.cpu(), mixes @ table.weight[: pieces.base_size].cpu().float()])
            for added, table in ((language.reading_rows, language.embeddings), (language.saying_rows, language.head))
        )
        language.set_new_rows(*rows)
        pieces.add(list(weights))


def _find(spelling: tuple[int, ...], ids: list[int], decoder: TunedDecoder) -> int:
    """Where the caption has the word, and not a longer one that begins like it."""
    for start in range(len(ids)):
        stop = start + len(spelling)
        if tuple(ids[start:stop]) == spelling and decoder.pieces.continuing.isdisjoint(ids[stop : stop + 1]):
            return start
    return -1


def _expected(decoder: TunedDecoder, regions: Regions, ids: list[int]) -> Tensor:
    logits = decoder.logits_of(RegionBatch.of([regions]).to(decoder.language.device), [0], [ids])
    return logits[-1, : decoder.pieces.base_size].float().softmax(dim=0)
