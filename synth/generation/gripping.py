"""Rotates a thing with a handle, so that the handle lies where the old object was held."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from synth.data.geometry import head_of, length, towards, whole_pixels
from synth.data.masks import mask_of
from synth.data.records import Box, Photo, Rect
from synth.quality.cutouts import Cutout
from synth.quality.records import Donor

Points = NDArray[Any]  # complex numbers: across + down × i
OFFSETS = (0, 20, -20, 40, -40, 65, -65, 90, -90)  # in degrees, tried in turn where the photo's edge or a head is near
SCALES = (1.0, 0.8)
MOST_OF_A_HEAD = 0.3


class Grip(NamedTuple):
    rect: Rect  # of the rotated donor
    angle: float  # clockwise, in radians


def gripped(donor: Donor, placed: Rect, old: Box, old_has_handle: bool, bearer: Box, photo: Photo) -> Grip | None:
    """None if the donor has no outline, or there is no room."""
    if (points := _points(donor.box, donor.photo)) is None:
        return None
    butt, along = _handle(points)
    points = (points - butt) / along
    reach = length(placed) / length(donor.box.rect)
    if old_has_handle and (outline := _points(old, photo)) is not None:
        hand, outwards = _handle(outline)
    else:
        outwards = -complex(*towards(old.rect, bearer.rect)) or 1
        hand = complex(old.rect.x + old.rect.width / 2, old.rect.y + old.rect.height / 2)
        hand -= outwards * min(old.rect.width, old.rect.height) / 2
    head = head_of(bearer.rect)
    for offset in OFFSETS:
        for scale in SCALES:
            direction = outwards * np.exp(1j * math.radians(offset))
            at = hand + points * direction * reach * scale
            rect = Rect(at.real.min(), at.imag.min(), np.ptp(at.real), np.ptp(at.imag))
            inside = rect.overlap(Rect(0, 0, photo.width, photo.height)) > 0.97 * rect.area
            on_head = (abs(at.real - head.x - head.width / 2) < head.width / 2) & (
                abs(at.imag - head.y - head.height / 2) < head.height / 2
            )
            if inside and on_head.sum() * (reach * scale) ** 2 < MOST_OF_A_HEAD * head.area:
                return Grip(whole_pixels(rect, photo), float(np.angle(direction / along)))
    return None


def rotated(cutout: Cutout, angle: float) -> Cutout:
    height, width = cutout.mask.shape
    span = math.ceil(math.hypot(width, height)) + 2
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), -math.degrees(angle), 1)
    matrix[:, 2] += (span - width) / 2, (span - height) / 2
    pixels = cv2.warpAffine(cutout.pixels, matrix, (span, span), borderMode=cv2.BORDER_REPLICATE)
    mask = cv2.warpAffine(cutout.mask, matrix, (span, span))
    left, top, across, down = cv2.boundingRect(mask)
    kept = np.s_[top : top + down, left : left + across]
    return Cutout(pixels[kept], mask[kept], cutout.labelled)


def _points(box: Box, photo: Photo) -> Points | None:
    if (mask := mask_of(box, photo.width, photo.height)) is None or mask.sum() < 9:
        return None
    down, across = np.nonzero(mask)
    return np.asarray(across + 1j * down)


def _handle(points: Points) -> tuple[complex, complex]:
    """The tip of the handle, and the direction from there to the head. That tip is further from the centroid."""
    offsets = points - points.mean()
    axis = np.exp(0.5j * np.angle((offsets**2).sum()))
    places = (offsets / axis).real
    if places.max() > -places.min():
        axis, places = -axis, -places
    return complex(points[places.argmin()]), complex(axis)
