"""Finds the novel objects that a model names already. Synthetic pairs of those would only make it worse."""

from captioner.decoding.captions import describe
from captioner.families.model import Model
from captioner.settings import Settings
from captioner.training.choosing import partial_photos
from synth.core import events
from synth.data.catalog import Catalog
from synth.data.records import Photo

PHOTOS_PER_OBJECT = 20
FINDING = "Finding the words that it lacks"


def photos_to_judge(catalog: Catalog, settings: Settings) -> list[Photo]:
    """Partial photos, so that no held-out caption is read."""
    most = min(PHOTOS_PER_OBJECT, settings.photos.partial or PHOTOS_PER_OBJECT)
    return partial_photos(catalog, most) if settings.step2.known_recall and not settings.train.probes else []


def known_objects(model: Model, catalog: Catalog, settings: Settings) -> list[str]:
    if (enough := settings.step2.known_recall) is None or settings.train.probes:
        return []
    regions = model.regions_of(photos_to_judge(catalog, settings), catalog.root)
    captions = describe(model, [*regions.values()], FINDING)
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
