"""Pseudo-labels for kinds: the model's own caption, with the kind's name in place of the word that it guessed.

A search that is constrained to a word which the model lacks gives "A basket of melons with a papaya."
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import log1p

import torch

from captioner.decoding.captions import constraints_for, decode, describe
from captioner.families.model import Model
from captioner.families.probes import Probes
from captioner.families.protocol import PackingDecoder
from captioner.features.encoder import RegionBatch, Regions
from captioner.training.corpus import Corpus
from captioner.training.kinds.renaming import nouns_of, renamed
from captioner.training.pseudo_labels import CONSTRAINED, FREE, PseudoLabels
from synth.core import events, processes

QUESTION = "What is the main object in this photo? Answer with one word."
LEAST_SCORE = -6.0  # the log-probability of an answer, below which a noun is not the object
COMMON = 0.15  # the share of other photos' captions from which a noun is part of the setting
VOTE_WEIGHT = 2
KNOWN_AS = 0.5  # with this share of a kind's photos, a word is what the model calls it
CHOOSING = "Finding each caption's word for the kind"


def pseudo_label_kinds(model: Model, corpus: Corpus) -> PseudoLabels:
    """Without step II's steering: captions that it has a hand in are shorter, and more alike."""
    probes = model.probes
    assert probes
    with model.unsteered():
        return _labels(model, probes, corpus)


def _labels(model: Model, probes: Probes, corpus: Corpus) -> PseudoLabels:
    lexicon, photos = corpus.catalog.lexicon, [corpus.features[photo.row] for photo in corpus.partial]
    kinds = [(*photo.to_name, *sorted(photo.labels))[0] for photo in corpus.partial]
    entries = {name: lexicon.entry(model.novel[name][0]) for name in kinds}
    novel, captions = lexicon.matcher(model.novel), describe(model, photos, FREE)
    unnamed = [place for place, caption in enumerate(captions) if kinds[place] not in novel.named(caption)]

    def score(places: Sequence[int]) -> list[dict[str, float]]:
        tracked = events.track(places, CHOOSING)
        return [_noun_scores(model, probes.focused(photos[i], kinds[i]), captions[i]) for i in tracked]

    scores = dict(zip(unnamed, processes.map_shared(score, unnamed), strict=True))
    guessed = _guesses(scores, kinds, _settings_in([photo.captions[0] for photo in corpus.paired]))
    stand_ins = defaultdict[str, set[str]](set)
    for place, word in guessed.items():
        stand_ins[kinds[place]].add(word)

    # A caption with no word for the object is written again, with the name or one of the kind's other guesses.
    if silent := [place for place in unnamed if place not in guessed]:
        words = {name: [*model.novel[name], *sorted(stand_ins[name])] for name in entries}
        constraints = constraints_for(words, model.tokenizer)
        again = decode(model, [photos[i] for i in silent], [(constraints[kinds[i]],) for i in silent], CONSTRAINED)
        for place, caption in zip(silent, map(model.tokenizer.text, again), strict=True):
            captions[place], said = caption, [word for word in nouns_of(caption) if word in stand_ins[kinds[place]]]
            if said and kinds[place] not in novel.named(caption):
                guessed[place] = said[0]
    for place, word in guessed.items():
        captions[place] = renamed(captions[place], word, entries[kinds[place]], stand_ins[kinds[place]])
    return [[model.tokenizer.encode(caption)] for caption in captions]


@torch.no_grad()
def _noun_scores(model: Model, photo: Regions, caption: str) -> dict[str, float]:
    """How likely each noun is as the model's answer. `photo` has only the regions that are most like the kind."""
    assert isinstance(model.network, PackingDecoder)
    if not (nouns := nouns_of(caption)):
        return {}
    batch, answers = RegionBatch.of([photo]).to(model.device), [*map(model.tokenizer.encode, nouns)]
    with model.asked(QUESTION):
        predictions = model.network.log_probs(batch, [0] * len(nouns), answers)
    scores = (each[range(len(ids)), ids].sum().item() for each, ids in zip(predictions, answers, strict=True))
    return dict(zip(nouns, scores, strict=True))


def _settings_in(captions: Sequence[str]) -> set[str]:
    """Nouns that are common in photos without any of the kinds, such as "store"."""
    counts = Counter(noun for caption in captions for noun in set(nouns_of(caption)))
    return {noun for noun, count in counts.items() if count >= max(3, COMMON * len(captions))}


def _guesses(scores: Mapping[int, Mapping[str, float]], kinds: Sequence[str], settings: set[str]) -> dict[int, str]:
    """Each photo's word for its kind. One that other photos of the kind have too is preferred."""
    likely = {
        place: {noun: score for noun, score in own.items() if score > LEAST_SCORE and noun not in settings}
        for place, own in scores.items()
    }
    votes = Counter((kinds[place], max(own, key=own.__getitem__)) for place, own in likely.items() if own)
    guessed = {
        place: max((score + VOTE_WEIGHT * log1p(votes[kinds[place], noun]), noun) for noun, score in own.items())[1]
        for place, own in likely.items()
        if own
    }
    # Where the model has one word for the kind, a photo's lone other word is of something else in it.
    counts = Counter((kinds[place], word) for place, word in guessed.items())
    photos = Counter(kinds[place] for place in guessed)
    known = {kind for (kind, _), count in counts.items() if count >= max(3, KNOWN_AS * photos[kind])}
    return {
        place: word for place, word in guessed.items() if kinds[place] not in known or counts[kinds[place], word] > 1
    }
