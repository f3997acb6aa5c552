"""The files in which users hold region features. Each is read one photo at a time."""

import binascii
import gzip
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from synth.core.errors import UserError

MOST_BYTES_PER_PHOTO = 32 * 2**20  # 1,000 regions of 4,096 floats fit, also as base64
NPZ_KEYS = ("feat", "z", "features", "x")
HDF5_KEYS = ("image_id", "num_boxes", "features")
TSV_COLUMNS = 6
TSV_ROWS_FOR_WIDTH = 20
TOO_LARGE = f"it is past the limit of {MOST_BYTES_PER_PHOTO // 2**20} MiB for one photo"
# What reading a damaged entry raises.
DAMAGE = (ValueError, OverflowError, EOFError, OSError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Entry:
    """One photo's features. `load` works until the next entry is taken, and raises one of DAMAGE with the cause."""

    photo: object  # its id, or the name of its file
    place: str
    load: Callable[[], NDArray[Any]]
    end: int  # the offset in the file after this entry, for the progress bar


def feature_files(path: Path) -> list[Path]:
    """The file, or the feature files directly in the folder."""
    files = sorted(file for file in path.iterdir() if not file.name.startswith(".")) if path.is_dir() else [path]
    if not (known := [file for file in files if _reader_of(file) and file.is_file()]):
        raise UserError(f"{path} holds no features. Give .tsv, .npz, .npy or .h5 files, or the folder they are in.")
    return known


def entries_of(path: Path) -> Iterator[Entry]:
    reader = _reader_of(path)
    assert reader is not None
    try:
        yield from reader(path)
    except DAMAGE as error:
        raise UserError(f"{path} cannot be read: {error}. Replace it with a whole copy.") from None


def _reader_of(path: Path) -> Callable[[Path], Iterator[Entry]] | None:
    readers = {".npy": _array_file, ".npz": _array_file, ".h5": _hdf5, ".hdf5": _hdf5, ".hdf": _hdf5, ".tsv": _tsv}
    name = path.name.lower().removesuffix(".gz") if ".tsv" in path.name.lower() else path.name.lower()
    return readers.get(Path(name.rstrip(".0123456789") if ".tsv." in name else name).suffix)  # parts are x.tsv.0, ...


def _array_file(path: Path) -> Iterator[Entry]:
    yield Entry(path.stem, str(path), partial(_load_array, path), path.stat().st_size)


def _load_array(path: Path) -> NDArray[Any]:
    if path.stat().st_size > MOST_BYTES_PER_PHOTO:
        raise ValueError(TOO_LARGE)
    if path.suffix.lower() == ".npy":
        return np.array(np.lib.format.open_memmap(path, mode="r"))
    with zipfile.ZipFile(path) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        if (key := next((key for key in NPZ_KEYS if key in members), None)) is None:
            raise ValueError(f"it has the keys {list(members)}, and none of {list(NPZ_KEYS)}")
        if members[key].file_size > MOST_BYTES_PER_PHOTO:
            raise ValueError(TOO_LARGE)
        with archive.open(members[key]) as file:
            return np.lib.format.read_array(file, allow_pickle=False)


def _hdf5(path: Path) -> Iterator[Entry]:
    import h5py

    with h5py.File(path, "r") as file:
        if missing := [key for key in HDF5_KEYS if not isinstance(file.get(key), h5py.Dataset)]:
            raise UserError(f"{path} has no dataset {', '.join(missing)}. It needs {', '.join(HDF5_KEYS)}.")
        ids, counts, features = np.ravel(file["image_id"]), np.ravel(file["num_boxes"]), file["features"]
        if not features.shape[:1] == ids.shape == counts.shape:
            raise UserError(f"{path}: {', '.join(HDF5_KEYS)} differ in length. Each needs one row for each photo.")
        size = path.stat().st_size
        for row, (photo, count) in enumerate(zip(ids.tolist(), counts.tolist(), strict=True)):
            name = photo.decode(errors="replace") if isinstance(photo, bytes) else photo
            load = partial(_hdf5_row, features, row, int(count))
            yield Entry(name, f"{path}, row {row}", load, size * (row + 1) // len(ids))


def _hdf5_row(features: Any, row: int, count: int) -> NDArray[Any]:
    if features.nbytes > MOST_BYTES_PER_PHOTO * len(features):
        raise ValueError(TOO_LARGE)
    if count < 1:
        raise ValueError("it has no regions")
    values = np.asarray(features[row])
    if values.ndim == 2 and count <= len(values):
        return values[:count]
    if values.ndim == 1 and values.size % count == 0:
        return values.reshape(count, -1)
    raise ValueError(f"its features of shape {values.shape} are not {count} regions")


def _tsv(path: Path) -> Iterator[Entry]:
    # A row does not state its width, and a cut one may look like a narrower whole one: go by what most rows have.
    widths: Counter[int] = Counter()
    for _, fields, _ in islice(_tsv_rows(path), TSV_ROWS_FOR_WIDTH):
        with suppress(ValueError):
            widths[_tsv_regions(fields, 0).shape[1]] += 1
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    for line, fields, end in _tsv_rows(path):
        photo = fields[0][:200].decode("utf-8-sig", errors="replace")
        yield Entry(photo, f"{path}, line {line}", partial(_tsv_regions, fields, width), end)


def _tsv_rows(path: Path) -> Iterator[tuple[int, list[bytes], int]]:
    with path.open("rb") as raw, gzip.open(raw) if path.suffix.lower() == ".gz" else raw as file:
        for number, line in enumerate(iter(partial(file.readline, MOST_BYTES_PER_PHOTO + 1), b""), 1):
            if len(line) > MOST_BYTES_PER_PHOTO:
                raise UserError(f"{path}, line {number}: {TOO_LARGE}. Check that this is a bottom-up TSV file.")
            fields = line.rstrip().split(b"\t")
            if len(fields) > TSV_COLUMNS and fields[-TSV_COLUMNS].endswith(fields[0]):
                # An extractor that was killed and run again wrote the same photo straight after the cut.
                yield number, fields[:1], raw.tell()
                fields = [fields[0], *fields[1 - TSV_COLUMNS :]]
            if fields != [b""] and fields[-1] != b"features":
                yield number, fields, raw.tell()


def _tsv_regions(fields: list[bytes], least_width: int) -> NDArray[np.float32]:
    if len(fields) > 3 and fields[3] == b"0":
        raise ValueError("it has no regions")
    if len(fields) != TSV_COLUMNS:
        cause = "is cut short" if len(fields) < TSV_COLUMNS else f"has {len(fields)} columns"
        raise ValueError(f"the row {cause}; it needs image_id, image_w, image_h, num_boxes, boxes and features")
    if not fields[3].isdigit():
        raise ValueError("its num_boxes is not a whole number")
    try:
        # Python 3 ports of the original extractor write b'...' around the text.
        data = binascii.a2b_base64(fields[5].removeprefix(b"b'").removesuffix(b"'"), strict_mode=True)
        regions = np.frombuffer(data, "<f4").reshape(int(fields[3]), -1)
    except ValueError:
        raise ValueError(f"the row is cut short, or its features are not {int(fields[3])} regions in base64") from None
    if regions.shape[1] < least_width:
        raise ValueError(f"the row is cut short, or is {regions.shape[1]:,} wide where others are {least_width:,}")
    return regions
