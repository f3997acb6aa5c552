"""The captions that a model gives the partial photos, for step III to train on."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace

from captioner.decoding.captions import decode, label_constraints
from captioner.families.model import Model
from captioner.features.encoder import Regions
from captioner.settings import Settings
from captioner.training.corpus import Corpus
from synth.core import events

PseudoLabels = list[list[list[int]]]  # for each partial photo: the constrained caption, then the free one
CONSTRAINED, FREE = "Pseudo-labels with constraints", "Pseudo-labels without constraints"


def pseudo_label(model: Model, corpus: Corpus, settings: Settings) -> PseudoLabels:
    step3, usual = settings.step3, model.decoding
    longer = {
        "min_words": max(usual.min_words, step3.label_words),
        "word_bonus": max(usual.word_bonus, step3.label_bonus),
    }
    model = replace(model, decoding=usual.model_copy(update=longer))
    photos = [corpus.features[photo.row] for photo in corpus.partial]
    names = [photo.to_name for photo in corpus.partial]
    free = decode(model, photos, description=FREE) if step3.hint == "missed" or step3.pseudo_labels == "both" else []
    settled = {}
    if step3.hint == "missed":  # a hint also makes a caption plainer
        novel = corpus.catalog.lexicon.matcher(model.novel)
        named = (novel.named(model.tokenizer.text(caption)) for caption in free)
        settled = {place: free[place] for place, said in enumerate(named) if said.issuperset(names[place])}
    constrained = _hinted(model, photos, names, settled) if step3.hint else _constrained(model, photos, names)
    kinds = [constrained, free] if step3.pseudo_labels == "both" else [constrained]
    return [list(captions) for captions in zip(*kinds, strict=True)]


def _constrained(model: Model, photos: Sequence[Regions], names: Sequence[tuple[str, ...]]) -> list[list[int]]:
    return decode(model, photos, label_constraints(model, names), CONSTRAINED)


def _hinted(
    model: Model, photos: Sequence[Regions], names: Sequence[tuple[str, ...]], settled: Mapping[int, list[int]]
) -> list[list[int]]:
    """Not told what is coming, a model starts another sentence, and the search ends it with "playing racket"."""
    alike: dict[tuple[str, ...], list[int]] = {}
    for place, own in enumerate(names):
        if place not in settled:
            alike.setdefault(own, []).append(place)
    captions = dict(settled)
    with events.progress(CONSTRAINED, len(photos) - len(settled)) as advance:
        for own, places in alike.items():
            with model.asked_to_mention(own) if own else nullcontext(), events.without_progress():
                found = _constrained(model, [photos[place] for place in places], [own] * len(places))
            captions.update(zip(places, found, strict=True))
            advance(len(places))
    return [captions[place] for place in range(len(photos))]
