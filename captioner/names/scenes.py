"""A photo as the recogniser sees it: the detector's boxes, and the look of any of them on demand."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torchvision.ops import box_iou, nms

from captioner.names.looks import Looks
from captioner.names.store import Taught
from synth.core.errors import UserError
from synth.core.hardware import product_dtype
from synth.vision.detector import Detector

DETECTOR_SIDE = 480  # at its own 768, it takes more than twice as long
LONGEST_SIDE = 1600
LEAST_SIDE = 16  # pixels of a box
SAME_THING = 0.5  # the overlap of two boxes, over their union


class Eyes:
    """The pretrained models."""

    def __init__(self, detector: str, shape_model: str, meaning_model: str, device: torch.device) -> None:
        self.detector = Detector(detector, str(device), product_dtype(device))
        self.looks = Looks(shape_model, meaning_model, device, product_dtype(device))


class Scene:
    def __init__(self, pixels: NDArray[np.uint8], eyes: Eyes) -> None:
        self._image, self._eyes = Image.fromarray(pixels), eyes
        self._image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        self.survey = eyes.detector.survey(self._image, DETECTOR_SIDE)
        self._bounds = (self.survey.corners * torch.tensor(self._image.size * 2)).round()
        self._usable = (self._bounds[:, 2:] - self._bounds[:, :2]).amin(dim=1) >= LEAST_SIDE
        self._shapes: dict[int, Tensor] = {}
        self._looks: dict[int, Tensor] = {}

    def best(self, scores: Tensor, least: float, most: int) -> list[int]:
        """The boxes with the highest scores, each on another thing."""
        boxes = (self._usable & (scores >= least)).nonzero()[:, 0]
        chosen: list[int] = boxes[nms(self.survey.corners[boxes], scores[boxes], SAME_THING)[:most]].tolist()
        return chosen

    def drawn(self, corners: tuple[float, float, float, float]) -> int:
        """The box that is nearest to one that the user drew. Its crop is exactly the drawn one from now on."""
        wanted = torch.tensor([corners])
        box = int(box_iou(wanted, self.survey.corners).argmax())
        bounds = (wanted[0] * torch.tensor(self._image.size * 2)).round()
        if (bounds[2:] - bounds[:2]).min() < LEAST_SIDE:
            raise UserError(f"That box is under {LEAST_SIDE} pixels wide or high. Draw a larger one.")
        self.survey, self._bounds = self.survey._replace(corners=self.survey.corners.clone()), self._bounds.clone()
        self.survey.corners[box], self._bounds[box] = wanted[0], bounds
        self._shapes.pop(box, None)
        self._looks.pop(box, None)
        return box

    def crop(self, box: int) -> Image.Image:
        left, top, right, bottom = self._bounds[box].tolist()
        return self._image.crop((left, top, right, bottom))

    def shape(self, box: int) -> Tensor:
        if box not in self._shapes:
            self._shapes[box] = self._eyes.looks.shape_of(self.crop(box))
        return self._shapes[box]

    def look(self, box: int) -> Tensor:
        if box not in self._looks:
            self._looks[box] = self._eyes.looks.look_of(self.crop(box), self.shape(box))
        return self._looks[box]


_loaded = cache(Eyes)


def eyes_for(taught: Taught, device: torch.device) -> Eyes:
    eyes = _loaded(taught.detector, taught.shape_model, taught.meaning_model, device)
    for source in (eyes.detector.source, *eyes.looks.sources):
        source.warn_unless(taught.pretrained, "what was taught")
        taught.pretrained = source.revisions() | taught.pretrained
    return eyes
