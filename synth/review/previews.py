"""Small JPEGs of photos, for a page to show. A page gets an address, and the picture is made when that is fetched."""

import hashlib
import io
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from PIL import Image

from synth.core.errors import UserError
from synth.data.photos import path_of, read_photo, upright_size
from synth.data.records import Photo, PhotoId, Rect
from synth.pairs.records import Pair

FULL_SIDE = 720
THUMBNAIL_SIDE = 300
ZOOMED_SIDE = 1600
ADDRESSES_KEPT = 50_000
DONORS_SHOWN = 4
CROP_MARGIN = 0.2  # of the box's longer side: enough to see whether the box cuts its object
ROUTE = "pictures"


@dataclass(frozen=True, slots=True)
class Preview:
    url: str | None  # None if the photo cannot be read
    window: Rect  # the part of the photo that is shown, in the photo's pixels
    boxes: tuple[Rect, ...] = ()
    problem: str | None = None
    zoom: str | None = None  # the address of the whole photo, large


@dataclass(frozen=True, slots=True)
class PairPreviews:
    host: Preview
    donors: list[Preview]
    result: Preview


@dataclass(frozen=True, slots=True)
class _Picture:
    photo: Photo | Path
    version: tuple[int, int]  # the file's time and size, so that a browser can keep what an address gave
    side: int
    corners: tuple[float, ...] = (0, 0, 1, 1)


# What pages have been given. A browser can ask for these alone, and never for a path.
_offered: OrderedDict[str, _Picture] = OrderedDict()
_offering = threading.Lock()


def pair_previews(root: Path, find: Callable[[PhotoId], Photo], pair: Pair) -> PairPreviews:
    donors = list(dict.fromkeys(pair.donor_keys))[:DONORS_SHOWN]
    return PairPreviews(
        photo_preview(find, pair.host_id, FULL_SIDE, tuple(paste.replaced for paste in pair.pastes)),
        [photo_preview(find, donor_id, FULL_SIDE, (box,), crop=True) for donor_id, box in donors],
        result_preview(root, pair, FULL_SIDE),
    )


def result_preview(root: Path, pair: Pair, side: int = THUMBNAIL_SIDE) -> Preview:
    try:
        return _preview(root / pair.image, side, tuple(paste.placed for paste in pair.pastes), crop=False)
    except UserError:
        return _missing(f"{pair.image} is missing or damaged.")


def photo_preview(
    find: Callable[[PhotoId], Photo], photo_id: PhotoId, side: int, boxes: tuple[Rect, ...] = (), *, crop: bool = False
) -> Preview:
    try:
        return _preview(find(photo_id), side, boxes, crop)
    except UserError as error:
        return _missing(error.cause)


def file_preview(
    path: Path, side: int = THUMBNAIL_SIDE, corners: Iterable[Sequence[float]] = (), *, crop: bool = False
) -> Preview:
    """Each box has its left, top, right and bottom from 0 to 1. `crop` shows only the first one's surroundings."""
    try:
        width, height = upright_size(path)
        boxes = (Rect(x * width, y * height, (x2 - x) * width, (y2 - y) * height) for x, y, x2, y2 in corners)
        return _preview(path, side, tuple(boxes), crop)
    except UserError as error:
        return _missing(error.cause.replace(str(path), path.name))


def jpeg_at(key: str) -> bytes:
    """What the address that ends in `key` gives."""
    if (picture := _offered.get(key)) is None:
        raise UserError("That picture is no longer at hand. Reload the page.")
    return _jpeg.__wrapped__(picture) if picture.side == ZOOMED_SIDE else _jpeg(picture)


def _missing(problem: str) -> Preview:
    return Preview(None, Rect(0, 0, 1, 1), problem=problem)


def _preview(photo: Photo | Path, side: int, boxes: tuple[Rect, ...], crop: bool) -> Preview:
    size = upright_size(path := path_of(photo))
    width, height = (photo.width, photo.height) if isinstance(photo, Photo) else size
    left, top, right, bottom = 0, 0, width, height
    if crop:
        x, y, wide, high = boxes[0]
        margin = CROP_MARGIN * max(wide, high) + 1
        left, top = max(left, int(x - margin)), max(top, int(y - margin))
        right, bottom = min(right, int(x + wide + margin)), min(bottom, int(y + high + margin))
    version = path.stat().st_mtime_ns, path.stat().st_size
    picture = _Picture(photo, version, side, (left / width, top / height, right / width, bottom / height))
    if side == FULL_SIDE:
        _jpeg(picture)  # it is about to be judged, so the page must know if it is damaged
    window = Rect(left, top, right - left, bottom - top)
    return Preview(_offer(picture), window, boxes, zoom=_offer(_Picture(photo, version, ZOOMED_SIDE)))


def _offer(picture: _Picture) -> str:
    key = hashlib.sha256(ascii(picture).encode()).hexdigest()[:24]
    with _offering:
        _offered[key] = picture
        _offered.move_to_end(key)
        if len(_offered) > ADDRESSES_KEPT:
            _offered.popitem(last=False)
    return f"{ROUTE}/{key}"


@lru_cache(maxsize=512)
def _jpeg(picture: _Picture) -> bytes:
    image = Image.fromarray(read_photo(picture.photo))
    left, top, right, bottom = (share * size for share, size in zip(picture.corners, 2 * image.size, strict=True))
    image = image.crop((left, top, right, bottom))
    image.thumbnail((picture.side, picture.side), Image.Resampling.BILINEAR)
    image.save(jpeg := io.BytesIO(), "JPEG", quality=88)
    return jpeg.getvalue()
