"""The one image reader: any common photo becomes upright RGB."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from synth.core.errors import UserError
from synth.data.records import Photo

MAX_PIXELS = 150_000_000
MAX_PHOTO_BYTES = 1 << 30
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF")
_QUARTER_TURNS = (5, 6, 7, 8)
_CLOSING_BYTES = {"JPEG": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}

# Pillow's own limit warns about a 100-megapixel photo. Ours is checked in `_opened`, before any decoding.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def read_photo(photo: Photo | Path) -> NDArray[np.uint8]:
    """Return (height, width, 3). What is transparent becomes white.

    A `Photo` is turned as its EXIF tag says, unless only the stored orientation has its annotated size.
    """
    with _opened(photo) as image:
        _turn(image, photo)
        return np.array(_as_rgb(image))


def read_alpha(path: Path) -> NDArray[np.bool_] | None:
    """Where an upright cut-out is opaque, or None for a photo with no transparent background."""
    with _opened(path) as image:
        if not image.has_transparency_data:
            return None
        _turn(image, path)
        opaque = np.asarray(image.convert("RGBA").getchannel("A")) >= 128
    return None if opaque.all() else opaque


def upright_size(path: Path) -> tuple[int, int]:
    with _opened(path) as image:
        return _upright_size(image)


def glance_at(photo: Photo) -> None:
    """Raise what `read_photo` would for a wrong size or a cut file. A file that ends properly is not decoded."""
    with _opened(photo) as image:
        if image.size != (photo.width, photo.height):
            _has_size_upright(image, photo)
        closing = _CLOSING_BYTES.get(image.format or "")
        with photo.path.open("rb") as file:
            file.seek(-len(closing or b""), os.SEEK_END)
            if file.read() != closing:
                image.load()


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that an operating system leaves among photos."""
    return name.startswith(".") or name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


@contextmanager
def _opened(photo: Photo | Path) -> Iterator[Image.Image]:
    path = photo.path if isinstance(photo, Photo) else photo
    too_large = f"{path} is past the limit of {MAX_PIXELS // 10**6} megapixels or 1 GB. Scale it down."
    try:
        if path.stat().st_size > MAX_PHOTO_BYTES:
            raise UserError(too_large)
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise UserError(too_large)
            yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise UserError(too_large) from None
    except FileNotFoundError:
        raise UserError(f"{path} is missing. Put the photo there.") from None
    except UnidentifiedImageError:
        raise UserError(f"{path} is not a photo in a known format. Save it as JPEG, PNG or WebP.") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise UserError(f"{path} cannot be read: {error}. Replace it with a whole copy.") from None


def _upright_size(image: Image.Image) -> tuple[int, int]:
    turned = image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
    # Pillow reports a TIFF's size already turned.
    return (image.height, image.width) if turned and image.format != "TIFF" else image.size


def _has_size_upright(image: Image.Image, photo: Photo) -> bool:
    """True if the annotated size is the upright one, and False if it is only the stored one."""
    width, height = _upright_size(image)
    if (photo.width, photo.height) not in ((width, height), image.size):
        raise UserError(
            f"{photo.path} is {width}×{height}, but its annotation says {photo.width}×{photo.height}. "
            "Use the photo that was annotated, or correct the annotation."
        )
    return (photo.width, photo.height) == (width, height)


def _turn(image: Image.Image, photo: Photo | Path) -> None:
    if not isinstance(photo, Photo) or _has_size_upright(image, photo):
        ImageOps.exif_transpose(image, in_place=True)


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow's conversion clips 16-bit grey to white
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
