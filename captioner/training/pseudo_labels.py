"""The captions that a model gives the partial photos, for step III to train on."""

from collections.abc import Sequence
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
    model = replace(model, decoding=usual.model_copy(update={"min_words": max(usual.min_words, step3.label_words)}))
    photos = [corpus.features[photo.row] for photo in corpus.partial]
    free = [decode(model, photos, description=FREE)] if step3.pseudo_labels == "both" else []
    constrained = (_hinted if step3.hint else _constrained)(model, photos, [photo.to_name for photo in corpus.partial])
    return [list(captions) for captions in zip(constrained, *free, strict=True)]


def _constrained(model: Model, photos: Sequence[Regions], names: Sequence[tuple[str, ...]]) -> list[list[int]]:
    return decode(model, photos, label_constraints(model, names), CONSTRAINED)


def _hinted(model: Model, photos: Sequence[Regions], names: Sequence[tuple[str, ...]]) -> list[list[int]]:
    """The prompt asks for the labels too. A batch has one prompt, so photos with the same labels go together."""
    alike: dict[tuple[str, ...], list[int]] = {}
    for place, own in enumerate(names):
        alike.setdefault(own, []).append(place)
    captions: dict[int, list[int]] = {}
    with events.progress(CONSTRAINED, len(photos)) as advance:
        for own, places in alike.items():
            with model.asked_to_mention(own) if own else nullcontext(), events.without_progress():
                found = _constrained(model, [photos[place] for place in places], [own] * len(places))
            captions.update(zip(places, found, strict=True))
            advance(len(places))
    return [captions[place] for place in range(len(photos))]
