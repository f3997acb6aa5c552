"""A photo as the recogniser sees it: its boxes, and their embeddings. Each is computed once, and kept in the index."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from captioner.index.store import Index, Photo
from captioner.names.store import Corners, Taught, View, packed, unpacked
from synth.core.errors import UserError
from synth.core.pretrained import Pretrained
from synth.vision.boxes import LEAST_SIDE, Boxes, Floats, iou
from synth.vision.cache import loaded

if TYPE_CHECKING:
    import torch

    from synth.vision.cutouts import Cutout
    from synth.vision.detector import Detector
    from synth.vision.embedders import CropEmbedder
    from synth.vision.segmenter import Segmenter

DETECTOR_SIDE = 480  # at its own 768, it takes more than twice as long
LONGEST_SIDE = 1600
SMALL_SIDE = 80  # pixels of a subject that is far away
_NO_PHOTO = Photo("", "", "")  # under which the index keeps the vectors of words


class RecognitionModels:
    """The models with which the names were taught, at their revisions. Each is loaded when it is first needed."""

    def __init__(self, taught: Taught, device: str | None) -> None:
        self._taught, self._device = taught, device
        if not taught.names:
            sources = self.detector.source, *self.embedder.sources
            taught.pretrained = {name: each for source in sources for name, each in source.revisions().items()}
        self.fingerprint = taught.models_fingerprint()
        self._words: dict[str, Floats] = {}

    @cached_property
    def detector(self) -> "Detector":
        from synth.vision.detector import Detector

        device, dtype = self._hardware()
        revisions = self._source(self._taught.detector).revisions()
        return loaded(Detector, self._taught.detector, str(device), dtype, recorded=revisions)

    @cached_property
    def embedder(self) -> "CropEmbedder":
        from synth.vision.embedders import CropEmbedder

        dino, siglip = self._source(self._taught.shape_model), self._source(self._taught.meaning_model)
        return loaded(CropEmbedder, dino, siglip, *self._hardware())

    @cached_property
    def segmenter(self) -> "Segmenter":
        from synth.vision.segmenter import Segmenter

        segmenter = loaded(Segmenter, source := self._source(self._taught.segmenter), self._device)
        self._taught.pretrained |= source.revisions()
        return segmenter

    def word_vectors(self, words: Sequence[str], index: Index) -> Floats:
        """The index keeps them, so that a correction seldom needs the detector."""
        for word in (word for word in words if word not in self._words):
            if (data := index.get(_NO_PHOTO, "embedding", source := f"{self.fingerprint} {word}")) is None:
                index.put(_NO_PHOTO, "embedding", source, data := packed(self.detector.word_vectors([word])[0]))
            self._words[word] = unpacked([data])[0]
        return np.stack([self._words[word] for word in words])

    def cutout_of(self, image: Image.Image, bounds: tuple[int, int, int, int]) -> "Cutout":
        from synth.vision.cutouts import Cutout

        return Cutout.of(image, bounds, self.segmenter)

    def _source(self, name: str) -> Pretrained:
        return Pretrained(name, recorded=self._taught.pretrained)

    def _hardware(self) -> tuple["torch.device", "torch.dtype"]:
        from synth.core.devices import choose_device
        from synth.core.hardware import compute_dtype

        return (device := choose_device(self._device)), compute_dtype(device)


class Scene:
    def __init__(self, photo: Photo, index: Index, models: RecognitionModels) -> None:
        self.photo, self._index, self._models = photo, index, models
        self._embeddings: dict[tuple[str, int], Floats] = {}
        self._cutouts: dict[int, Cutout] = {}
        self._drawn: int | None = None
        self.pixels: NDArray[np.uint8] | None = None  # once they had to be read

    @cached_property
    def boxes(self) -> Boxes:
        if (data := self._index.get(self.photo, "boxes", self._models.fingerprint)) is None:
            data = self._models.detector.propose(self._image, DETECTOR_SIDE).packed()
            self._index.put(self.photo, "boxes", self._models.fingerprint, data)
        return Boxes.unpacked(data)  # the first time too, so that every run decides alike

    def draw(self, corners: Corners) -> int:
        """Put a box that the user drew in the place of the nearest one, whose vector it takes."""
        box = int(iou(np.array(corners, np.float32), self.boxes.corners).argmax())
        if tuple(corners) == self.corners(box):  # as a question gives it
            return box
        self.boxes = self.boxes._replace(corners=self.boxes.corners.copy())
        self._drawn, self._embeddings, self._cutouts = box, {}, {}
        self.boxes.corners[box] = corners
        if min(self.crop(box).size) < LEAST_SIDE:
            raise UserError(f"That box is under {LEAST_SIDE} pixels wide or high. Draw a larger one.")
        return box

    def corners(self, box: int) -> Corners:
        left, top, right, bottom = (round(each, 4) for each in self.boxes.corners[box].tolist())
        return left, top, right, bottom

    def scores(self, words: Sequence[str]) -> Floats:
        """(boxes, words), from 0 to 1."""
        return self.boxes.scores(self._models.word_vectors(words, self._index))

    def crop(self, box: int) -> Image.Image:
        return self._image.crop(self._bounds(box))

    def coarse(self, box: int) -> Floats:
        return self._stored("coarse", box, lambda: self._models.embedder.coarse(self.crop(box)))

    def embedding(self, box: int, view: View = "cutout") -> Floats:
        if view == "crop":
            return self._stored(view, box, lambda: self._models.embedder.full(self.crop(box), self.coarse(box)))
        return self._stored(view, box, lambda: self._models.embedder.of_cutout(self.cutout(box)))

    def small_embedding(self, box: int) -> Floats:
        return self._stored("small", box, lambda: self._models.embedder.of_cutout(self.cutout(box).shrunk(SMALL_SIDE)))

    def cutout(self, box: int) -> "Cutout":
        if box not in self._cutouts:
            self._cutouts[box] = self._models.cutout_of(self._image, self._bounds(box))
        return self._cutouts[box]

    def _bounds(self, box: int) -> tuple[int, int, int, int]:
        left, top, right, bottom = map(int, self.boxes.bounds[box])
        return left, top, right, bottom

    def _stored(self, part: str, box: int, embed: Callable[[], Floats]) -> Floats:
        if (part, box) not in self._embeddings:
            source = f"{self._models.fingerprint} {part} {box}"
            if box == self._drawn:
                source += f" {self.boxes.bounds[box].tolist()}"
            if (data := self._index.get(self.photo, "embedding", source)) is None:
                self._index.put(self.photo, "embedding", source, data := packed(embed()))
            self._embeddings[part, box] = unpacked([data])[0]
        return self._embeddings[part, box]

    @cached_property
    def _image(self) -> Image.Image:
        self.pixels = self.photo.pixels()
        image = Image.fromarray(self.pixels)
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        return image
