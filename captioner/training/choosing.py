"""Which photos and pairs a step uses, when encoding all of them would take too long."""

import hashlib
from collections.abc import Collection, Mapping, Sequence

from captioner.settings import Settings
from captioner.training.tallies import references_of
from synth.core.errors import UserError
from synth.data.catalog import Catalog
from synth.data.held_out import held_out_captions
from synth.data.records import Photo, PhotoId
from synth.pairs.records import CuratedPair
from synth.pairs.store import PairStore

FEWEST_FOR_A_STYLE = 20  # captioned photos


def some_of(photos: Sequence[Photo], most: int | None) -> list[Photo]:
    """Chosen by a hash of the id, so a larger sample contains a smaller one and reuses its stored features."""
    if most is None:
        return list(photos)
    chosen = {photo.id for photo in sorted(photos, key=_hash_of_id)[:most]}
    return [photo for photo in photos if photo.id in chosen]


def captioned_photos(
    catalog: Catalog, settings: Settings, step: str | None = None
) -> tuple[list[Photo], dict[PhotoId, list[str]]]:
    """The paired photos to train on, and the captions of all that there were to choose from."""
    captions_of = catalog.captions("paired")
    if step == "step1" and settings.train.probes and catalog.generated_captions():
        written = references_of(catalog, "paired")  # the base has nothing to learn from its own captions
        captions_of = written if len(written) >= FEWEST_FOR_A_STYLE else {}
    held_out = held_out_captions(catalog) if settings.train.all_captions else []
    captions_of.update((photo.id, captions) for photo, captions in held_out)
    photos = [*catalog.photos("paired"), *(photo for photo, _ in held_out)]
    return some_of([photo for photo in photos if captions_of.get(photo.id)], settings.photos.paired), captions_of


def partial_photos(catalog: Catalog, most: int | None) -> list[Photo]:
    labels = catalog.labels("partial")
    return _some_of_each([photo for photo in catalog.photos("partial") if photo.id in labels], labels, most)


def validation_photos(catalog: Catalog, most: int | None) -> list[Photo]:
    photos, outside = catalog.photos("val"), catalog.out_of_domain("val")
    return _some_of_each(photos, {photo.id: ["out" if photo.id in outside else "in"] for photo in photos}, most)


def kept_photos(catalog: Catalog, most: int | None) -> list[Photo]:
    labels = catalog.labels("kept")
    return _some_of_each([photo for photo in catalog.photos("kept") if photo.id in labels], labels, most)


def chosen_pairs(
    catalog: Catalog, store: PairStore, set_name: str | None, settings: Settings, known: Collection[str] = ()
) -> list[CuratedPair]:
    """The objects in `known` get none."""
    pairs, step2, cap = store.curated(set_name), settings.step2, settings.photos.pairs
    if unknown := sorted(step2.most_pairs.keys() - set(catalog.novel())):
        raise UserError(f"step2.most_pairs names '{unknown[0]}'. Choose from {', '.join(catalog.novel())}.")
    limits = (dict.fromkeys(catalog.novel(), cap) if cap else {}) | step2.most_pairs | dict.fromkeys(known, 0)
    if not limits:
        return pairs
    ranked = [reviewed.pair for reviewed in store.curated_pairs(set_name)]
    if step2.pairs_first == "least-noisy":
        ranked.sort(key=lambda pair: pair.noise)
    surplus = {pair.id for name, most in limits.items() for pair in [p for p in ranked if p.novel == name][most:]}
    return [pair for pair in pairs if pair.id not in surplus]


def _some_of_each(photos: Sequence[Photo], kinds: Mapping[PhotoId, Collection[str]], most: int | None) -> list[Photo]:
    """`most` photos of each kind. One that has several kinds counts for all."""
    names = {kind for photo in photos for kind in kinds[photo.id]}
    chosen = {p.id for name in names for p in some_of([photo for photo in photos if name in kinds[photo.id]], most)}
    return [photo for photo in photos if photo.id in chosen]


def _hash_of_id(photo: Photo) -> bytes:
    return hashlib.sha256(str(photo.id).encode()).digest()
