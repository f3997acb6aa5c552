"""What a difference between two rows says about a claim."""

from collections.abc import Collection
from typing import Literal

Finding = Literal["holds", "does not hold", "undecided"]

SAME_WITHIN = 2.5  # points; the paper's own seeds differ by up to 2.3 in F1


def finding(low: float, high: float, expected: Literal["higher", "lower", "same"]) -> Finding:
    """`low` and `high` bound the confidence interval of a difference."""
    if expected == "same":
        if low >= -SAME_WITHIN and high <= SAME_WITHIN:
            return "holds"
        return "does not hold" if low > SAME_WITHIN or high < -SAME_WITHIN else "undecided"
    if expected == "lower":
        low, high = -high, -low
    return "holds" if low > 0 else "does not hold" if high < 0 else "undecided"


def overall(findings: Collection[Finding]) -> Finding:
    """A claim needs all of its parts."""
    return "does not hold" if "does not hold" in findings else "undecided" if "undecided" in findings else "holds"
