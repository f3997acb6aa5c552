"""Finds the novel objects that a model names already. Synthetic pairs of those would only make it worse."""

from captioner.decoding.captions import describe
from captioner.families.model import Model
from captioner.settings import Settings
from captioner.training.choosing import partial_photos
from synth.core import events
from synth.data.catalog import Catalog

PHOTOS_PER_OBJECT = 20


def known_objects(model: Model, catalog: Catalog, settings: Settings) -> list[str]:
    """Judged on partial photos, so that no held-out caption is read."""
    if (enough := settings.step2.known_recall) is None:
        return []
    photos = partial_photos(catalog, min(PHOTOS_PER_OBJECT, settings.photos.partial or PHOTOS_PER_OBJECT))
    regions = model.regions_of(photos, catalog.root)
    captions = describe(model, [*regions.values()], "Finding the words that it lacks")
    matcher, labels = catalog.lexicon.matcher(model.novel), catalog.labels("partial")
    known, counts = [], []
    for name in catalog.novel():
        said = [name in matcher.named(text) for key, text in zip(regions, captions, strict=True) if name in labels[key]]
        counts.append(f"{model.novel[name][0]} {sum(said)} of {len(said)}")
        if said and sum(said) >= enough * len(said):
            known.append(name)
    lacking = ", ".join(model.novel[name][0] for name in catalog.novel() if name not in known)
    events.note(f"Partial photos in which the model names the object: {', '.join(counts)}.")
    events.note(f"Pairs are spent on {lacking}." if lacking else "It lacks none of the words, so it needs no pairs.")
    return known
