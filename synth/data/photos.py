"""The one image reader: any common photo becomes upright sRGB."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from synth.core.errors import UserError
from synth.data.colour import as_srgb
from synth.data.image_files import MAX_PHOTO_BYTES, MAX_PIXELS, colour_profile, open_image
from synth.data.records import Photo
from synth.data.unclosed_jpeg import closed_if_whole

HALVED_ABOVE = 150_000_000  # pixels
_UPRIGHT_BY = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_UNDONE_BY = {5: 5, 6: 8, 7: 7, 8: 6}  # the orientations that swap width and height
_TURNED_BY_DECODER = ("TIFF", "HEIF")
_CLOSING_BYTES = {"JPEG": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}


def path_of(photo: Photo | Path) -> Path:
    return photo.path if isinstance(photo, Photo) else photo


def read_photo(photo: Photo | Path) -> NDArray[np.uint8]:
    """Return (height, width, 3). What is transparent becomes white.

    A `Photo` is turned as its EXIF tag says, unless only the stored orientation has its annotated size.
    A path has no boxes to fit, so a huge one is read at half its width and height.
    """
    with _opened(photo) as image:
        return np.array(as_srgb(_decoded(image, photo), colour_profile(image)))


def read_alpha(path: Path) -> NDArray[np.bool_] | None:
    """Where an upright cut-out is opaque, or None for a photo with no transparent background."""
    with _opened(path) as image:
        if not image.has_transparency_data:
            return None
        opaque = np.asarray(_decoded(image, path).convert("RGBA").getchannel("A")) >= 128
    return None if opaque.all() else opaque


def upright_size(path: Path) -> tuple[int, int]:
    with _opened(path) as image:
        return _sizes(image)[0]


def check_photo(photo: Photo) -> None:
    """Raise for a wrong size or a truncated file, as `read_photo` would, but decode only a file that ends oddly."""
    with _opened(photo) as image:
        if image.size != (photo.width, photo.height):
            _has_size_upright(image, photo)
        closing = _CLOSING_BYTES.get(image.format or "")
        with photo.path.open("rb") as file:
            file.seek(-len(closing or b""), os.SEEK_END)
            if file.read() != closing:
                _decoded(image, photo)


@contextmanager
def _opened(photo: Photo | Path) -> Iterator[Image.Image]:
    path = path_of(photo)
    too_large = f"{path} is past the limit of {MAX_PIXELS // 10**6} megapixels or 1 GB. Scale it down."
    try:
        if path.stat().st_size > MAX_PHOTO_BYTES:
            raise UserError(too_large)
        with path.open("rb") as file:
            image = open_image(file)
            if image.width * image.height > MAX_PIXELS:
                raise UserError(too_large)
            yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise UserError(too_large) from None
    except FileNotFoundError:
        raise UserError(f"{path} is missing. Put the photo there.") from None
    except UnidentifiedImageError:
        raise UserError(f"{path} is not a photo in a known format. Save it as JPEG, PNG or WebP.") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, IndexError, TypeError, struct.error) as error:
        raise UserError(f"{path} cannot be read: {error}. Replace it with a whole copy.") from None


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.info.get("original_orientation") or image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # metadata can be wrong in any way, and none of them stops a photo
        return 1


def _sizes(image: Image.Image) -> tuple[tuple[int, int], tuple[int, int]]:
    """Upright, and as stored."""
    other = (image.height, image.width) if _orientation(image) in _UNDONE_BY else image.size
    return (image.size, other) if image.format in _TURNED_BY_DECODER else (other, image.size)


def _has_size_upright(image: Image.Image, photo: Photo) -> bool:
    """True if the annotated size is the upright one, and False if it is only the stored one."""
    (width, height), stored = _sizes(image)
    if (photo.width, photo.height) not in ((width, height), stored):
        raise UserError(
            f"{photo.path} is {width}×{height}, but its annotation says {photo.width}×{photo.height}. "
            "Use the photo that was annotated, or correct the annotation."
        )
    return (photo.width, photo.height) == (width, height)


def _decoded(image: Image.Image, photo: Photo | Path) -> Image.Image:
    halved = isinstance(photo, Path) and image.width * image.height > HALVED_ABOVE
    is_jpeg, half = image.format in ("JPEG", "MPO"), (image.width // 2, image.height // 2)
    if image.format == "PNG":
        image.load()  # its EXIF may come after its pixels, and looking for it must not hide a cut file
    orientation, upright = _orientation(image), isinstance(photo, Path) or _has_size_upright(image, photo)
    if image.format in _TURNED_BY_DECODER:
        turn = None if upright else _UPRIGHT_BY[_UNDONE_BY[orientation]]
    else:
        turn = _UPRIGHT_BY.get(orientation) if upright else None
    if halved and is_jpeg:
        image.draft(None, half)
    try:
        image.load()
    except OSError:
        if not is_jpeg or (closed := closed_if_whole(path_of(photo).read_bytes())) is None:
            raise
        image = open_image(io.BytesIO(closed))
    if halved and image.width > half[0] + 1:
        image = image.resize(half, Image.Resampling.BOX)
    return image if turn is None else image.transpose(turn)
