"""Checks captions against their photos with SigLIP. It chooses among the search's best, and drops a doubted clause."""

from collections.abc import Collection, Sequence
from itertools import islice

import PIL.Image
from torch import Tensor

from captioner.engines.clauses import finished, shortened
from captioner.engines.engine import Caption
from captioner.features.encoder import Image
from synth.vision.siglip import Siglip

# A fit is SigLIP's log-odds that a text belongs to the photo. These were chosen on COCO's validation photos.
SLACK = 1.5  # of log-probability, within which a caption competes with the likeliest
MOST_CANDIDATES, MOST_CUTS = 2, 2  # on a CPU, each costs a thirtieth of the photo's time
FIT_WEIGHT = 0.5  # beside the captioner's own log-probability
CLAUSE_COST = 1.0  # the fit that a clause must cost for it to go, since a shorter text nearly always fits less
LEAST_FIT, LEAST_LOG_PROBABILITY = -3.0, -12.0  # under either, a caption is doubtful

Candidate = tuple[str, float]  # a caption, and its log-probability


def checked(
    siglip: Siglip, photos: Sequence[Image], candidates: Sequence[Sequence[Candidate]], needed: Collection[str]
) -> list[Caption]:
    """Each photo's candidates come likeliest first. No clause with one of the `needed` words is dropped."""
    pictures = siglip.of_pictures([*map(PIL.Image.fromarray, photos)])
    rivals = [[(finished(text, needed), score) for text, score in own[:MOST_CANDIDATES]] for own in candidates]
    chosen = []
    for own, fits in zip(rivals, _fits(siglip, pictures, [[text for text, _ in own] for own in rivals]), strict=True):
        text, score = max(own, key=lambda each: each[1] + FIT_WEIGHT * fits[each[0]])
        chosen.append((text, score, fits[text]))
    cuts = [[*islice(shortened(text, needed), MOST_CUTS)] for text, _, _ in chosen]
    captions = []
    for (text, score, fit), fits in zip(chosen, _fits(siglip, pictures, cuts), strict=True):
        if fits and max(fits.values()) >= fit + CLAUSE_COST:
            text = max(fits, key=fits.__getitem__)
        captions.append(Caption(text, doubtful=fits.get(text, fit) < LEAST_FIT or score < LEAST_LOG_PROBABILITY))
    return captions


def _fits(siglip: Siglip, pictures: Tensor, texts: Sequence[Sequence[str]]) -> list[dict[str, float]]:
    if not (every := [text for own in texts for text in own]):
        return [{} for _ in texts]
    embeddings = siglip.of_texts(every).split([*map(len, texts)])
    parts = zip(pictures, texts, embeddings, strict=True)
    return [dict(zip(own, siglip.log_odds(picture, embedded), strict=True)) for picture, own, embedded in parts]
