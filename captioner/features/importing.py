"""Takes features that users already hold into the store."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from captioner.features.encoder import Regions
from captioner.features.formats import DAMAGE, Entry, entries_of, feature_files
from captioner.features.settings import MOST_REGIONS
from captioner.features.store import FeatureStore
from synth.core import events
from synth.core.errors import UserError
from synth.data.coco import id_or_none
from synth.data.records import PhotoId

BYTES_PER_SHARD = 128 * 2**20
NEVER_MIXED = (
    "Nothing was imported, because extractors are never mixed. "
    "To keep another extractor's features apart, import them with --set features.name=NAME."
)


@dataclass
class ImportReport:
    imported: int = 0
    already_stored: int = 0
    repeated: int = 0  # further entries for a photo; the first good one is used
    unknown: int = 0  # entries for no photo or pair of the workspace
    first_unknown: str | None = None
    width: int | None = None
    problems: list[str] = field(default_factory=list)


def import_files(paths: Sequence[Path], images: Mapping[PhotoId, Path], store: FeatureStore) -> ImportReport:
    """Store the features of those `images` that the files name by id or by file name: all of them, or none."""
    files = [file for path in paths for file in feature_files(path)]
    events.note(f"Matching features to {len(images):,} images.")
    report = ImportReport()
    store.add_all(_shards(_new_regions(files, _digests_by_name(images, store), store, report)))
    if not report.imported and not report.already_stored:
        unknown = f"None is of a photo or pair in this workspace; the first is of '{report.first_unknown}'."
        cause = report.problems[0] if report.problems else unknown if report.unknown else "It is empty."
        raise UserError(
            f"No features could be imported from {', '.join(map(str, paths[:3]))}. {cause} "
            "Give whole entries, each named by its photo's id or file name."
        )
    return report


def _digests_by_name(images: Mapping[PhotoId, Path], store: FeatureStore) -> dict[PhotoId | None, str | None]:
    digests = store.digests(list(images.values()))
    by_file = {
        (id_or_none(name), digest)
        for path, digest in zip(images.values(), digests, strict=True)
        for name in (path.name, path.stem)
    }
    uses = Counter(name for name, _ in by_file)
    by_id = dict(zip(map(id_or_none, images), digests, strict=True))
    return {name: digest for name, digest in by_file if name is not None and uses[name] == 1} | by_id


def _new_regions(
    files: Sequence[Path], digests: Mapping[PhotoId | None, str | None], store: FeatureStore, report: ImportReport
) -> Iterator[tuple[str, Regions]]:
    rows = {digest: row for row, digest in enumerate(store.stored())}
    stored = store.table(list(rows))
    report.width = stored.width if rows else None
    taken = set()
    for entry in _tracked_entries(files):
        if (digest := digests.get(id_or_none(entry.photo))) is None:
            report.unknown += 1
            report.first_unknown = report.first_unknown or f"{entry.photo!s:.60}"
            continue
        where = f"Photo {entry.photo} ({entry.place})"
        try:
            regions = _as_regions(entry.load())
        except (*DAMAGE, MemoryError) as cause:
            report.problems.append(f"{where}: {str(cause).rstrip('.')}.")
            continue
        report.width = report.width or regions.shape[1]
        if regions.shape[1] != report.width:
            raise UserError(
                f"{where} is {regions.shape[1]:,} wide, and those before are {report.width:,}. {NEVER_MIXED}"
            )
        if digest in taken:
            report.repeated += 1
        elif digest not in rows:
            report.imported += 1
            yield digest, regions
        elif _alike(stored[rows[digest]], regions):
            report.already_stored += 1
        else:
            raise UserError(f"{where} already has other imported features. {NEVER_MIXED}")
        taken.add(digest)


def _tracked_entries(files: Sequence[Path]) -> Iterator[Entry]:
    """Progress counts kibibytes, since a TSV file does not say how many rows it has."""
    with events.progress("Importing features (KiB)", sum(file.stat().st_size >> 10 for file in files)) as advance:
        for file in files:
            done = 0
            for entry in entries_of(file):
                yield entry
                advance((entry.end >> 10) - done)
                done = entry.end >> 10


def _as_regions(values: NDArray[Any]) -> Regions:
    """A vector is one region, and a (rows, columns, width) grid has one for each cell."""
    if values.dtype.kind not in "fiu" or values.ndim == 0:
        raise ValueError("it is not an array of numbers")
    if values.size == 0:
        raise ValueError("it has no regions")
    if values.size > MOST_REGIONS * values.shape[-1]:
        raise ValueError(f"its shape {values.shape} makes over {MOST_REGIONS:,} regions; the width must come last")
    if not np.isfinite(values).all():
        raise ValueError("it holds NaN or infinity")
    if max(values.max(), -float(values.min())) > float(np.finfo(np.float16).max):
        raise ValueError("it holds values too large for half precision")
    return values.reshape(-1, values.shape[-1]).astype(np.float16)


def _alike(first: Regions, second: Regions) -> bool:
    """Two runs of one extractor differ by rounding."""
    return first.shape == second.shape and np.allclose(first, second, rtol=0.01, atol=0.01)


def _shards(regions: Iterator[tuple[str, Regions]]) -> Iterator[dict[str, Regions]]:
    shard: dict[str, Regions] = {}
    size = 0
    for digest, vectors in regions:
        shard[digest] = vectors
        size += vectors.nbytes
        if size >= BYTES_PER_SHARD:
            yield shard
            shard, size = {}, 0
    yield shard
