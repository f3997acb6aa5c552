"""A pretrained model's opinion of a cut-out donor, and of a finished pair beside its captions."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil, floor, inf, prod
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from synth.core import events
from synth.core.errors import UserError
from synth.data.records import Rect
from synth.pairs.records import Pair, PairCaption, Signal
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
# By how far a cut-out's log-odds lie under those of the best ones: when it fills the tile, and when it is small.
OBSCURE, FAINT = {0.5: 0, 2.5: 1}, {1.5: 0, 4.5: 1}
SLIM_DOUBT, FAINT_DOUBT = 0.25, 0.35
TILE = 224
DONORS_PER_BATCH = 8
MARGIN = 0.15  # of the paste's width and height, on each side of its close-up


class Opinion(NamedTuple):
    """What the judge thinks of a finished pair, in log-odds."""

    scene: Sequence[float]  # of the whole picture: the novel object's lead over the old one, then each caption's fit
    close: float  # of the paste that looks least like the novel object
    estimated: bool = False  # `scene` comes from other pairs of the same host

    def pruned(self, captions: Sequence[PairCaption]) -> tuple[tuple[PairCaption, ...], "Opinion"]:
        """The captions that are credible, or else the best, and the opinion of those alone."""
        lead, *fits = self.scene
        kept = [place for place, fit in enumerate(fits) if fit >= min(CREDIBLE, max(fits))]
        return tuple(captions[place] for place in kept), self._replace(scene=[lead, *(fits[place] for place in kept)])


@dataclass(frozen=True)
class Judge:
    matcher: Matcher
    lexicon: Lexicon
    renaming: Renaming

    def donors(self, donors: Sequence[Donor], novel: str) -> list[Donor]:
        """Each donor is scored relative to the best ones, since the model knows some names less well than others."""
        gaps = self._gaps(donors, novel, TILE, f"Judging {novel} donors")

        def judged(donor: Donor) -> Donor:
            gap, reason = gaps[donor.key], f"cut out, the donor hardly looks like a {novel}"
            signals = strongest([*donor.signals, Signal("donor-fragment", reason, _doubt(gap, FRAGMENT))])
            return replace(donor, signals=signals, obscurity=_doubt(gap, OBSCURE))

        return [judged(donor) if donor.key in gaps else donor for donor in donors]

    def from_afar(self, donors: Sequence[Donor], novel: str) -> list[Donor]:
        """Close up, texture alone gives a thing away. Shown small, it also needs the shape and colours of its kind."""
        known = [donor for donor in donors if donor.obscurity < 1]
        gaps = self._gaps(known, novel, TILE // 4, f"Judging {novel} donors from afar")
        return [replace(donor, faintness=_doubt(gaps.get(donor.key, inf), FAINT)) for donor in donors]

    def _gaps(self, donors: Sequence[Donor], novel: str, side: int, task: str) -> dict[Hashable, float]:
        """How far the log-odds of each cut-out, `side` pixels long, lie under those of the best ones."""
        odds: dict[Hashable, float] = {}
        with events.progress(task, len(donors)) as advance:
            for start in range(0, len(donors), DONORS_PER_BATCH):
                batch, tiles = donors[start : start + DONORS_PER_BATCH], {}
                for donor in batch:
                    with suppress(UserError):  # painting reports it
                        tile = Image.fromarray(on_grey(brightened(cut_out(donor, None)), side))
                        tiles[donor.key] = ImageOps.expand(tile, (TILE - side) // 2, fill=(128, 128, 128))
                answers = self.matcher.log_odds_of([(tile, [self._photo_of(novel)]) for tile in tiles.values()])
                odds |= {key: answer for key, (answer,) in zip(tiles, answers, strict=True)}
                advance(len(batch))
        plain = float(np.quantile([*odds.values()] or [0], 0.85))
        return {key: plain - each for key, each in odds.items()}

    def pair(self, pair: Pair, picture: Image.Image) -> Pair:
        """The pair with the judge's signals, and all of its captions."""
        placed = [paste.placed for paste in pair.pastes]
        if pair.recipe == "paper":  # it pastes over every box, however tiny, and one that shows is enough
            placed = [max(placed, key=lambda rect: rect.area)]
        scene, closes = self.look(picture, placed, pair.novel, pair.candidate, pair.captions)
        signals = self.with_doubts(pair.signals, Opinion(scene, min(closes)), pair.novel, pair.candidate, pair.captions)
        return replace(pair, noise=noise_of(signals), signals=signals)

    def look(
        self, picture: Image.Image, pastes: Sequence[Rect], novel: str, candidate: str, captions: Sequence[PairCaption]
    ) -> tuple[list[float], list[float]]:
        """An opinion's `scene`, and the log-odds of each paste close up. With no captions, it sees only the pastes."""
        names = [self._photo_of(novel), self._photo_of(candidate)]
        close_ups = [(_close_up(rect, picture), names[:1]) for rect in pastes]
        if not captions:
            return [], [close for (close,) in self.matcher.log_odds_of(close_ups)]
        texts = [*names, *(self.renaming.undone(caption.text) for caption in captions)]
        (new, old, *fits), *closes = self.matcher.log_odds_of([(picture, texts), *close_ups])
        return [new - old, *fits], [close for (close,) in closes]

    def with_doubts(
        self, signals: Iterable[Signal], opinion: Opinion, novel: str, candidate: str, captions: Sequence[PairCaption]
    ) -> tuple[Signal, ...]:
        """Add signals for a caption that does not fit, a paste that is not recognised and an old object that shows."""
        lead, *fits = opinion.scene
        worst, caption = min(zip(fits, (self.renaming.undone(caption.text) for caption in captions), strict=True))
        seen = "other pictures of this host" if opinion.estimated else "the picture"
        agreement = f"“{caption}” agrees {1 / (1 + np.exp(-worst)):.1%} with {seen}"
        doubts = [
            *_discounted(signals, _recognised(opinion.close)),
            Signal("unrecognised", f"the paste does not look like a {novel}", _doubt(opinion.close, UNRECOGNISED)),
            Signal("old-look", f"it still looks like a {candidate}", 0.5 * ramp(-lead, -1, 5)),
        ]
        mismatch = Signal(MISMATCH, agreement, _doubt(worst, MISMATCHED))
        return tuple(sorted([*strongest(doubts), mismatch], key=lambda signal: -signal.strength))

    def _photo_of(self, name: str) -> str:
        return f"a photo of a {self.lexicon.entry(name).singular}."


def expected_noise(signals: Iterable[Signal]) -> float:
    """The noise score that a pair with these signals is likely to have once the judge has seen it."""
    guesses = set(GUESSES) - {"donor-fragment"}  # that one is the judge's own opinion
    return noise_of(replace(s, strength=s.strength * GUESS_WEIGHT) if s.kind in guesses else s for s in signals)


def donor_noise(donor: Donor, close: float) -> float:
    """Of a donor alone. The guesses about it stand unless the judge knows both its cut-out and its close-ups."""
    recognised = min(1 - (donor.obscurity + donor.faintness) / 2, _recognised(close))
    signals = _discounted(donor.signals, recognised, (*GUESSES, "donor-twin", "donor-company"))
    doubts = noise_of(signals), _doubt(close, UNRECOGNISED), SLIM_DOUBT * donor.slimness, FAINT_DOUBT * donor.faintness
    return 1 - prod(1 - doubt for doubt in doubts)


def _recognised(close: float) -> float:
    return ramp(close, -4, -1)


def _discounted(signals: Iterable[Signal], recognised: float, kinds: Sequence[str] = GUESSES) -> list[Signal]:
    weight = 1 - 0.8 * recognised
    return [replace(each, strength=each.strength * weight) if each.kind in kinds else each for each in signals]


def _close_up(paste: Rect, picture: Image.Image) -> Image.Image:
    """In the whole picture the judge mostly reads the scene, and a plain bottle in a street scores like a smear."""
    x, y, width, height = paste
    left, top = max(0, floor(x - MARGIN * width)), max(0, floor(y - MARGIN * height))
    right, bottom = ceil(x + (1 + MARGIN) * width), ceil(y + (1 + MARGIN) * height)
    return picture.crop((left, top, min(right, picture.width), min(bottom, picture.height)))


def _doubt(log_odds: float, strengths: Mapping[float, float]) -> float:
    return float(np.interp(log_odds, [*strengths], [*strengths.values()]))
