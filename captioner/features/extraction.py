"""Computes the features that the store lacks, on demand."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import torch

from captioner.features.encoder import Encoder, Extractor, Image, Regions
from captioner.features.missing import explain_missing
from captioner.features.store import FeatureStore, FeatureTable
from synth.core import events, processes
from synth.core.ahead import ahead
from synth.core.batching import BatchSize
from synth.core.errors import Remedy, UserError
from synth.core.pretrained import Revisions, recorded_revisions
from synth.data.photos import path_of, read_photo
from synth.data.problems import listed
from synth.data.records import Photo

Source = Photo | Path  # a real photo, or a pair's image

EXTRACTING = "Extracting features"
# A kill loses at most this much work.
SECONDS_PER_SHARD = 120
BYTES_PER_SHARD = 512 * 2**20


def open_store(workspace_root: Path, encoder: Encoder) -> FeatureStore:
    """A store holds the vectors of one revision. The first has the plain key, and any other has a folder beside it."""
    folder = workspace_root / "features" / encoder.key
    for name, held in recorded_revisions(folder).items():
        if held != [wanted := encoder.revisions.get(name, held)[-1]]:
            return FeatureStore(folder.with_name(f"{encoder.key}@{wanted[:12]}"))
    return FeatureStore(folder)


def revisions_for(workspace_root: Path, key: str, recorded: Revisions | None) -> Revisions:
    """For a new encoder: the `recorded` revisions, or else the workspace's, or else those of its stored features."""
    revisions: dict[str, list[str]] = {}
    stores = sorted(store for store in workspace_root.glob(f"features/{key}*") if "@" not in store.name)
    for folder in (*reversed(stores), workspace_root):
        revisions |= recorded_revisions(folder)
    return {**revisions, **(recorded or {})}


def count_unstored(sources: Sequence[Source], workspace_root: Path, encoder: Encoder) -> int:
    store = open_store(workspace_root, encoder)
    digests = processes.map_shared(store.digests, [*dict.fromkeys(map(path_of, sources))])
    return len({*filter(None, digests)} - store.stored())


def features_of(
    sources: Sequence[Source],
    workspace_root: Path,
    encoder: Encoder,
    device: torch.device,
    model_width: int | None = None,
    photos_at_once: int | None = None,
) -> tuple[FeatureTable, list[int | None]]:
    """A table, and each source's row in it. A photo that cannot be read is listed, and has no row."""
    store = open_store(workspace_root, encoder)
    digests = processes.map_shared(store.digests, [path_of(source) for source in sources])
    stored = store.stored()
    processes.wait_for_all()  # so that all see the same missing photos
    missing = {
        digest: source for digest, source in zip(digests, sources, strict=True) if digest and digest not in stored
    }

    def extractor() -> Extractor:
        loaded = encoder.extractor(device, workspace_root)
        if (source := loaded.source) and source.revision:
            source.record_in(store.folder)
            if recorded_revisions(store.folder)[source.name] != [source.revision]:
                raise UserError(f"Another run has filled {store.folder} with another revision. Run this command again.")
        return loaded

    if not encoder.photos_at_once(device):
        problems = explain_missing(list(missing.values()), sources, store.folder)
    else:
        batches = encoder.batch_size(device, photos_at_once)
        failures = _extract(processes.my_share(list(missing.items())), store, extractor, batches)
        problems = [problem for share in processes.gather(failures) for problem in share]
    problems += [
        f"{path_of(source)} is missing." for digest, source in zip(digests, sources, strict=True) if not digest
    ]
    warn_of(problems, "Photos left out")
    stored = store.stored()
    usable = {digest: row for row, digest in enumerate(dict.fromkeys(d for d in digests if d and d in stored))}
    table = store.table(list(usable))
    if usable and model_width not in (None, table.width):
        raise UserError(
            f"The model was trained on features {model_width:,} wide, and those in {store.folder} are "
            f"{table.width:,} wide.",
            Remedy("Restore its features, or train step1 under another --run.", "new-run"),
        )
    return table, [usable.get(digest or "") for digest in digests]


def warn_of(problems: Sequence[str], heading: str) -> None:
    if problems:
        events.warn(f"{heading}: {len(problems):,}.\n" + listed(problems, "\n"))


def _extract(
    jobs: Sequence[tuple[str, Source]], store: FeatureStore, load: Callable[[], Extractor], batches: BatchSize
) -> list[str]:
    """Store the regions of each (digest, source), and return what went wrong with those that could not be read."""
    if all(isinstance(_read(source), str) for _, source in jobs):  # or a broken photo would load the model every time
        return [str(_read(source)) for _, source in jobs]
    extractor, problems = load(), list[str]()

    def prepare(job: tuple[str, Source]) -> Any:
        return image if isinstance(image := _read(job[1]), str) else extractor.prepare(image)

    def readable() -> Generator[tuple[str, Source, Any], None, None]:
        for job, prepared in zip(jobs, ahead(prepare, jobs, lambda: batches.size), strict=True):
            if isinstance(prepared, str):
                problems.append(prepared)
                advance(1)
            else:
                yield *job, prepared

    pending: dict[str, Regions] = {}
    saved, size = time.monotonic(), 0
    with events.progress(EXTRACTING, len(jobs)) as advance, closing(readable()) as photos:
        try:
            for batch, found in batches.map(lambda batch: extractor.encode([each[2] for each in batch]), photos):
                for (digest, source, _), regions in zip(batch, found, strict=True):
                    pending[digest] = _checked(regions, source)
                    size += regions.nbytes
                if time.monotonic() - saved > SECONDS_PER_SHARD or size > BYTES_PER_SHARD:
                    store.add(pending)
                    pending, saved, size = {}, time.monotonic(), 0
                advance(len(batch))
        finally:
            store.add(pending)
    return problems


def _checked(regions: Regions, source: Source) -> Regions:
    if len(regions) == 0 or not np.isfinite(regions).all():
        fault = "values that are NaN, or too large for half precision" if len(regions) else "no regions"
        raise UserError(f"The extractor gave {fault} for {path_of(source)}. Check its weights and config.")
    return regions


def _read(source: Source) -> Image | str:
    try:
        return read_photo(source)
    except UserError as error:
        return str(error)
