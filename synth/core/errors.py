"""The one exception that commands show without a traceback, and the remedy that a message can carry."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Remedy:
    """A terminal prints `advice`. The app leaves that out, and offers what it has for `action` instead."""

    advice: str  # whole sentences, which may name commands and flags; with no cause, they are for a terminal alone
    action: str = ""  # a key of `review_app.remedies.OFFERS`, unless the app has nothing to offer
    about: Mapping[str, str] = field(default_factory=dict)


class UserError(Exception):
    """Something that the user can put right. The message gives the file, the cause and the remedy.

    A remedy that names a command or a flag is given as `remedy`, since the app has neither.
    """

    def __init__(self, cause: str, remedy: Remedy | None = None) -> None:
        super().__init__(with_advice(cause, remedy))
        self.cause, self.remedy = cause, remedy


def with_advice(cause: str, remedy: Remedy | None) -> str:
    return f"{cause} {remedy.advice}".strip() if remedy else cause


def refuse_newer_format(what: object, found: int, supported: int) -> None:
    if found > supported:
        raise UserError(f"{what} has format {found}, and this psnoc reads up to format {supported}. Upgrade psnoc.")
