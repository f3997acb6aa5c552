"""Scores donors with an image classifier, since annotations cannot tell a couch from the back of a couch.

The classifier needs no name for the object. The labels that most donors get are taken as the object's, and a donor
that gets other labels is doubtful.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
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
from synth.quality.cutouts import Cutout, cut_out, on_grey, scaled_to_fit
from synth.quality.noise import noise_of, ramp, strongest
from synth.quality.records import Donor
from synth.vision.cache import loaded

FORMAT = 2  # part of the cache's name, so another release never reads it
TILE = 160
BATCH = 8
LABELS_KEPT = 12
# The share by which each signal is weakened when the classifier is confident of the donor.
DISCOUNTS = {
    "donor-hidden": 0.7,
    "donor-shape": 0.7,
    "donor-minor": 0.9,
    "donor-small": 0.4,
    "donor-cut": 0.6,
    "donor-gaps": 0.85,
}


@dataclass(frozen=True, slots=True)
class Appearance:
    labels: dict[str, float]  # the probabilities of the top labels, by class index
    logit: float  # of the top label; unlike a probability, it does not saturate
    contrast: float  # the upper quartile of the donor's local differences in brightness
    brightness: float


class DonorClassifier:
    """Classifies each donor once, and keeps the result in the workspace's cache."""

    def __init__(self, model_name: str, workspace_root: Path) -> None:
        self.model_name, self.root = model_name, workspace_root
        setting = 'generate.donor_model ("none" does without)'
        self._source = Pretrained(hub_name(model_name), setting, recorded=recorded_revisions(workspace_root))

    def classify(
        self, donors: Sequence[Donor], novel: str, unreadable: dict[PhotoId, str], rectangles: bool = False
    ) -> list[tuple[Donor, Appearance]]:
        """Each donor cut out, or with `rectangles` as its whole box. One that cannot be read goes to `unreadable`."""
        subject = (novel, "rectangles") if rectangles else (novel,)
        model = self._source.cache_key.replace(self._source.name, self.model_name)  # under the name as it was set
        path = self.root / "cache" / "donors" / f"{_digest(FORMAT, model, *subject)}.json"
        known = json.loads(path.read_bytes()) if path.exists() else {}
        keyed = [(_digest(donor.key, donor.box.segmentation), donor) for donor in donors]
        if new := [(key, donor) for key, donor in keyed if key not in known]:
            network = loaded(_classifier, self._source)
            self._source.pin_in(self.root)
            with events.progress(f"Looking at {novel} donors", len(new)) as advance:
                for start in range(0, len(new), BATCH):
                    batch = new[start : start + BATCH]
                    found = _predict(network, self._cutouts(batch, unreadable, rectangles))
                    known |= {key: asdict(appearance) for key, appearance in found.items()}
                    advance(len(batch))
            atomic.write_json(path, known)
        return [(donor, Appearance(**known[key])) for key, donor in keyed if key in known]

    def _cutouts(
        self, donors: Sequence[tuple[str, Donor]], unreadable: dict[PhotoId, str], rectangles: bool
    ) -> dict[str, Cutout]:
        cutouts = {}
        for key, donor in donors:
            try:
                cutouts[key] = _whole_box(donor) if rectangles else cut_out(donor, self.root / "cache" / "outlines")
            except UserError as error:
                unreadable[donor.photo.id] = str(error)
        return cutouts


def _classifier(source: Pretrained) -> Any:
    import torch
    from transformers import AutoModelForImageClassification

    classifier = source.network(AutoModelForImageClassification)
    with source.loading():
        network = classifier.timm_model
        network(torch.zeros(1, 3, TILE, TILE))
    network.pretrained_cfg = classifier.config.pretrained_cfg
    return network.to(memory_format=torch.channels_last)


def _predict(network: Any, cutouts: dict[str, Cutout]) -> dict[str, Appearance]:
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
        key: Appearance(
            dict(zip(map(str, labels[row].tolist()), chances[row].tolist(), strict=True)),
            float(logits[row].max()),
            contrasts[row],
            brightnesses[row],
        )
        for row, key in enumerate(cutouts)
    }


def _likenesses(classified: Sequence[tuple[Donor, Appearance]]) -> list[float]:
    """For each donor, the classifier's probability of the labels that most donors get."""
    votes: dict[str, float] = {}
    for donor, appearance in classified:
        for label, chance in appearance.labels.items():
            votes[label] = votes.get(label, 0.0) + chance * min(1.0, side(donor.box.rect) / 80) ** 2
    most = max(votes.values())
    own = {label: min(1.0, 1.5 * count / most) ** 2 for label, count in votes.items()}
    return [sum(chance * own[label] for label, chance in appearance.labels.items()) for _, appearance in classified]


def score_cutouts(classified: Sequence[tuple[Donor, Appearance]], novel: str) -> list[Donor]:
    """The signals of recipe `clean`. A confident classifier also weakens those that came from the annotations."""
    if not classified:
        return []
    likenesses = _likenesses(classified)
    usual = float(np.quantile(likenesses, 0.8))
    trust = ramp(usual, 0.1, 0.7)  # low where the classifier has no label that suits the object
    high_logit = max(1.0, float(np.quantile([appearance.logit for _, appearance in classified], 0.8)))

    donors = []
    for (donor, appearance), likeness in zip(classified, likenesses, strict=True):
        # Coarse steps keep the plan the same where another processor rounds the network's sums differently.
        unsure = 0.7 * ramp(appearance.logit / high_logit, 0.65, 0.15)
        doubt = round(trust * max(ramp((likeness / usual) ** 0.5, 0.9, 0.2), unsure), 1)
        unchecked = round(1 - trust, 1) * ramp(side(donor.box.rect), 130, 70) * (0.1 if donor.box.segmentation else 0.3)
        confidence = round(ramp(likeness, 0.6, 0.95), 1)
        signals = [
            replace(signal, strength=signal.strength * (1 - confidence * DISCOUNTS.get(signal.kind, 0)))
            for signal in donor.signals
        ]
        signals.append(Signal("donor-unlike", f"the donor looks little like the other {novel} donors", 0.55 * doubt))
        signals.append(
            Signal("donor-unchecked", "the donor is small, and of a kind that the classifier does not know", unchecked)
        )
        signals.append(Signal("donor-plain", "the donor has little detail", 0.5 * ramp(appearance.contrast, 21, 8)))
        signals.append(Signal("donor-dark", "the donor is dark", 0.3 * ramp(appearance.brightness, 45, 15)))
        donors.append(replace(donor, signals=strongest(signals)))
    return donors


def score_rectangles(
    donors: Sequence[Donor], classified: Sequence[tuple[Donor, Appearance]], novel: str
) -> list[Donor]:
    """The signals of recipe `paper`. Every donor stays, and one that was not classified gets the others' average."""
    if not classified:
        return list(donors)
    doubts = {
        donor.key: _rectangle_signals(appearance, likeness, novel)
        for (donor, appearance), likeness in zip(classified, _likenesses(classified), strict=True)
    }
    average = [Signal("donor-unchecked", "the donor was not looked at", fmean(map(noise_of, doubts.values())))]
    return [replace(donor, signals=strongest([*donor.signals, *doubts.get(donor.key, average)])) for donor in donors]


def _rectangle_signals(appearance: Appearance, likeness: float, novel: str) -> list[Signal]:
    unlike = round(1 - likeness**0.5, 1)  # coarse, since processors round the network's sums differently
    return [
        Signal("donor-unlike", f"a classifier hardly knows the donor as a {novel}", 0.5 * unlike),
        Signal("donor-plain", "the donor has little detail", 0.65 * ramp(appearance.contrast, 45, 10)),
        Signal("donor-dark", "the donor is dark", 0.4 * ramp(appearance.brightness, 80, 25)),
    ]


def _whole_box(donor: Donor) -> Cutout:
    return cut_out(replace(donor, box=replace(donor.box, segmentation=None)), None)


def _tile(cutout: Cutout) -> tuple[MatLike, float, float]:
    """The cut-out on a grey square, its contrast and its brightness."""
    pixels, mask = scaled_to_fit(cutout, TILE)
    grey = cv2.blur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (3, 3))
    steps = np.asarray(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)), float)
    inside = cv2.erode(mask, np.ones((7, 7), np.uint8)) > 127
    contrast = float(np.quantile(steps[inside] if inside.any() else steps, 0.75))
    return on_grey(cutout, TILE), contrast, round(cv2.mean(grey, mask)[0])


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
