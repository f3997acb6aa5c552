"""What is wrong with the user's data, gathered so that all of it can be told at once."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from synth.core.errors import Remedy, UserError, with_advice

ITEMS_SHOWN = 10


@dataclass(frozen=True)
class Problem:
    """An error stops `synth init`. After a warning it goes on, without what the warning names."""

    severity: Literal["error", "warning"]
    code: str
    cause: str
    items: list[int | str] = field(default_factory=list)  # all the ids or files; the message shows the first few
    remedy: Remedy | None = None

    @property
    def message(self) -> str:
        return with_advice(self.cause, self.remedy)


class Problems(list[Problem]):
    def error(self, code: str, message: str, items: Collection[int | str] = (), remedy: Remedy | None = None) -> None:
        self.append(Problem("error", code, message, list(items), remedy))

    def warning(self, code: str, message: str, items: Collection[int | str] = (), remedy: Remedy | None = None) -> None:
        self.append(Problem("warning", code, message, list(items), remedy))

    @contextmanager
    def catching(self, code: str) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.error(code, error.cause, remedy=error.remedy)

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self if problem.severity == "error"]

    def raise_errors(self) -> None:
        if self.errors:
            *others, last = self.errors
            raise UserError("\n".join([*(problem.message for problem in others), last.cause]), last.remedy)


def listed(items: Collection[object], separator: str = ", ") -> str:
    shown = separator.join(str(item)[:400] for item in islice(items, ITEMS_SHOWN))
    return shown if len(items) <= ITEMS_SHOWN else f"{shown}{separator}and {len(items) - ITEMS_SHOWN:,} more"


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
