"""What rewriting one caption gives."""

from dataclasses import dataclass

MANY = 99  # the upper count of "some zebras"


@dataclass(frozen=True, slots=True)
class Rewrite:
    caption: str | None  # None if refused
    reason: str | None = None  # why it was refused, in words
    code: str | None = None  # a stable name for the refusal, such as "old-context"
    count: tuple[int, int] | None = None  # the least and most novel objects that the new caption allows


def refusal(code: str, reason: str) -> Rewrite:
    return Rewrite(None, reason, code)
