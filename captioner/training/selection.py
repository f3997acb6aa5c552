"""The checkpoint rule: the highest validation CIDEr, unless one up to a point lower has a higher F1."""

from collections.abc import Sequence

from captioner.runs import Validation

CIDER_TOLERANCE = 1.0


def contenders(validations: Sequence[Validation]) -> list[Validation]:
    """Those that can still be chosen. The point counts from the highest CIDEr, so that drops cannot add up."""
    highest = max((each.cider for each in validations), default=0)
    return [each for each in validations if each.cider >= highest - CIDER_TOLERANCE]


def chosen(validations: Sequence[Validation]) -> Validation:
    return max(contenders(validations), key=lambda each: (each.f1, each.cider, each.iteration))
