"""Which donors look like their object once they are cut out.

Annotations cannot tell a couch from the back of a couch. An image classifier can, and it needs no name for the
object: whatever labels it gives the donors as a whole are the object's, and a donor that gets others is doubtful.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from cv2.typing import MatLike

from synth.core import atomic, events
from synth.core.errors import UserError
from synth.core.pretrained import Pretrained, hub_name, recorded_revisions
from synth.data.geometry import side
from synth.data.records import PhotoId
from synth.pairs.records import Signal
from synth.quality.cutouts import Cutout, cut_out, resized
from synth.quality.noise import ramp, strongest
from synth.quality.records import Donor
from synth.vision.cache import loaded

FORMAT = 2  # part of the cache's name, so another release never reads it
TILE = 160
BATCH = 8
LABELS_KEPT = 12
# How much of each signal from the annotations is dropped when the classifier is sure of the donor.
EXCUSED = {
    "donor-hidden": 0.7,
    "donor-shape": 0.7,
    "donor-minor": 0.9,
    "donor-small": 0.4,
    "donor-cut": 0.6,
    "donor-gaps": 0.85,
}


@dataclass(frozen=True, slots=True)
class Look:
    labels: dict[str, float]  # the classifier's likeliest labels, by number
    logit: float  # of the likeliest label; unlike a probability, it does not saturate
    contrast: float  # the upper quartile of the donor's local differences in brightness
    brightness: float


class DonorViewer:
    """Looks at each donor once, and keeps what it saw in the workspace's cache."""

    def __init__(self, model_name: str, workspace_root: Path) -> None:
        self.model_name, self.root, self.cache = model_name, workspace_root, workspace_root / "cache"

    def judged(self, donors: Sequence[Donor], novel: str, unreadable: dict[PhotoId, str]) -> list[Donor]:
        """The donors with their signals revised. Those whose photos cannot be read go to `unreadable` instead."""
        return revised(self.seen(donors, novel, unreadable), novel)

    def seen(
        self, donors: Sequence[Donor], novel: str, unreadable: dict[PhotoId, str], rectangles: bool = False
    ) -> list[tuple[Donor, Look]]:
        """Each readable donor with its look: cut out, or with `rectangles` as its whole box."""
        subject = (novel, "rectangles") if rectangles else (novel,)
        model = self._source.cache_key.replace(self._source.name, self.model_name)  # under the name as it was set
        path = self.cache / "donors" / f"{_digest(FORMAT, model, *subject)}.json"
        looks = {key: Look(**look) for key, look in json.loads(path.read_bytes()).items()} if path.exists() else {}
        keys = [_digest(donor.key, donor.box.segmentation) for donor in donors]
        unseen = [(key, donor) for key, donor in zip(keys, donors, strict=True) if key not in looks]
        if unseen:
            network = self._network
            with events.progress(f"Looking at {novel} donors", len(unseen)) as advance:
                for start in range(0, len(unseen), BATCH):
                    batch = unseen[start : start + BATCH]
                    looks |= _look(network, self._cutouts(batch, unreadable, rectangles))
                    advance(len(batch))
            atomic.write_json(path, {key: asdict(look) for key, look in looks.items()})
        return [(donor, looks[key]) for key, donor in zip(keys, donors, strict=True) if key in looks]

    def _cutouts(
        self, donors: Sequence[tuple[str, Donor]], unreadable: dict[PhotoId, str], rectangles: bool
    ) -> dict[str, Cutout]:
        cutouts = {}
        for key, donor in donors:
            try:
                cutouts[key] = _whole_box(donor) if rectangles else cut_out(donor, self.cache / "outlines")
            except UserError as error:
                unreadable[donor.photo.id] = str(error)
        return cutouts

    @cached_property
    def _source(self) -> Pretrained:
        setting = 'generate.donor_model ("none" does without)'
        return Pretrained(hub_name(self.model_name), setting, recorded=recorded_revisions(self.root))

    @property
    def _network(self) -> Any:
        network = loaded(_classifier, self._source)
        self._source.pin_in(self.root)
        return network


def _classifier(source: Pretrained) -> Any:
    import torch
    from transformers import AutoModelForImageClassification

    classifier = source.network(AutoModelForImageClassification)
    with source.loading():
        network = classifier.timm_model
        network(torch.zeros(1, 3, TILE, TILE))
    network.pretrained_cfg = classifier.config.pretrained_cfg
    return network.to(memory_format=torch.channels_last)


def _look(network: Any, cutouts: dict[str, Cutout]) -> dict[str, Look]:
    import torch

    if not cutouts:
        return {}
    tiles, contrasts, brightnesses = zip(*map(_tile, cutouts.values()), strict=True)
    mean, deviation = (torch.tensor(network.pretrained_cfg[key]) for key in ("mean", "std"))
    pixels = ((torch.from_numpy(np.stack(tiles)) / 255 - mean) / deviation).permute(0, 3, 1, 2)
    with torch.inference_mode():
        logits = network(pixels)
        chances, labels = logits.softmax(1).topk(LABELS_KEPT)
    return {
        key: Look(
            dict(zip(map(str, labels[row].tolist()), chances[row].tolist(), strict=True)),
            float(logits[row].max()),
            contrasts[row],
            brightnesses[row],
        )
        for row, key in enumerate(cutouts)
    }


def likenesses_of(seen: Sequence[tuple[Donor, Look]]) -> list[float]:
    """For each donor, the classifier's probability of the labels that most donors get."""
    votes: dict[str, float] = {}
    for donor, look in seen:
        for label, chance in look.labels.items():
            votes[label] = votes.get(label, 0.0) + chance * min(1.0, side(donor.box.rect) / 80) ** 2
    most = max(votes.values())
    own = {label: min(1.0, 1.5 * count / most) ** 2 for label, count in votes.items()}
    return [sum(chance * own[label] for label, chance in look.labels.items()) for _, look in seen]


def revised(seen: Sequence[tuple[Donor, Look]], novel: str) -> list[Donor]:
    if not seen:
        return []
    likenesses = likenesses_of(seen)
    usual = float(np.quantile(likenesses, 0.8))
    trust = ramp(usual, 0.1, 0.7)  # low where the classifier has no label that suits the object
    sure = max(1.0, float(np.quantile([look.logit for _, look in seen], 0.8)))

    donors = []
    for (donor, look), likeness in zip(seen, likenesses, strict=True):
        # Coarse steps keep the plan the same where another processor rounds the network's sums differently.
        unsure = 0.7 * ramp(look.logit / sure, 0.65, 0.15)
        doubt = round(trust * max(ramp((likeness / usual) ** 0.5, 0.9, 0.2), unsure), 1)
        unchecked = round(1 - trust, 1) * ramp(side(donor.box.rect), 130, 70) * (0.1 if donor.box.segmentation else 0.3)
        excuse = round(ramp(likeness, 0.6, 0.95), 1)
        signals = [
            replace(signal, strength=signal.strength * (1 - excuse * EXCUSED.get(signal.kind, 0)))
            for signal in donor.signals
        ]
        signals.append(Signal("donor-unlike", f"the donor looks little like the other {novel} donors", 0.55 * doubt))
        signals.append(
            Signal("donor-unchecked", "the donor is small, and of a kind that the classifier does not know", unchecked)
        )
        signals.append(Signal("donor-plain", "the donor has little detail", 0.5 * ramp(look.contrast, 21, 8)))
        signals.append(Signal("donor-dark", "the donor is dark", 0.3 * ramp(look.brightness, 45, 15)))
        donors.append(replace(donor, signals=strongest(signals)))
    return donors


def _whole_box(donor: Donor) -> Cutout:
    return cut_out(replace(donor, box=replace(donor.box, segmentation=None)), None)


def on_grey(cutout: Cutout, side: int) -> MatLike:
    pixels, mask = _within(cutout, side)
    height, width = mask.shape
    tile = np.full((side, side, 3), 128, np.uint8)
    top, left = (side - height) // 2, (side - width) // 2
    alpha = mask[..., None] / 255
    tile[top : top + height, left : left + width] = pixels * alpha + 128 * (1 - alpha)
    return tile


def _within(cutout: Cutout, side: int) -> tuple[MatLike, MatLike]:
    scale = (side - 6) / max(cutout.mask.shape)
    height, width = (max(1, round(length * scale)) for length in cutout.mask.shape)
    return resized(cutout.pixels, width, height), resized(cutout.mask, width, height)


def _tile(cutout: Cutout) -> tuple[MatLike, float, float]:
    """The cut-out on a grey square, its contrast and its brightness."""
    pixels, mask = _within(cutout, TILE)
    grey = cv2.blur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (3, 3))
    steps = np.asarray(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)), float)
    inside = cv2.erode(mask, np.ones((7, 7), np.uint8)) > 127
    contrast = float(np.quantile(steps[inside] if inside.any() else steps, 0.75))
    return on_grey(cutout, TILE), contrast, round(cv2.mean(grey, mask)[0])


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
