"""Computes the features that the store lacks, on demand."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from captioner import processes
from captioner.features.extractor import FeatureSettings, Image, Regions, extractor_key, load_extractor
from captioner.features.store import FeatureStore, FeatureTable
from synth import console
from synth.data.photos import read_photo
from synth.data.records import Photo
from synth.errors import UserError

Source = Photo | Path  # a real photo, or a pair's image

# Each shard takes a file descriptor while it is mapped, so they are large; a kill loses at most this much work.
SECONDS_PER_SHARD = 120
BYTES_PER_SHARD = 512 * 2**20
PROBLEMS_SHOWN = 10


def open_store(workspace_root: Path, settings: FeatureSettings) -> FeatureStore:
    return FeatureStore(workspace_root / "features" / extractor_key(settings))


def path_of(source: Source) -> Path:
    return source if isinstance(source, Path) else source.path


def features_of(
    sources: Sequence[Source], workspace_root: Path, settings: FeatureSettings, device: torch.device
) -> tuple[FeatureTable, list[int | None]]:
    """A table, and each source's row in it. A photo that cannot be read is listed, and has no row."""
    store = open_store(workspace_root, settings)
    digests = processes.map_shared(store.digests, [path_of(source) for source in sources])
    stored = store.stored()
    processes.wait_for_all()  # so that all see the same missing photos
    missing = {
        digest: source for digest, source in zip(digests, sources, strict=True) if digest and digest not in stored
    }
    failures = _extract(processes.my_share(list(missing.items())), store, settings, device)
    problems = [problem for share in processes.gather(failures) for problem in share]
    problems += [
        f"{path_of(source)} is missing." for digest, source in zip(digests, sources, strict=True) if not digest
    ]
    if problems:
        console.warn(f"{len(problems):,} photos are left out:\n" + "\n".join(problems[:PROBLEMS_SHOWN]))
    stored = store.stored()
    usable = {digest: row for row, digest in enumerate(dict.fromkeys(d for d in digests if d and d in stored))}
    return store.table(list(usable)), [usable.get(digest or "") for digest in digests]


def _extract(
    jobs: Sequence[tuple[str, Source]], store: FeatureStore, settings: FeatureSettings, device: torch.device
) -> list[str]:
    """Store the regions of each (digest, source), and return what went wrong with those that could not be read."""
    batch_size = 8 if device.type == "cpu" else 64
    batches = [jobs[start : start + batch_size] for start in range(0, len(jobs), batch_size)]
    problems: list[str] = []
    pending: dict[str, Regions] = {}
    extractor = None
    saved = time.monotonic()
    with ThreadPoolExecutor() as readers, console.progress("Extracting features", len(jobs)) as advance:
        ahead = readers.map(_read, batches[0] if batches else [])
        for number, batch in enumerate(batches):
            results = list(ahead)
            ahead = readers.map(_read, batches[number + 1] if number + 1 < len(batches) else [])
            problems += [result for _, result in results if isinstance(result, str)]
            if images := {digest: result for digest, result in results if not isinstance(result, str)}:
                extractor = extractor or load_extractor(settings, device)
                pending.update(zip(images, extractor.regions(list(images.values())), strict=True))
            if (
                time.monotonic() - saved > SECONDS_PER_SHARD
                or sum(r.nbytes for r in pending.values()) > BYTES_PER_SHARD
            ):
                store.add(pending)
                pending, saved = {}, time.monotonic()
            advance(len(batch))
    store.add(pending)
    return problems


def _read(job: tuple[str, Source]) -> tuple[str, Image | str]:
    try:
        return job[0], read_photo(job[1])
    except UserError as error:
        return job[0], str(error)
