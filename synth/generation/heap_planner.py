"""The order in which heaps and hosts are put together. It does not depend on K."""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence

from synth.data.records import PhotoId
from synth.generation.covering import Cover, cover
from synth.generation.heap_painter import heap_mask
from synth.generation.records import Plan, Refusals
from synth.pairs.records import Signal, pair_id
from synth.quality.noise import noise_of, ramp, strongest
from synth.quality.records import Donor, Host
from synth.settings import GenerateSettings

COST_OF_HOST_USE, COST_OF_DONOR_USE = 1.0, 0.12
COST_OF_NO_SURROUNDINGS = 0.2  # such a pair is little more than its donor
COST_OF_BARE_CAPTION, FULL_CAPTION = 0.25, 10  # in words
JITTER = 0.08


def heap_plans(
    settings: GenerateSettings, novel: str, hosts: Sequence[Host], donors: Sequence[Donor], refusals: Refusals
) -> Iterator[Plan]:
    """Every host comes once before any comes twice."""
    waiting: dict[tuple[int, int], tuple[float, tuple[Signal, ...]]] = {}
    heaps = [heap_mask(donor.box, donor.photo) for donor in donors]
    for place, host in enumerate(hosts):
        old, words = heap_mask(host.slots[0], host.photo), max(len(each.text.split()) for each in host.captions)
        dullness = COST_OF_NO_SURROUNDINGS * ramp(old.mean(), 0.7, 1) + COST_OF_BARE_CAPTION * ramp(
            words, FULL_CAPTION, 4
        )
        for number, donor in enumerate(donors):
            if (layout := cover(old, heaps[number])) and noise_of(signals := _signals(layout)) <= settings.max_noise:
                chance = zlib.crc32(f"{settings.seed} {_id(novel, host, donor)}".encode()) / 2**32
                waiting[place, number] = dullness + layout.cost + JITTER * chance, signals
            else:
                refusals.pastes["heap-too-small"] += 1
    host_uses, donor_uses = Counter[int](), Counter[PhotoId]()

    def cost(key: tuple[int, int]) -> float:
        return (
            waiting[key][0]
            + COST_OF_HOST_USE * host_uses[key[0]]
            + COST_OF_DONOR_USE * donor_uses[donors[key[1]].photo.id]
        )

    for rank in range(len(waiting)):
        place, number = key = min(waiting, key=cost)
        host_uses[place] += 1
        donor_uses[donors[number].photo.id] += 1
        yield heap_plan(novel, hosts[place], donors[number], rank, waiting.pop(key)[1])


def heap_plan(novel: str, host: Host, donor: Donor, rank: int = 0, signals: tuple[Signal, ...] = ()) -> Plan:
    placed = (host.slots[0].rect,)
    return Plan(_id(novel, host, donor), rank, "clean", novel, host, (donor,), placed, host.captions, signals)


def _id(novel: str, host: Host, donor: Donor) -> str:
    return pair_id("clean", novel, host.photo.id, [(host.slots[0].rect, *donor.key)])


def _signals(layout: Cover) -> tuple[Signal, ...]:
    copies = len(layout.corners)
    return strongest(
        [
            Signal("heap-enlarged", f"the heap is enlarged {layout.zoom:.1f}×", 0.2 * max(0, math.log2(layout.zoom))),
            Signal("heap-repeated", f"the heap is made of {copies} copies", 0.05 * (copies - 1)),
        ]
    )
