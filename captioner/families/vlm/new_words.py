"""Gives a word that the model lacks a token of its own, which starts as what the model would have said there.

Spelt from pieces, invented words share their parts and are mixed up. Started from "dog", "Biscuit" needs few pairs.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import torch
from torch import Tensor

from captioner.families.vlm.network import TunedDecoder
from captioner.features.encoder import RegionBatch, Regions
from synth.core import processes
from synth.core.events import track

Slot = tuple[Regions, list[int]]  # a picture, and its caption up to the word

FEWEST_SLOTS, MOST_SLOTS = 3, 16  # of one word; a rarer plural is spelt as its singular and an ending
PIECES_IN_A_MIX = 16
RARE = 0.005  # a piece in fewer of the paired captions than this counts as free for the taking
UNCOMMON = 0.03
LEAD = 3.0  # in logits, over the likeliest piece of the mix; without it the model goes on saying that piece


@torch.no_grad()
def add_words(
    decoder: TunedDecoder, forms: Iterable[str], examples: Sequence[tuple[Regions, str]], paired: Sequence[str]
) -> None:
    """For each word of `forms` that takes several pieces, and that the examples' captions use."""
    pieces, language = decoder.pieces, decoder.language
    encoded = [(regions, pieces.encode(caption)) for regions, caption in examples]
    used = torch.tensor([piece for caption in paired for piece in pieces.encode(caption)], dtype=torch.long)
    commonness = (used.bincount(minlength=pieces.base_size) / max(1, len(paired)))[: pieces.base_size] + RARE
    commonness[pieces.stops + pieces.never_said] = 1  # every caption ends
    starts = {}
    for word in track(sorted({word for form in forms for word in form.split()}), "Starting new words"):
        for spelling in (ids for ids in pieces.spellings(word) if len(ids) > 1):
            slots = [(regions, ids[:at]) for regions, ids in encoded if (at := _find(spelling, ids, decoder)) >= 0]
            if len(slots) >= FEWEST_SLOTS:
                spread = slots[:: -(-len(slots) // MOST_SLOTS)]
                starts[word] = _first_rows(decoder, spread, commonness.to(language.device))
    if starts:
        reading, saying = processes.gather(torch.stack(list(starts.values()), dim=1))[0]  # so that all start alike
        earlier = language.reading_rows.cpu(), language.saying_rows.cpu()
        language.set_new_rows(torch.cat([earlier[0], reading]), torch.cat([earlier[1], saying]))
        pieces.add(list(starts))


def _first_rows(decoder: TunedDecoder, slots: Sequence[Slot], commonness: Tensor) -> Tensor:
    """A row to read the word by, and one to say it by. Both mix the pieces that the model expects in its place."""
    language, continuing = decoder.language, sorted(decoder.pieces.continuing)
    outputs = torch.cat([_outputs_after(decoder, regions, [before]) for regions, before in slots])
    expected = _chances(decoder, outputs).mean(dim=0)

    # A piece that leads on to an uncommon word, as "tennis" does to "racket", hands its chance to that word.
    likely = _telling(expected, commonness).indices
    handed = expected[likely, None] * _following(decoder, slots, likely) * (commonness < UNCOMMON)
    handed[:, continuing] = 0
    expected = expected.index_add(0, likely, -handed.sum(dim=1)) + handed.sum(dim=0)
    weights, likely = _telling(expected, commonness)

    rows, typical = language.head.weight[likely].float(), outputs.float().mean(dim=0)
    saying = weights / weights.sum() @ rows
    saying += ((rows[0] - saying) @ typical + LEAD) * typical / typical.square().sum()

    # Read as the "ze" of "zebras", the word would be followed by "bras".
    weights *= (1 - _following(decoder, slots, likely)[:, continuing].sum(dim=1)).clamp(min=1e-4) ** 2
    reading = weights / weights.sum() @ language.embeddings.weight[likely].float()
    return torch.stack([reading, saying]).cpu()


def _telling(expected: Tensor, commonness: Tensor) -> torch.return_types.topk:
    """Pieces such as "large" and "man" are expected anywhere, and say nothing of the object."""
    return (expected**2 / commonness).topk(PIECES_IN_A_MIX)


def _following(decoder: TunedDecoder, slots: Sequence[Slot], pieces: Tensor) -> Tensor:
    """The chances of what comes next, if each of the pieces stood in the word's place."""
    outputs = (
        _outputs_after(decoder, regions, [[*before, piece] for piece in pieces.tolist()])
        for regions, before in slots[:: len(slots) // FEWEST_SLOTS][:FEWEST_SLOTS]
    )
    return torch.stack([_chances(decoder, each) for each in outputs]).mean(dim=0)


def _find(spelling: tuple[int, ...], ids: list[int], decoder: TunedDecoder) -> int:
    """Where the caption has the word, and not a longer one that begins like it."""
    for start in range(len(ids)):
        stop = start + len(spelling)
        if tuple(ids[start:stop]) == spelling and decoder.pieces.continuing.isdisjoint(ids[stop : stop + 1]):
            return start
    return -1


def _outputs_after(decoder: TunedDecoder, regions: Regions, beginnings: Sequence[list[int]]) -> Tensor:
    batch, captions = RegionBatch.of([regions]).to(decoder.language.device), [[*ids, decoder.end] for ids in beginnings]
    return decoder.outputs_of(batch, [0] * len(captions), captions)[[end - 1 for end in accumulate(map(len, captions))]]


def _chances(decoder: TunedDecoder, outputs: Tensor) -> Tensor:
    return decoder.language.logits(outputs)[:, : decoder.pieces.base_size].float().softmax(dim=1)
