"""A pair as the store writes it. Making a row needs no database, so generation's workers do it."""

from typing import NamedTuple

from synth.pairs.records import Pair
from synth.pairs.standing import PAIR_JSON, searchable
from synth.pairs.traits import source_keys


class PairRow(NamedTuple):
    id: str
    novel: str
    candidate: str
    noise: float
    caption_count: int
    record: bytes
    sources: set[tuple[str, str]]
    traits: tuple[str, bytes]  # while no caption has a verdict


def row_of(pair: Pair) -> PairRow:
    record, traits = PAIR_JSON.dump_json(pair), searchable(pair, pair.captions)
    return PairRow(
        pair.id, pair.novel, pair.candidate, pair.noise, len(pair.captions), record, source_keys(pair), traits
    )
