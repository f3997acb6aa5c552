"""Gives a word that the model lacks a token of its own, with embeddings that start near the word it replaces.

Spelt in subwords, invented words share tokens and get mixed up. Initialised near "dog", "Biscuit" needs few pairs.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import torch
from torch import Tensor

from captioner.families.vlm.network import TunedDecoder
from captioner.features.encoder import RegionBatch, Regions
from synth.core import processes
from synth.core.events import track
from synth.words.english import plural_of

Context = tuple[Regions, list[int]]  # a picture, and its caption up to the word

MIN_CONTEXTS, MAX_CONTEXTS = 3, 16  # of one word; a rarer plural is spelt as its singular and an ending
TOKENS_IN_A_MIX = 16
RARE = 0.005  # added to each token's frequency in the paired captions, so that all rare tokens count alike
UNCOMMON = 0.03  # a token below this frequency may be the name of an object
LOGIT_MARGIN = 3.0  # over the likeliest token of the mix, which the model would otherwise go on saying

# A steering vector can begin a word, but not teach its spelling. So it needs a token only for a word whose later tokens
# have less than this log-probability. That token starts just under the mix, for steering to lift it.
LEAST_SPELLING, STEERED_MARGIN = -12.0, -2.5
OWN_SHARE = 0.4  # more lets steering lift the word where no noun belongs
NOUNS = ("dog", "car", "book", "tree", "apple", "chair", "ball", "bird")


@torch.no_grad()
def add_words(
    decoder: TunedDecoder,
    forms: Iterable[str],
    examples: Sequence[tuple[Regions, str]],
    paired: Sequence[str],
    steered: bool = False,
) -> None:
    """For each word of `forms` that takes several tokens, and that the examples' captions use."""
    tokenizer, lm = decoder.tokenizer, decoder.lm
    encoded = [(regions, tokenizer.encode(caption)) for regions, caption in examples]
    used = torch.tensor([token for caption in paired for token in tokenizer.encode(caption)], dtype=torch.long)
    frequency = (used.bincount(minlength=tokenizer.base_size) / max(1, len(paired)))[: tokenizer.base_size] + RARE
    frequency[tokenizer.stops + tokenizer.banned] = 1  # every caption ends
    starts = {}
    words = sorted({word for form in forms for word in form.split()})
    for word in track(words, "Starting new words"):
        for spelling in (ids for ids in tokenizer.spellings(word) if len(ids) > 1):
            contexts = [(regions, ids[:at]) for regions, ids in encoded if (at := _find(spelling, ids, decoder)) >= 0]
            if len(contexts) >= MIN_CONTEXTS and not (steered and _can_finish(decoder, contexts[0], spelling)):
                spread = contexts[:: -(-len(contexts) // MAX_CONTEXTS)]
                own, margin = (
                    (_own_direction(decoder, word, spelling, words), STEERED_MARGIN) if steered else (0, LOGIT_MARGIN)
                )
                starts[word] = _initial_embeddings(decoder, spread, frequency.to(lm.device), own, margin)
    if starts:
        rows = torch.stack(list(starts.values()), dim=1)
        input_rows, output_rows = processes.gather(rows)[0]  # so that all processes start alike
        earlier = lm.new_input_embeddings.cpu(), lm.new_output_embeddings.cpu()
        lm.set_new_embeddings(torch.cat([earlier[0], input_rows]), torch.cat([earlier[1], output_rows]))
        tokenizer.add(list(starts))


def _can_finish(decoder: TunedDecoder, context: Context, spelling: Sequence[int]) -> bool:
    (regions, before), later = context, list(spelling[1:])
    log_probs = decoder.log_probs(RegionBatch.of([regions]).to(decoder.lm.device), [0], [[*before, *spelling]])[0]
    return log_probs[range(-len(later), 0), later].sum().item() >= LEAST_SPELLING


def _own_direction(decoder: TunedDecoder, word: str, spelling: Sequence[int], words: Sequence[str]) -> Tensor:
    """What sets the word apart from those that it replaces, so that steering can lift it and not them."""
    rows, continuing = decoder.lm.head.weight, sorted(decoder.tokenizer.continuing)
    pieces = rows[[token for token in spelling if token < decoder.tokenizer.base_size]].float()
    direction = pieces.sum(dim=0) - rows.mean(dim=0) - (len(pieces) - 1) * rows[continuing].mean(dim=0)
    # Its singular and its plural replace the same words, so the model's own nouns must tell it which one fits.
    singular, plural = (
        rows[[ids[0] for noun in nouns for ids in decoder.tokenizer.spellings(noun)]].float().mean(dim=0)
        for nouns in (NOUNS, [*map(plural_of, NOUNS)])
    )
    number = 0.5 if any(word == plural_of(other) != other for other in words) else -0.5
    own: Tensor = OWN_SHARE / len(pieces) ** 0.5 * direction + number * (plural - singular)
    return own


def _initial_embeddings(
    decoder: TunedDecoder, contexts: Sequence[Context], frequency: Tensor, own: Tensor | float, margin: float
) -> Tensor:
    """Its input and output embedding. Both mix those of the tokens that the model predicts in its place."""
    lm, continuing = decoder.lm, sorted(decoder.tokenizer.continuing)
    outputs = torch.cat([_outputs_after(decoder, regions, [before]) for regions, before in contexts])
    expected = _probabilities(decoder, outputs).mean(dim=0)

    # A token that leads to an uncommon word, as "tennis" does to "racket", passes its probability on to that word.
    likely = _most_specific(expected, frequency).indices
    passed_on = expected[likely, None] * _following(decoder, contexts, likely) * (frequency < UNCOMMON)
    passed_on[:, continuing] = 0
    expected = expected.index_add(0, likely, -passed_on.sum(dim=1)) + passed_on.sum(dim=0)
    weights, likely = _most_specific(expected, frequency)

    rows, typical = lm.head.weight[likely].float(), outputs.float().mean(dim=0)
    output_rows = weights / weights.sum() @ rows + own
    output_rows += ((rows[0] - output_rows) @ typical + margin) * typical / typical.square().sum()

    # Leave out beginnings of words: with the input embedding of "ze", the word would be followed by "bras".
    weights *= (1 - _following(decoder, contexts, likely)[:, continuing].sum(dim=1)).clamp(min=1e-4) ** 2
    input_rows = weights / weights.sum() @ lm.embeddings.weight[likely].float()
    return torch.stack([input_rows, output_rows]).cpu()


def _most_specific(expected: Tensor, frequency: Tensor) -> torch.return_types.topk:
    """Tokens such as "large" and "man" are expected anywhere, and say nothing of the object."""
    return (expected**2 / frequency).topk(TOKENS_IN_A_MIX)


def _following(decoder: TunedDecoder, contexts: Sequence[Context], tokens: Tensor) -> Tensor:
    """The next token's probabilities, if each of `tokens` stood in the word's place."""
    outputs = (
        _outputs_after(decoder, regions, [[*before, token] for token in tokens.tolist()])
        for regions, before in contexts[:: len(contexts) // MIN_CONTEXTS][:MIN_CONTEXTS]
    )
    return torch.stack([_probabilities(decoder, each) for each in outputs]).mean(dim=0)


def _find(spelling: tuple[int, ...], ids: list[int], decoder: TunedDecoder) -> int:
    """Where the caption has the word, and not a longer one that begins like it."""
    for start in range(len(ids)):
        stop = start + len(spelling)
        if tuple(ids[start:stop]) == spelling and decoder.tokenizer.continuing.isdisjoint(ids[stop : stop + 1]):
            return start
    return -1


def _outputs_after(decoder: TunedDecoder, regions: Regions, beginnings: Sequence[list[int]]) -> Tensor:
    batch, captions = RegionBatch.of([regions]).to(decoder.lm.device), [[*ids, decoder.end] for ids in beginnings]
    lasts = [end - 1 for end in accumulate(map(len, captions))]
    return decoder.hidden_states(batch, [0] * len(captions), captions)[lasts]


def _probabilities(decoder: TunedDecoder, outputs: Tensor) -> Tensor:
    return decoder.lm.logits(outputs)[:, : decoder.tokenizer.base_size].float().softmax(dim=1)
