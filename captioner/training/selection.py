"""The checkpoint rule: the highest validation CIDEr, unless one up to a point lower has a higher F1."""

from collections.abc import Sequence

from captioner.training.runs import Validation

CIDER_TOLERANCE = 1.0
F1_FOR_A_POINT = 2.0  # the F1 that makes up for a point of CIDEr lost against the starting model


def contenders(validations: Sequence[Validation]) -> list[Validation]:
    """The trained checkpoints that can still be chosen."""
    return _near_the_highest([each for each in validations if each.iteration])


def chosen(validations: Sequence[Validation]) -> Validation:
    """Iteration 0 is the starting model. A checkpoint with a lower CIDEr still beats it if it gains enough F1."""
    winner = _best(_near_the_highest(validations))
    if winner.iteration or not (trained := contenders(validations)):
        return winner
    rival = _best(trained)
    return rival if rival.f1 - winner.f1 > F1_FOR_A_POINT * max(0, winner.cider - rival.cider) else winner


def why_stop(rounds: Sequence[Validation], after_step2: bool = False) -> str | None:
    """Whether more rounds are of no use.

    The first only learns the names, unless step II has done that, and the next sharpens when to say them.
    """
    scores = [each.f1 for each in rounds]
    if len(scores) + after_step2 >= 2 and scores[-1] == 100:
        return "validation finds no mistake"
    stalled = len(scores) >= 2 and scores[-1] <= max(scores[:-1]) and max(scores) > 0  # at 0, a gain does not show
    return "the last round gained nothing" if stalled else None


def _near_the_highest(validations: Sequence[Validation]) -> list[Validation]:
    """The tolerance is measured from the highest CIDEr, so that small drops cannot add up."""
    highest = max((each.cider for each in validations), default=0)
    return [each for each in validations if each.cider >= highest - CIDER_TOLERANCE]


def _best(validations: Sequence[Validation]) -> Validation:
    return max(validations, key=lambda each: (each.f1, each.cider, each.iteration))
