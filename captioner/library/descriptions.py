"""What captioning gives for one photo."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Description:
    file: str
    caption: str = ""
    names: list[str] = field(default_factory=list)
    confidence: list[float] = field(default_factory=list)  # for each name, the likeness to its photos
    unsure: list[str] = field(default_factory=list)  # taught names that it may show, and that the caption leaves out
    problem: str | None = None  # why there is no caption
    doubtful: bool = False  # the caption may be false, so read it first
    is_new: bool = field(default=False, compare=False)  # an engine wrote it in this run

    def row(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("file", "caption", "names", "confidence", "unsure", "doubtful")}


class LastDescription(NamedTuple):
    """What psnoc last said of a photo, as the index keeps it. The user's edit is no part of it."""

    caption: str = ""
    names: Sequence[str] = ()
    confidence: Sequence[float] = ()
    unsure: Sequence[str] = ()
    doubtful: bool = False
    problem: str | None = None
    source: str = ""  # a fingerprint of the engine, the request and what was taught
    spelling: str = ""  # one of how the names are written, if it has any

    def about(self, file: str, edit: str | None, is_new: bool = False) -> Description:
        lists = [*self.names], [*self.confidence], [*self.unsure]
        return Description(file, edit or self.caption, *lists, doubtful=self.doubtful and not edit, is_new=is_new)
