"""Every box that the detector proposes in a photo, in the compact form that the index keeps."""

import struct
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

LEAST_SIDE = 16  # pixels of a box
SAME_THING = 0.5  # the IoU past which two boxes show one thing
# Four bits for each value of a vector make a photo 67 kB, and move a box's similarity to a query by about 0.003.
LEVELS = 15
_HEADER = struct.Struct("<4I")

Floats = NDArray[np.float32]


class Boxes(NamedTuple):
    size: tuple[int, int]  # the width and height of the picture that they are cut from
    corners: Floats  # (boxes, 4), as shares of its sides
    shift: Floats  # (boxes, 1); with `scale`, it turns a similarity to a word into a logit
    scale: Floats
    vectors: Floats  # (boxes, width), of unit length

    def packed(self) -> bytes:
        low = self.vectors.min(axis=0)
        step = np.maximum(self.vectors.max(axis=0) - low, 1e-6) / LEVELS
        first, second = np.hsplit(np.rint((self.vectors - low) / step).astype(np.uint8), 2)
        floats = np.concatenate([np.hstack([self.corners, self.shift, self.scale]).ravel(), low, step])
        header = _HEADER.pack(*self.size, *self.vectors.shape)
        return b"".join([header, floats.astype("<f4").tobytes(), (first << 4 | second).tobytes()])

    @classmethod
    def unpacked(cls, data: bytes) -> Self:
        across, down, count, width = _HEADER.unpack_from(data)
        floats = np.frombuffer(data, "<f4", 6 * count + 2 * width, _HEADER.size)
        table, (low, step) = floats[: 6 * count].reshape(count, 6), floats[6 * count :].reshape(2, width)
        codes = np.frombuffer(data, np.uint8, offset=_HEADER.size + floats.nbytes).reshape(count, -1)
        vectors = np.hstack([codes >> 4, codes & 15]).astype(np.float32)
        vectors *= step
        vectors += low
        return cls((across, down), table[:, :4], table[:, 4:5], table[:, 5:], vectors)

    @property
    def bounds(self) -> Floats:
        """In pixels."""
        return np.rint(self.corners * np.array(self.size * 2, np.float32))

    def scores(self, words: Floats) -> Floats:
        """(boxes, words), from 0 to 1."""
        return np.exp(-np.logaddexp(0, -(self.vectors @ words.T + self.shift) * self.scale))

    def best(self, scores: Floats, least: float, most: int) -> list[int]:
        """Non-maximum suppression: the boxes with the highest scores, each on another thing."""
        left, chosen = np.flatnonzero(scores >= least), list[int]()
        if len(left):
            bounds = self.bounds[left]
            left = left[(bounds[:, 2:] - bounds[:, :2]).min(axis=1) >= LEAST_SIDE]
        while len(left) and len(chosen) < most:
            chosen.append(box := int(left[scores[left].argmax()]))
            left = left[iou(self.corners[box], self.corners[left]) <= SAME_THING]
        return chosen


def area(corners: Floats) -> Floats:
    return np.asarray((corners[..., 2:] - corners[..., :2]).clip(0).prod(axis=-1))


def intersection(one: Floats, others: Floats) -> Floats:
    return area(np.concatenate([np.maximum(one, others)[..., :2], np.minimum(one, others)[..., 2:]], axis=-1))


def iou(one: Floats, others: Floats) -> Floats:
    shared = intersection(one, others)
    return np.asarray(shared / (area(one) + area(others) - shared))
