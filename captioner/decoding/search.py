"""Batched constrained beam search (Anderson et al. 2017). Without constraints it is beam search, and at width 1 greedy.

Each photo has one beam for each state of its automaton. A caption may end only in the accepting state, and is dropped
once it cannot get there within the length limit. Without a word bonus a score only falls, so a caption that is already
too far behind a finished one is dropped too; that changes no result.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from captioner.decoding.constraints import Automaton, Constraint, build_automaton
from captioner.families.protocol import Decoder, drops_rows
from captioner.features.encoder import RegionBatch
from synth.core.errors import UserError
from synth.core.hardware import in_blocks

TYPICAL_WORDS = 10
WORDS_AHEAD = 2  # a caption stays in the beam while the bonus of this many more words could make it the best


class Tables(NamedTuple):
    """A batch's automata, padded to one size."""

    words: Tensor  # (photos, columns), padded with the end
    following: Tensor  # (photos, states, columns + 1)
    words_needed: Tensor  # (photos, states)
    beam: Tensor  # (photos, states)
    at_word_end: Tensor  # (photos, states)


class Hypothesis(NamedTuple):
    tokens: list[int]  # without the end
    score: float


def beam_search(*arguments: Any, **options: Any) -> list[list[int]]:
    """The most likely caption that `n_best` finds for each photo."""
    return [own[0].tokens for own in n_best(*arguments, **options)]


@torch.no_grad()
def n_best(
    decoder: Decoder,
    batch: RegionBatch,
    width: int,
    max_words: int,
    constraints: Sequence[tuple[Constraint, ...]] | None = None,
    repeat_penalty: float = 0,
    min_words: int = 0,
    small_words: Sequence[int] = (),
    continuing: frozenset[int] = frozenset(),
    never_cut: bool = False,
    word_bonus: float = 0,
    slack: float = 0,
) -> list[list[Hypothesis]]:
    """The most likely caption found for each photo, and after it any that score less than `slack` under it.

    `repeat_penalty` is taken off the log-probability of a word for each time that it was said before, as in "a pizza on
    a pizza". One of `small_words` pays only if it also follows the same word as then. `word_bonus` is added for
    each word, which offsets the search's preference for short captions.

    `continuing` are the subword tokens that continue a word. With `never_cut`, a caption that reaches the limit is
    replaced by the prefix that was likeliest to end.
    """
    photos, device, end = len(batch.regions), batch.regions.device, decoder.end
    automata = [build_automaton(each, continuing) for each in constraints or [()] * photos]
    if (needed := max(automaton.words_needed[0] for automaton in automata)) > max_words:
        raise UserError(f"The constraints take {needed} words, and a caption has at most {max_words}. Ask for fewer.")
    tables = _tables(automata, end, device)
    beams = 1 + max(max(automaton.beam) for automaton in automata)
    slots = beams * width
    photo_of_slot = torch.arange(photos, device=device).repeat_interleave(slots)
    small = torch.tensor(small_words, dtype=torch.long, device=device)
    inner = torch.tensor(sorted(continuing), device=device) if continuing and tables.words.shape[1] else None
    every_beam = torch.arange(beams, device=device)[:, None]

    stepper, dropping = decoder.prefill(batch, expected_steps=slots * TYPICAL_WORDS), drops_rows(decoder, device)
    # One row for each live hypothesis. `slot` is its index in the (photos × slots) grid.
    parents = torch.arange(photos, device=device)
    slot, state = parents * slots, stepper.start(parents)
    prefixes = torch.full((photos, 1), end, device=device)
    score = torch.zeros(photos, device=device)
    position = torch.zeros_like(slot)  # in the automaton
    best = torch.full((photos, max_words + 2), end, device=device)
    best_score = torch.full((photos,), -torch.inf, device=device)
    fallback, fallback_score = best.clone(), best_score.clone()
    others = list[tuple[Tensor, Tensor]]()

    def candidates(logits: Tensor, prefixes: Tensor, photo: Tensor, position: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        scores, length = logits.log_softmax(dim=1, dtype=torch.float32), prefixes.shape[1] - 1
        if length < min(min_words, max_words):
            scores[:, end] = -torch.inf
        if repeat_penalty:
            repeats = (prefixes[:, :-1] == prefixes[:, -1:]) | (prefixes[:, 1:, None] != small).all(dim=2)
            scores.scatter_add_(1, prefixes[:, 1:], repeats.to(scores.dtype) * -repeat_penalty)
        return _continuations(scores, tables, photo, position, width, max_words - length, end, inner)

    for length in range(max_words + 1):
        photo = photo_of_slot[slot]
        logits, state = stepper.step(photo, prefixes[:, -1], state, parents)
        log_probs, words, targets = in_blocks(candidates, logits.shape[1], logits, prefixes, photo, position)
        options = log_probs.shape[1]
        if never_cut and length:
            end_log_probs = log_probs[:, tables.words.shape[1], None].where(score[:, None] > -torch.inf, -torch.inf)
            end_score, place = _on_grid(end_log_probs, slot, photos, slots, -torch.inf)[:, 0].max(dim=1)
            ready = _on_grid(prefixes, slot, photos, slots, end).view(photos, slots, -1)[torch.arange(photos), place]
            fallback[:, : length + 1] = ready.where((end_score > fallback_score)[:, None], fallback[:, : length + 1])
            fallback_score = fallback_score.maximum(end_score)

        # Each beam takes the best of the continuations that lead into it, from any of the photo's rows.
        totals = _on_grid(score[:, None] + log_probs, slot, photos, slots, -torch.inf)  # (photos, 1, slots × options)
        leads_to = _on_grid(tables.beam[photo[:, None], targets], slot, photos, slots, 0)
        score, choice = totals.where(leads_to == every_beam, -torch.inf).topk(width, dim=2)
        score, choice = score.flatten() + word_bonus, choice.flatten()  # (photos × slots,)
        row_of_slot = torch.zeros_like(photo_of_slot).index_copy_(0, slot, torch.arange(len(slot), device=device))
        parent, option = row_of_slot[photo_of_slot * slots + choice // options], choice % options
        position = targets[parent, option]
        prefixes = torch.cat([prefixes[parent], words[parent, option, None]], dim=1)

        ended = prefixes[:, -1] == end
        ended_score, ended_slot = score.where(ended, -torch.inf).view(photos, slots).max(dim=1)
        finished = prefixes.view(photos, slots, -1)[torch.arange(photos, device=device), ended_slot]
        best[:, : length + 2] = finished.where((ended_score > best_score)[:, None], best[:, : length + 2])
        best_score = best_score.maximum(ended_score)

        if slack and length < max_words:  # a longer one was cut off
            others.append((prefixes[:, 1:-1], score.where(ended, -torch.inf)))

        running = ~ended & (score + word_bonus * WORDS_AHEAD + slack > best_score[photo_of_slot])
        slot = running.nonzero()[:, 0] if dropping else torch.arange(len(score), device=device)
        if not len(slot):
            break
        score, position, prefixes = score.where(running, -torch.inf)[slot], position[slot], prefixes[slot]
        parents = parent[slot]
        if dropping:
            kept_parents, parents = parents.unique(return_inverse=True)
            state = stepper.select(state, kept_parents)

    if never_cut:
        best = best.where(best[:, max_words, None] == end, fallback)
    firsts = zip(best[:, 1:].tolist(), best_score.tolist(), strict=True)
    found = [[Hypothesis(caption[: caption.index(end)], total)] for caption, total in firsts]
    for captions, totals in others:
        for place in (totals > best_score[photo_of_slot] - slack).nonzero()[:, 0].tolist():
            if (caption := captions[place].tolist()) != (own := found[place // slots])[0].tokens:
                own.append(Hypothesis(caption, totals[place].item()))
    return [sorted(own, key=lambda each: -each.score) for own in found]


def _continuations(
    scores: Tensor,
    tables: Tables,
    photo: Tensor,
    position: Tensor,
    width: int,
    words_left: int,
    end: int,
    inner: Tensor | None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The log-probability, word and next state of each candidate for a beam; each is (rows, options).

    Those are the constraints' words, the end, and the best few of the other words, which all lead to one state.
    """
    following = tables.following[photo, position]
    listed = torch.cat([tables.words[photo], torch.full_like(photo[:, None], end)], dim=1)
    listed_log_probs = scores.gather(1, listed)
    listed_log_probs[:, :-1].masked_fill_(listed[:, :-1] == end, -torch.inf)  # padding
    if inner is not None:
        scores[tables.at_word_end[photo, position].nonzero(), inner] = -torch.inf
    other_log_probs, others = scores.scatter_(1, listed, -torch.inf).topk(min(width, scores.shape[1]), dim=1)

    words = torch.cat([listed, others], dim=1)
    targets = torch.cat([following, following[:, -1:].expand_as(others)], dim=1)
    needed = tables.words_needed[photo[:, None], targets]
    allowed = torch.where(words == end, needed == 0, needed < words_left)
    return torch.cat([listed_log_probs, other_log_probs], dim=1).where(allowed, -torch.inf), words, targets


def _on_grid(values: Tensor, slot: Tensor, photos: int, slots: int, empty: float) -> Tensor:
    return values.new_full((photos * slots, values.shape[1]), empty).index_copy_(0, slot, values).view(photos, 1, -1)


def _tables(automata: Sequence[Automaton], end: int, device: torch.device) -> Tables:
    columns = max(len(automaton.words) for automaton in automata)
    padded: dict[int, list[Tensor]] = {}
    for automaton in automata:
        if id(automaton) not in padded:
            padding = columns - len(automaton.words)
            following = [row + row[-1:] * padding for row in automaton.following]
            by_state = automaton.words_needed, automaton.beam, automaton.at_word_end
            parts = automaton.words + (end,) * padding, following, *by_state
            padded[id(automaton)] = [torch.tensor(part, dtype=torch.long) for part in parts]
    by_table = zip(*(padded[id(automaton)] for automaton in automata), strict=True)
    return Tables(*(pad_sequence(list(parts), batch_first=True).to(device) for parts in by_table))
