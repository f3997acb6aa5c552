"""A decoder can say a kind's name from its own guess, as "papayas" of mangoes. The kind's probe gets a say too."""

from captioner.families.model import Model
from captioner.features.encoder import Regions
from synth.words.naming import NameMatcher

LEAST_SCORE = 0.45  # of a probe, for its kind's name to go unquestioned
# Steers away from the name. It is no ban, so a base that knows the word well can still say it where it is plain to see.
DENYING_SCORE = -0.5


def with_doubts(model: Model, photo: Regions, caption: str) -> Regions | None:
    """The photo to caption again, if its caption names a kind that the probe does not see in it."""
    if (probes := model.probes) is None:
        return None
    named = NameMatcher({name: model.novel[name] for name in probes.names}).named(caption)
    doubted = [name for name in sorted(named) if probes.scores(photo, name).mean() < LEAST_SCORE]
    for name in doubted:
        photo = probes.with_score(photo, name, DENYING_SCORE).numpy().astype(photo.dtype)
    return photo if doubted else None
