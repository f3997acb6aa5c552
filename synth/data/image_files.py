"""Opens a picture in one of the listed formats, and no other. Its pixels are decoded only by `load`."""

import io
import re
import warnings
from contextlib import suppress
from typing import IO, Any

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, PngImagePlugin, TiffImagePlugin, UnidentifiedImageError

from synth.data import colour, jpeg_xl

# Pillow chooses a decoder by a file's content, and its rarer ones are the least safe.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "HEIF")
MAX_PIXELS = 250_000_000
MAX_PHOTO_BYTES = 1 << 30
# A colour space by its codes: in the `colr` box of HEIC and AVIF, or in PNG's `cICP` chunk.
_COLOUR_CODES = re.compile(rb"colrnclx\0(.)\0(.)|\0\0\0\x04cICP(.)(.)", re.DOTALL)

pillow_heif.register_heif_opener()
# Pillow's own limit warns about a 100-megapixel photo.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# An editor's history, which is kept as text, passes Pillow's limit of a megabyte.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY = MAX_PHOTO_BYTES // 4
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg)ImagePlugin")  # of odd metadata


def open_image(file: IO[bytes]) -> Image.Image:
    """Takes an open file, since Pillow scrambles a turned, uncompressed TIFF that it opens by name."""
    start = file.read(1 << 14)
    file.seek(0)
    if start.startswith((jpeg_xl.CODESTREAM, jpeg_xl.CONTAINER)):
        return _JpegXl(file.read())
    try:
        image = Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        if not start.startswith(tuple(TiffImagePlugin.PREFIXES)):
            raise
        return _FloatTiff(file, start)
    if image.format in ("AVIF", "HEIF", "PNG") and (codes := _COLOUR_CODES.search(start)):
        image.info["colour_space"] = colour.ColourSpace.of_codes(*b"".join(codes.groups(b"")))
    return image


def colour_profile(image: Image.Image) -> bytes | colour.ColourSpace | None:
    if isinstance(
        profile := image.info.get("icc_profile") or image.info.get("colour_space"), bytes | colour.ColourSpace
    ):
        return profile
    try:  # a camera that is set to Adobe RGB says so only here
        is_adobe = image.format in ("JPEG", "MPO") and image.getexif().get_ifd(ExifTags.IFD.Interop).get(1) == "R03"
    except Exception:  # metadata can be wrong in any way
        return None
    return colour.ADOBE_RGB if is_adobe else None


class _ByImagecodecs(Image.Image):
    """A picture that Pillow cannot decode."""

    def __init__(self, data: bytes, size: tuple[int, int], orientation: int) -> None:
        super().__init__()
        self._data, self._size, self._mode = data, size, "RGB"
        self.info["exif"] = _exif_with(orientation)

    def load(self) -> Any:
        if self._data:
            pixels = self._decode()
            image = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
            self.im, self._mode, self._data = image.im, image.mode, b""
        return super().load()

    def _decode(self) -> NDArray[np.uint8]:
        raise NotImplementedError


class _JpegXl(_ByImagecodecs):
    def __init__(self, data: bytes) -> None:
        self._header = header = jpeg_xl.read_header(data)
        super().__init__(data, header.size, header.orientation)
        self._mode = "RGBA" if header.has_alpha else "RGB"

    def _decode(self) -> NDArray[np.uint8]:
        import imagecodecs

        header, colours = self._header, self._header.colours
        if header.holds_jpeg and colours == colour.ColourSpace():  # it may have a profile that only the JPEG shows
            with suppress(RuntimeError, ValueError):  # the JPEG cannot be had back once its metadata was edited
                jpeg = Image.open(
                    io.BytesIO(imagecodecs.jpegxl_decode_jpeg(self._data, numthreads=1)), formats=["JPEG"]
                )
                return np.asarray(colour.as_srgb(jpeg, colour_profile(jpeg)))
        pixels = imagecodecs.jpegxl_decode(self._data, index=0, keeporientation=True)
        width, height = self.size
        pixels = (pixels if pixels.shape[:2] == (height, width) else pixels[0]).reshape(height, width, -1)
        bands = 3 if pixels.shape[2] >= 3 else 1
        pixels = pixels[..., : bands + header.has_alpha]
        if pixels.dtype != np.uint8 or header.depth != 8:
            pixels = pixels.astype(np.float32) / (1 if pixels.dtype.kind == "f" else 2**header.depth - 1)
            if colours.curve == colour.LINEAR:  # eight bits of linear light would lose the shadows
                pixels[..., :bands], colours = (
                    colour.srgb_curve(pixels[..., :bands]),
                    colours._replace(curve=colour.SRGB_CURVE),
                )
            pixels = (np.nan_to_num(pixels).clip(0, 1) * 255).round()
        self.info["colour_space"] = colours
        return np.asarray(pixels, np.uint8)


class _FloatTiff(_ByImagecodecs):
    """Pillow reads floats only as 32-bit grey."""

    def __init__(self, file: IO[bytes], start: bytes) -> None:
        self._tags = tags = TiffImagePlugin.ImageFileDirectory_v2(start[: 16 if start[2] == 43 else 8])
        file.seek(tags.next)
        tags.load(file)
        base = ExifTags.Base
        is_float = tags.get(base.SampleFormat, ())[:1] == (3,) and tags.get(base.PhotometricInterpretation) in (1, 2)
        if not (
            is_float and base.ImageWidth in tags and base.ImageLength in tags and tags.get(base.SamplesPerPixel, 1) <= 4
        ):
            raise UnidentifiedImageError
        file.seek(0)
        super().__init__(file.read(), (tags[base.ImageWidth], tags[base.ImageLength]), tags.get(base.Orientation, 1))
        self.info["icc_profile"] = tags.get(base.InterColorProfile)

    def _decode(self) -> NDArray[np.uint8]:
        import imagecodecs

        pixels = imagecodecs.tiff_decode(self._data)
        if pixels.ndim == 3 and self._tags.get(ExifTags.Base.PlanarConfiguration) == 2:
            pixels = np.moveaxis(pixels, 0, -1)
        pixels = pixels.reshape(self.height, self.width, -1)
        return colour.as_bytes(pixels[..., : 3 if pixels.shape[2] >= 3 else 1])


def _exif_with(orientation: int) -> bytes:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif.tobytes()


def open_own_jpeg(jpeg: bytes) -> Image.Image:
    """One that psnoc has just encoded, which needs none of the checks of a user's file."""
    return Image.open(io.BytesIO(jpeg))
