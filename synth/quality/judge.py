"""A pretrained model's opinion of a cut-out donor, and of a finished pair beside its captions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np
from PIL import Image

from synth.core import events
from synth.core.errors import UserError
from synth.data.records import Rect
from synth.pairs.records import Pair, Signal
from synth.quality.cutouts import cut_out, on_grey
from synth.quality.lighting import brightened
from synth.quality.noise import noise_of, ramp, strongest
from synth.quality.records import Donor
from synth.vision.matching import Matcher
from synth.words.lexicon import Lexicon
from synth.words.renaming import Renaming

# Every judged pair gets a signal of this kind, however faint, which is how a later run knows to skip it.
MISMATCH = "mismatch"
CREDIBLE = 2.0  # log-odds. Above 0, since a caption that names the paste and the place scores 0 even if it is false
# Strengths by log-odds, rounded from the shares of noisy pairs in model-labelled samples.
FRAGMENT = {2: 0, 4.25: 0.3, 8: 0.95}
MISMATCHED = {-8: 0.5, -2.5: 0.25, -1: 0}
UNRECOGNISED = {-9.0: 0.9, -5: 0.45, -3: 0.1, -2: 0}
# These signals only predict whether the paste will be recognised, so they count little once the judge recognises it.
GUESSES = (
    *("donor-dark", "donor-fragment", "donor-gaps", "donor-hidden", "donor-minor", "donor-part"),
    *("donor-plain", "donor-shape", "donor-small", "donor-unchecked", "donor-unlike"),
)
GUESS_WEIGHT = 0.4  # the expected weight of such a signal, before the judge has seen the paste
MARGIN = 0.15  # of the paste's width and height, on each side of its close-up


@dataclass(frozen=True)
class Judge:
    matcher: Matcher
    lexicon: Lexicon
    renaming: Renaming

    def donors(self, donors: Sequence[Donor], novel: str) -> list[Donor]:
        """Each donor is scored relative to the best ones, since the model knows some names less well than others."""
        odds = {}
        for donor in events.track(donors, f"Judging {novel} donors"):
            try:
                picture = Image.fromarray(on_grey(brightened(cut_out(donor, None)), 224))
            except UserError:
                continue  # painting reports it
            odds[donor.key] = float(self.matcher.log_odds(picture, [self._photo_of(novel)])[0])
        plain = float(np.quantile([*odds.values()] or [0], 0.85))
        reason = f"cut out, the donor hardly looks like a {novel}"
        doubts = {key: Signal("donor-fragment", reason, _doubt(plain - each, FRAGMENT)) for key, each in odds.items()}
        return [
            replace(donor, signals=strongest([*donor.signals, doubts[donor.key]])) if donor.key in doubts else donor
            for donor in donors
        ]

    def pair(self, pair: Pair, picture: Image.Image, prune: bool = False) -> Pair:
        """Add signals for a caption that does not fit, a paste that is not recognised and an old object that shows.

        With `prune`, a caption that is doubtful and not the best is left out first.
        """
        captions = [self.renaming.undone(caption.text) for caption in pair.captions]
        names = [self._photo_of(pair.novel), self._photo_of(pair.candidate)]
        novel, old, *fits = self.matcher.log_odds(picture, [*names, *captions]).tolist()
        least = min(CREDIBLE, max(fits)) if prune else min(fits)
        kept = [place for place, fit in enumerate(fits) if fit >= least]
        worst, caption = min((fits[place], captions[place]) for place in kept)
        agreement = f"“{caption}” agrees {1 / (1 + np.exp(-worst)):.1%} with the picture"
        placed = [paste.placed for paste in pair.pastes]
        if pair.recipe == "paper":  # it pastes over every box, however tiny, and one that shows is enough
            placed = [max(placed, key=lambda rect: rect.area)]
        close = min(float(self.matcher.log_odds(_around(rect, picture), names[:1])[0]) for rect in placed)
        weight = 1 - 0.8 * ramp(close, -4, -1)
        doubts = [
            *(replace(s, strength=s.strength * weight) if s.kind in GUESSES else s for s in pair.signals),
            Signal("unrecognised", f"the paste does not look like a {pair.novel}", _doubt(close, UNRECOGNISED)),
            Signal("old-look", f"it still looks like a {pair.candidate}", 0.5 * ramp(old - novel, -1, 5)),
        ]
        mismatch = Signal(MISMATCH, agreement, _doubt(worst, MISMATCHED))
        signals = sorted([*strongest(doubts), mismatch], key=lambda signal: -signal.strength)
        credible = tuple(pair.captions[place] for place in kept)
        return replace(pair, captions=credible, noise=noise_of(signals), signals=tuple(signals))

    def _photo_of(self, name: str) -> str:
        return f"a photo of a {self.lexicon.entry(name).singular}."


def expected_noise(signals: Iterable[Signal]) -> float:
    """The noise score that a pair with these signals is likely to have once the judge has seen it."""
    guesses = set(GUESSES) - {"donor-fragment"}  # that one is the judge's own opinion
    return noise_of(replace(s, strength=s.strength * GUESS_WEIGHT) if s.kind in guesses else s for s in signals)


def _around(paste: Rect, picture: Image.Image) -> Image.Image:
    """In the whole picture the judge mostly reads the scene, and a plain bottle in a street scores like a smear."""
    x, y, width, height = paste
    left, top = max(0, floor(x - MARGIN * width)), max(0, floor(y - MARGIN * height))
    right, bottom = ceil(x + (1 + MARGIN) * width), ceil(y + (1 + MARGIN) * height)
    return picture.crop((left, top, min(right, picture.width), min(bottom, picture.height)))


def _doubt(log_odds: float, strengths: Mapping[float, float]) -> float:
    return float(np.interp(log_odds, [*strengths], [*strengths.values()]))
