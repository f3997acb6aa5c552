"""A thing without its background: the pixels of its box, and the mask of those that are its own."""

from typing import TYPE_CHECKING, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from synth.data.records import Rect

if TYPE_CHECKING:
    from synth.vision.segmenter import Segmenter

LONGEST_SIDE = 448  # of a box; the embedders see less
LEAST_PART = 0.1  # of the mask's largest part; a smaller one is a speck
LEAST_COVER = 0.08  # of the box; below it the segmenter has failed
GREY = 128
COLOUR_SIDE = 96
COLOUR_BINS, MOST_CHROMA = (8, 18, 18), 9


class Cutout(NamedTuple):
    pixels: NDArray[np.uint8]
    mask: NDArray[np.bool_]

    @classmethod
    def of(cls, image: Image.Image, bounds: tuple[int, int, int, int], segmenter: "Segmenter") -> Self:
        """SAM outlines the ground of a box that fills its picture, so the box gets half its size around it."""
        corner, size = np.array(bounds[:2]), np.subtract(bounds[2:], bounds[:2])
        start, end = np.maximum(corner - size // 2, 0), np.minimum(corner + size + size // 2, image.size)
        scale = min(1, LONGEST_SIDE / size.max())
        width, height = np.maximum(1, np.rint((end - start) * scale)).astype(int).tolist()
        seen = np.asarray(image.crop((*start.tolist(), *end.tolist())).resize((width, height)))
        (left, top), (across, down) = (np.rint(each * scale).astype(int).tolist() for each in (corner - start, size))
        before = np.maximum(0, [down // 2 - top, across // 2 - left])
        after = np.maximum(0, [top + down + down // 2 - height, left + across + across // 2 - width])
        padded = np.pad(seen, [*zip(before, after, strict=True), (0, 0)], mode="edge")
        mask = segmenter.outline(padded, Rect(left + int(before[1]), top + int(before[0]), across, down))[0]
        near_box = np.s_[
            max(0, top - down // 10) : top + down + down // 10,
            max(0, left - across // 10) : left + across + across // 10,
        ]
        mask = _cleaned(mask[before[0] :, before[1] :][:height, :width][near_box])
        [tight] = ndimage.find_objects(mask.astype(np.uint8))
        return cls(seen[near_box][tight], mask[tight])

    def picture(self) -> Image.Image:
        return Image.fromarray(np.where(self.mask[..., None], self.pixels, GREY).astype(np.uint8))

    def shrunk(self, side: int) -> "Cutout":
        """To at most `side` pixels."""
        scale = min(1, side / max(self.mask.shape))
        size = [max(1, round(each * scale)) for each in self.mask.shape[::-1]]
        pixels = cv2.resize(self.pixels, size, interpolation=cv2.INTER_AREA).astype(np.uint8)
        return Cutout(pixels, cv2.resize(self.mask.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0.5)

    def colours(self) -> NDArray[np.float32]:
        """The root of a smoothed Lab histogram, so that a dot product is the Bhattacharyya coefficient."""
        pixels, mask = self.shrunk(COLOUR_SIDE)
        inner = ndimage.binary_erosion(mask)  # the rim has the background's colour in it
        rgb = pixels[inner if inner.any() else np.ones_like(mask)] / 255
        gain = np.clip(0.9 / max(0.1, np.percentile(rgb.max(axis=1), 95)), 1, 2) ** 0.5  # shade, or a dark coat
        lab = cv2.cvtColor((rgb * gain).clip(0, 1).astype(np.float32)[None], cv2.COLOR_RGB2Lab)[0]
        # Strong colours vary more with the light than faint ones do.
        lab[:, 1:] /= np.sqrt(np.linalg.norm(lab[:, 1:], axis=1, keepdims=True) + 10)
        low, high = np.array([[0, -MOST_CHROMA, -MOST_CHROMA], [100, MOST_CHROMA, MOST_CHROMA]])
        counts = np.histogramdd(lab.clip(low, high), COLOUR_BINS, [*zip(low, high, strict=True)])[0]
        smooth = ndimage.gaussian_filter(counts, (1, 0.7, 0.7), mode="nearest")
        shares = (smooth[::2] + smooth[1::2]).ravel() / smooth.sum()
        return np.asarray(np.sqrt(shares), np.float32)


def _cleaned(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    parts = ndimage.label(mask)[0]
    sizes = np.bincount(parts[mask], minlength=1)
    kept: NDArray[np.bool_] = ndimage.binary_fill_holes((sizes > LEAST_PART * sizes.max())[parts])
    return kept if kept.mean() >= LEAST_COVER else np.ones_like(mask)
