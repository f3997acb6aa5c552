"""Captions for the photos of `synth add --library` that have none. `synth` finds this through an entry point."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from captioner.decoding.captions import describe
from captioner.engines.loading import ready_model
from synth.core import events
from synth.core.devices import choose_device
from synth.data.records import Photo
from synth.workspace import Workspace

PHOTOS_AT_ONCE = 12  # a kill loses no more


def caption_library(root: Path, overrides: Mapping[str, Any], photos: Sequence[Photo]) -> Iterator[str]:
    """By the base that training starts from, so that the features stored here are the ones that it needs."""
    model = ready_model(None, choose_device(None), Workspace.open(root, overrides))
    for start in range(0, len(photos), PHOTOS_AT_ONCE):
        batch = photos[start : start + PHOTOS_AT_ONCE]
        with events.without_progress():
            regions = model.regions_of(batch, root)
            captions = dict(zip(regions, describe(model, list(regions.values())), strict=True))
        yield from (captions.get(photo.id, "") for photo in batch)
