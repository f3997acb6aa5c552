"""Matches a paste to its host's light. albumentations gets exact amounts, so nothing here is random."""

import math
import os
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from synth.data.geometry import Window
from synth.quality.cutouts import Cutout

DARKEST = 80  # the mean level of a donor, of 255, under which it is brightened
DAYLIGHT = 125  # the mean level of a well-lit photo, of 255
BRIGHTNESS_SHARE, TINT_SHARE = 0.3, 0.25  # of the host's, which a paste takes on
MONOCHROME = 8  # in levels of 255: the most by which a colour in such a photo differs from its tint
SHADOW = 0.5


@cache
def load_albumentations() -> Any:
    """Imported on first use, since it brings torch with it."""
    os.environ.setdefault("NO_ALBUMENTATIONS_UPDATE", "1")  # or importing it asks the network for a newer release
    import albumentations

    return albumentations


def brightened(cutout: Cutout) -> Cutout:
    """Gamma-correct a dark donor, which would be a black blot in a brighter photo."""
    brightness = cv2.mean(cv2.cvtColor(cutout.pixels, cv2.COLOR_RGB2GRAY), cutout.mask)[0]
    if brightness >= DARKEST:
        return cutout
    gamma = max(0.7, math.log(DARKEST / 255) / math.log(max(1.0, brightness) / 255))
    library = load_albumentations()
    # On bytes its table rounds down, which would darken the result.
    steps = [library.ToFloat(), library.RandomGamma((100 * gamma, 100 * gamma), p=1), library.FromFloat()]
    return replace(cutout, pixels=library.Compose(steps)(image=cutout.pixels)["image"])


class Light(NamedTuple):
    """What a paste takes on from its host."""

    monochrome: bool
    gains: MatLike  # of red, green and blue


def light_of(host: MatLike) -> Light:
    sample = host[:: max(1, len(host) // 48), :: max(1, len(host) // 48)].reshape(-1, 3).astype(np.float32)
    light = np.quantile(sample, 0.7, axis=0) + 1
    monochrome = np.quantile(np.ptp(sample * light.mean() / light, axis=1), 0.98) < MONOCHROME
    brightness = np.clip((light.mean() / DAYLIGHT) ** BRIGHTNESS_SHARE, 0.75, 1.05)
    return Light(bool(monochrome), brightness * np.clip((light / light.mean()) ** TINT_SHARE, 0.85, 1.12))


def lit_by(pixels: MatLike, light: Light) -> MatLike:
    library = load_albumentations()
    if light.monochrome:
        pixels = library.ToGray(p=1)(image=pixels)["image"]
    return np.asarray(library.augmentations.pixel.functional.linear_transformation_rgb(pixels, np.diag(light.gains)))


def cast_shadow(image: MatLike, area: Window, mask: MatLike, front: MatLike | None) -> None:
    """Darken the ground under what will be pasted at `area`: its lowest part, pressed flat and blurred."""
    height, width = mask.shape
    depth, spread = max(2, height // 7), max(2, min(height, width) // 14)
    top = max(0, area[0].stop - depth + spread // 2)
    rows = slice(max(0, top - 2 * spread), top + depth + 2 * spread)  # further than the blur reaches
    ground, top = image[rows], top - rows.start
    shade = np.zeros(ground.shape[:2], np.float32)
    room = shade[top : top + depth, area[1]]
    room[:] = cv2.resize(mask[height // 2 :], (width, depth), interpolation=cv2.INTER_AREA)[: len(room)] / 255
    shade = SHADOW * cv2.blur(cv2.blur(shade, (2 * spread + 1, spread + 1)), (spread + 1, spread + 1))
    if front is not None:
        shade *= 1 - front[rows] / np.float32(255)
    ground[:] = ground * (1 - shade[..., None]) + 0.5
