"""A pair: a host photo with a novel object pasted in, and its rewritten captions."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from synth.data.records import Box, PhotoId, Rect


@dataclass(frozen=True, slots=True)
class Paste:
    replaced: Rect  # the candidate's box in the host
    donor_id: PhotoId
    donor_box: Rect  # the novel object's box in the donor
    placed: Rect  # where the novel object lies in the result


@dataclass(frozen=True, slots=True)
class PairCaption:
    source: str
    text: str

    @property
    def key(self) -> str:
        """What a verdict on this caption is filed under. It outlives any change to the rewriter."""
        return _digest(" ".join(self.source.split()))


@dataclass(frozen=True, slots=True)
class Signal:
    """One reason to think that a pair is noisy."""

    kind: str  # a stable name, such as "stretch" or "context"
    reason: str  # in words, such as "stretched 3×"
    strength: float  # from 0 to 1
    word: str | None = None  # the offending word of a caption, if there is one


@dataclass(frozen=True, slots=True)
class Pair:
    id: str
    recipe: str
    novel: str
    candidate: str
    host_id: PhotoId
    pastes: tuple[Paste, ...]
    captions: tuple[PairCaption, ...]
    image: str  # relative to the workspace, with forward slashes
    boxes: tuple[Box, ...]  # every object in the result
    noise: float  # from 0 to 1
    signals: tuple[Signal, ...]

    @property
    def donor_keys(self) -> list[tuple[PhotoId, Rect]]:
        return [(paste.donor_id, paste.donor_box) for paste in self.pastes]


@dataclass(frozen=True, slots=True)
class CuratedPair:
    """A pair as training sees it: edits applied, and flagged captions left out."""

    id: str
    novel: str
    image: Path
    captions: tuple[str, ...]


def pair_id(recipe: str, novel: str, host_id: PhotoId, swaps: Sequence[tuple[Rect, PhotoId, Rect]]) -> str:
    """Name a plan of (replaced box, donor, donor box). Pixels play no part, so verdicts survive regeneration."""
    tenths = sorted(
        json.dumps([[round(v * 10) for v in replaced], donor_id, [round(v * 10) for v in donor_box]])
        for replaced, donor_id, donor_box in swaps
    )
    return _digest(json.dumps([recipe, novel, host_id, tenths]))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
