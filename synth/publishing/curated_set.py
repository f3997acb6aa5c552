"""What an export and its card are made from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from synth.core.errors import UserError
from synth.data.catalog import Catalog
from synth.data.records import Photo, PhotoId
from synth.generation.licenses import forbids_derivatives
from synth.pairs.records import Pair
from synth.pairs.standing import ReviewedPair
from synth.pairs.store import PairStore, SetInfo


@dataclass(frozen=True)
class CuratedSet:
    catalog: Catalog
    store: PairStore
    preset: str
    info: SetInfo
    pairs: list[ReviewedPair]
    sources: dict[PhotoId, Photo]  # the hosts and donors of these pairs

    @classmethod
    def load(cls, catalog: Catalog, store: PairStore, preset: str, set_name: str | None) -> Self:
        if not (info := store.find_set(store.resolve(set_name))):
            raise UserError(f"{store.root} has no pairs yet. Run `synth generate` first.")
        pairs = list(store.curated_pairs(info.name))
        photo_ids = dict.fromkeys(photo_id for kept in pairs for photo_id in source_ids(kept.pair))
        sources = {photo_id: catalog.photo(photo_id) for photo_id in photo_ids}
        return cls(catalog, store, preset, info, pairs, sources)

    def sources_of(self, pair: Pair) -> Iterator[Photo]:
        return (self.sources[photo_id] for photo_id in source_ids(pair))

    def may_be_shared(self, kept: ReviewedPair) -> bool:
        return not any(map(forbids_derivatives, self.sources_of(kept.pair)))

    def picture_of(self, pair: Pair) -> Path:
        path = self.store.root / pair.image
        if not path.is_file():
            remedy = f"`synth generate --pairs {self.info.name} --repaint` paints it again."
            raise UserError(f"{path} is missing. {remedy if self.info.paintable else 'Restore it, or flag its pair.'}")
        return path


def source_ids(pair: Pair) -> list[PhotoId]:
    """The host, and then each donor photo once."""
    return list(dict.fromkeys([pair.host_id, *(paste.donor_id for paste in pair.pastes)]))
