"""A model invents a scene for a picture with nothing in it, so such a picture never reaches an engine."""

import colorsys
from bisect import bisect
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SIDE = 256  # at this size a sensor's noise averages out, and a distant bird or a word of text still shows
# Both in levels of 255.
MOST_DETAIL = 6  # by which any spot differs from what surrounds it
MOST_SHADING = 24  # across a picture of one colour
HUES = {15: "red", 45: "orange", 70: "yellow", 170: "green", 260: "blue", 300: "purple", 345: "pink", 361: "red"}


def blank_caption(photo: "NDArray[np.uint8]") -> str | None:
    """None if the picture shows anything."""
    import cv2

    small = cv2.resize(photo, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype("float32")
    smooth = cv2.GaussianBlur(small, (0, 0), 1)
    if abs(smooth - cv2.GaussianBlur(small, (0, 0), 6, borderType=cv2.BORDER_REPLICATE)).max() > MOST_DETAIL:
        return None
    if (smooth.max(axis=(0, 1)) - smooth.min(axis=(0, 1))).max() > MOST_SHADING:
        return "A featureless picture."
    return f"A blank {_colour(*smooth.mean(axis=(0, 1)) / 255)} picture."


def _colour(red: float, green: float, blue: float) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(red, green, blue)
    if value < 0.15:
        return "black"
    if saturation < 0.15:
        return "white" if value > 0.85 else "grey"
    name = [*HUES.values()][bisect([*HUES], hue * 360)]
    return "brown" if name == "orange" and value < 0.7 else name
