"""Any picture's pixels as 8-bit sRGB, which is what the pretrained models have seen."""

import io
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

D65 = (0.3127, 0.329)
# The codes of ITU-T H.273, which HEIC, AVIF, PNG and JPEG XL share. Each has x and y of red, green and blue.
SRGB_PRIMARIES, SRGB_CURVE, LINEAR = 1, 13, 8
_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
PRIMARIES = {1: (0.64, 0.33, 0.3, 0.6, 0.15, 0.06), 9: (0.708, 0.292, 0.17, 0.797, 0.131, 0.046), 11: _P3, 12: _P3}
GAMMAS = {4: 2.2, 5: 2.8, LINEAR: 1.0, 17: 2.6}
_PQ, _HLG = 16, 18
_WHITE_LEVELS = (1, 255, 4095, 65535)


class ColourSpace(NamedTuple):
    """What a file may state in place of an ICC profile."""

    primaries: tuple[float, ...] = PRIMARIES[SRGB_PRIMARIES]
    curve: int = SRGB_CURVE
    gamma: float | None = None  # in place of the curve
    white: tuple[float, ...] = D65

    @classmethod
    def of_codes(cls, primaries: int, curve: int) -> "ColourSpace":
        """The curves of video are shown as sRGB's, as browsers do."""
        known = curve if curve in (*GAMMAS, _PQ, _HLG) else SRGB_CURVE
        return cls(PRIMARIES.get(primaries, PRIMARIES[SRGB_PRIMARIES]), known)


ADOBE_RGB = ColourSpace((0.64, 0.33, 0.21, 0.71, 0.15, 0.06), gamma=2.2)


def as_srgb(image: Image.Image, profile: bytes | ColourSpace | None) -> Image.Image:
    """What is transparent becomes white."""
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips them
        image = Image.fromarray(as_bytes(np.asarray(image)))
    is_grey = image.mode in ("1", "L", "LA") and not isinstance(profile, ColourSpace)
    mode = "CMYK" if image.mode == "CMYK" else "L" if is_grey else "RGB"
    image = image.convert("RGBA") if image.mode == "P" and alpha else image
    if profile and (transform := _transform(profile, mode)):
        image = transform.apply(image if image.mode == mode else image.convert(mode))
    image = image if image.mode == "RGB" else image.convert("RGB")
    return Image.composite(image, Image.new("RGB", image.size, "white"), alpha) if alpha else image


def as_bytes(values: NDArray[Any]) -> NDArray[np.uint8]:
    """Floats and wide integers do not say which value is white, so take the usual level that fits them."""
    sample = values[:: len(values) // 256 + 1].astype(np.float64)
    sample = sample[np.isfinite(sample) & (np.abs(sample) < 1e30)]  # maps mark gaps with a huge number
    low, high = np.percentile(sample, (0.1, 99.9)) if sample.size else (0, 1)
    white = next((level for level in _WHITE_LEVELS if level / 20 <= high <= level * 1.25), high or 1)
    black, white = (low, max(high, low + 1e-9)) if low < -0.1 * white else (0, white)
    scaled = (np.nan_to_num(values.astype(np.float32)).clip(black, white) - black) * (255.996 / (white - black))
    return np.asarray(scaled, np.uint8)


def srgb_curve(light: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.where(light <= 0.0031308, 12.92 * light, 1.055 * light.clip(0) ** (1 / 2.4) - 0.055))


@lru_cache(16)
def _transform(profile: bytes | ColourSpace, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is sRGB in effect, or broken."""
    if profile == ColourSpace():
        return None
    bands = Image.getmodebands(mode)
    corners = np.stack(np.meshgrid(*[np.arange(0, 256, 51, dtype=np.uint8)] * bands), axis=-1)
    probe = Image.frombytes(mode, (corners.size // bands, 1), corners.tobytes())
    try:
        source = io.BytesIO(_icc(profile) if isinstance(profile, ColourSpace) else profile)
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
        result = np.asarray(transform.apply(probe), int)
    except Exception:  # a profile can be wrong in any way, and none of them stops a photo
        return None
    changes_something = np.abs(result - np.asarray(probe.convert("RGB"))).max() > 3
    return transform if changes_something and np.ptp(result, axis=1).min() > 127 else None


def _icc(space: ColourSpace) -> bytes:
    import imagecodecs

    signal = np.linspace(0, 1, 1024)
    if gamma := space.gamma or GAMMAS.get(space.curve):
        light = signal**gamma
    elif space.curve == _PQ:  # ITU-R BT.2100, with BT.2408's white of 203 cd/m²
        power = signal ** (1 / 78.84375)
        light = ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125) * 10000 / 203
    elif space.curve == _HLG:  # likewise, with white at 75% of the signal
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991) / 0.17883) + 0.28467) / 12) / 0.265
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    table = (light.clip(0, 1) * 65535).round().astype(np.uint16)
    return bytes(
        imagecodecs.cms_profile("rgb", whitepoint=space.white, primaries=space.primaries, transferfunction=table)
    )
