"""What rewriting one caption gives."""

from dataclasses import dataclass

MANY = 99  # the upper count of "some zebras"


@dataclass(frozen=True, slots=True)
class Rewrite:
    caption: str | None  # None if refused
    reason: str | None = None  # why it was refused, in words
    code: str | None = None  # a stable name for the refusal, such as "old-context"
    count: tuple[int, int] | None = None  # the least and most novel objects that the new caption allows


class Refusal(Exception):
    """A caption that cannot be rewritten. `Rewriter.rewrite` turns it into a `Rewrite` without a caption."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code
        self.reason = reason
