"""Small JPEGs of a pair's photos, for a page to show."""

import base64
import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from PIL import Image

from synth.core.errors import UserError
from synth.data.photos import read_photo
from synth.data.records import Photo, PhotoId, Rect
from synth.pairs.records import Pair

FULL_SIDE = 720
THUMBNAIL_SIDE = 300
ZOOMED_SIDE = 1600
ZOOMS_KEPT = 20_000
DONORS_SHOWN = 4
DONOR_MARGIN = 0.2  # of the box's longer side: enough to see whether the box cuts its object

RESTORE_RESULT = "`synth generate --repaint` paints it again, and changes nothing else."

# What has been shown, by `Preview.zoom`. A page can ask for these alone, and never for a path.
_shown: dict[str, tuple[Photo | Path, tuple[Rect, ...]]] = {}


@dataclass(frozen=True, slots=True)
class Preview:
    url: str | None  # a data URL; None if the photo cannot be read
    window: Rect  # the part of the photo that is shown, in the photo's pixels
    boxes: tuple[Rect, ...] = ()
    problem: str | None = None
    zoom: str | None = None  # what `zoomed` takes


@dataclass(frozen=True, slots=True)
class PairPreviews:
    host: Preview
    donors: list[Preview]
    result: Preview


def pair_previews(root: Path, find: Callable[[PhotoId], Photo], pair: Pair) -> PairPreviews:
    donors = list(dict.fromkeys(pair.donor_keys))[:DONORS_SHOWN]
    return PairPreviews(
        photo_preview(find, pair.host_id, FULL_SIDE, tuple(paste.replaced for paste in pair.pastes)),
        [photo_preview(find, donor_id, FULL_SIDE, (box,), crop=True) for donor_id, box in donors],
        result_preview(root, pair, FULL_SIDE),
    )


def result_preview(root: Path, pair: Pair, side: int = THUMBNAIL_SIDE) -> Preview:
    boxes = tuple(paste.placed for paste in pair.pastes)
    try:
        return _preview(root / pair.image, side, boxes, crop=False)
    except UserError:
        return _missing(f"{pair.image} is missing or damaged. {RESTORE_RESULT}")


def photo_preview(
    find: Callable[[PhotoId], Photo], photo_id: PhotoId, side: int, boxes: tuple[Rect, ...] = (), *, crop: bool = False
) -> Preview:
    try:
        return _preview(find(photo_id), side, boxes, crop)
    except UserError as error:
        return _missing(str(error))


def file_preview(path: Path, side: int = THUMBNAIL_SIDE) -> Preview:
    try:
        return _preview(path, side, (), crop=False)
    except UserError as error:
        return _missing(str(error).replace(str(path), path.name))


def zoomed(key: str) -> Preview:
    """The whole photo, large."""
    if key not in _shown:
        raise UserError("That picture is no longer at hand. Try again.")
    photo, boxes = _shown[key]
    return _encoded.__wrapped__(photo, None, ZOOMED_SIDE, boxes, False)


def _missing(problem: str) -> Preview:
    return Preview(None, Rect(0, 0, 1, 1), problem=problem)


def _preview(photo: Photo | Path, side: int, boxes: tuple[Rect, ...], crop: bool) -> Preview:
    path = photo if isinstance(photo, Path) else photo.path
    preview = _encoded(photo, path.stat().st_mtime_ns if path.is_file() else None, side, boxes, crop)
    if len(_shown) > ZOOMS_KEPT:
        _shown.clear()
    _shown[key := hashlib.sha256(ascii((path, boxes)).encode()).hexdigest()[:16]] = photo, boxes
    return replace(preview, zoom=key)


@lru_cache(maxsize=512)
def _encoded(photo: Photo | Path, _modified: int | None, side: int, boxes: tuple[Rect, ...], crop: bool) -> Preview:
    image = Image.fromarray(read_photo(photo))
    left, top, right, bottom = 0, 0, image.width, image.height
    if crop:
        x, y, width, height = boxes[0]
        margin = DONOR_MARGIN * max(width, height) + 1
        left, top = max(left, int(x - margin)), max(top, int(y - margin))
        right, bottom = min(right, int(x + width + margin)), min(bottom, int(y + height + margin))
        image = image.crop((left, top, right, bottom))
    image.thumbnail((side, side), Image.Resampling.BILINEAR)
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=88)
    url = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    return Preview(url, Rect(left, top, right - left, bottom - top), boxes)
