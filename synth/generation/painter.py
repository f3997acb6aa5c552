"""Turning a plan into a picture and a pair."""

import zlib
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np
from cv2.typing import MatLike
from PIL import Image

from synth.core import atomic
from synth.core.errors import UserError
from synth.data.geometry import Window, side, window
from synth.data.image_files import open_own_jpeg
from synth.data.photos import read_photo
from synth.data.records import Box, PhotoId, Rect
from synth.generation.canvas import ERASED, Canvas, boxes_after, prepare
from synth.generation.gripping import rotated
from synth.generation.records import Plan
from synth.pairs.records import Pair, Paste
from synth.quality.cutouts import Cutout, cut_out, resized
from synth.quality.lighting import brightened, cast_shadow, lit_by
from synth.quality.noise import noise_of
from synth.quality.records import Donor

JPEG_QUALITY = 90
CACHE_BYTES = 160 * 2**20  # for hosts, and again for donors, in each worker

Source = TypeVar("Source", Canvas, Cutout)


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A source photo that kept a plan from being painted."""

    photo_id: PhotoId
    message: str


class _Painting(NamedTuple):
    jpeg: bytes
    canvas: Canvas
    instances: MatLike
    cutouts: list[Cutout]


class Painter:
    """Paints the pairs of one set. The bytes of a picture depend on its plan and the seed alone."""

    def __init__(self, root: Path, folder: str, seed: int) -> None:
        self.root, self.folder, self.seed = root, folder, seed
        self._canvases: _Recent[Canvas] = _Recent()
        self._cutouts: _Recent[Cutout] = _Recent()

    def path_of(self, plan: Plan) -> Path:
        return self.root / self.folder / f"{plan.id}.jpg"

    def paint(self, plan: Plan) -> Pair | Unreadable:
        if isinstance(painting := self._painting(plan), Unreadable):
            return painting
        atomic.write_bytes(self.path_of(plan), painting.jpeg)
        host = plan.host
        pasted = [
            (Box(host.photo.id, plan.novel, rect, predicted=donor.box.predicted), cutout.labelled)
            for rect, donor, cutout in zip(plan.placed, plan.donors, painting.cutouts, strict=True)
        ]
        pastes = tuple(
            Paste(slot.rect, *donor.key, rect)
            for slot, donor, rect in zip(host.slots, plan.donors, plan.placed, strict=True)
        )
        return self._pair(plan, pastes, boxes_after(host, painting.canvas, painting.instances, pasted))

    def _pair(self, plan: Plan, pastes: tuple[Paste, ...], boxes: tuple[Box, ...]) -> Pair:
        return Pair(
            id=plan.id,
            recipe=plan.recipe,
            novel=plan.novel,
            candidate=plan.host.candidate,
            host_id=plan.host.photo.id,
            pastes=pastes,
            captions=plan.captions,
            image=f"{self.folder}/{plan.id}.jpg",
            boxes=boxes,
            noise=noise_of(plan.signals),
            signals=plan.signals,
        )

    def picture(self, plan: Plan) -> Image.Image | Unreadable:
        """The pair's picture as its file holds it, or would. Nothing is written."""
        with suppress(UserError):
            return Image.fromarray(read_photo(self.path_of(plan)))
        painting = self._painting(plan)
        return painting if isinstance(painting, Unreadable) else open_own_jpeg(painting.jpeg)

    def _painting(self, plan: Plan) -> _Painting | Unreadable:
        host, clean = plan.host, plan.recipe == "clean"
        outlines = self.root / "cache" / "outlines" if clean else None
        reading, cutouts = host.photo, []
        try:
            canvas = self._canvases.get((plan.novel, host.key), prepare, host, clean)
            for donor in plan.donors:
                reading = donor.photo
                cutouts.append(self._cutouts.get(donor.key, _ready, donor, outlines))
        except UserError as error:
            return Unreadable(reading.id, str(error))

        pixels, instances = canvas.pixels.copy(), canvas.instances.copy()
        # Under `paper` small boxes go on top, or they would vanish; under `clean` what stands lower is nearer.
        order = sorted(range(len(cutouts)), key=lambda i: plan.placed[i].y + plan.placed[i].height if clean else i)
        for index in order:
            cutout, rect = cutouts[index], plan.placed[index]
            area = window(rect, host.photo)
            seed = zlib.crc32(f"{self.seed} {plan.id} {index}".encode())
            if plan.options:
                if plan.options.angle and not index:
                    cutout = rotated(cutout, plan.options.angle)
                fitted = _fitted(cutout, rect, canvas, mirrored=plan.options.may_mirror and seed % 2 == 1)
                if plan.options.on_ground[index]:
                    cast_shadow(pixels, area, fitted.mask, canvas.front)
                _blend(pixels, instances, canvas, area, fitted, rect, min(index + 1, ERASED))
            else:
                size = int(rect.width), int(rect.height)
                pixels[area] = resized(cutout.pixels, *size)
                instances[area] = np.where(resized(cutout.mask, *size) > 127, np.uint8(min(index + 1, ERASED)), ERASED)

        _, jpeg = cv2.imencode(
            ".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
        )
        return _Painting(jpeg.tobytes(), canvas, instances, cutouts)


def _ready(donor: Donor, outlines: Path | None) -> Cutout:
    cutout = cut_out(donor, outlines)
    return cutout if outlines is None else brightened(cutout)


def _fitted(cutout: Cutout, rect: Rect, canvas: Canvas, mirrored: bool) -> Cutout:
    pixels, mask = (resized(each, int(rect.width), int(rect.height)) for each in (cutout.pixels, cutout.mask))
    if mirrored:
        pixels, mask = cv2.flip(pixels, 1), cv2.flip(mask, 1)
    return Cutout(lit_by(pixels, canvas.light), mask, cutout.labelled)


def _blend(
    pixels: MatLike, instances: MatLike, canvas: Canvas, area: Window, cutout: Cutout, rect: Rect, number: int
) -> None:
    # A labelled outline needs only its jaggedness hidden; an estimated one fades, since it holds some background.
    softness = 2 * max(1, round(side(rect) / (130 if cutout.labelled else 36))) + 1
    alpha = cv2.blur(cutout.mask, (softness, softness), borderType=cv2.BORDER_CONSTANT)
    alpha = cv2.addWeighted(alpha, 1.5, alpha, 0, -127)  # the fade lies within the outline
    if canvas.front is not None:
        alpha = cv2.multiply(alpha, cv2.bitwise_not(canvas.front[area]), scale=1 / 255)
    weight = alpha.astype(np.float32)
    pixels[area] = cv2.blendLinear(cutout.pixels, pixels[area], weight, 255 - weight)
    instances[area][alpha > 63] = number


class _Recent(Generic[Source]):
    """The most recently used sources, up to a number of bytes."""

    def __init__(self) -> None:
        self._items: OrderedDict[Hashable, Source] = OrderedDict()
        self._bytes = 0

    def get(self, key: Hashable, make: Callable[..., Source], *arguments: object) -> Source:
        if key in self._items:
            self._items.move_to_end(key)
            return self._items[key]
        item = self._items[key] = make(*arguments)
        self._bytes += item.nbytes
        while self._bytes > CACHE_BYTES and len(self._items) > 1:
            self._bytes -= self._items.popitem(last=False)[1].nbytes
        return item
