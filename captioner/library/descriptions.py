"""What captioning gives for one photo."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Description:
    file: str
    caption: str = ""
    names: list[str] = field(default_factory=list)
    confidence: list[float] = field(default_factory=list)  # for each name, the likeness to its photos
    unsure: list[str] = field(default_factory=list)  # taught names that it may show, and that the caption leaves out
    problem: str | None = None  # why there is no caption
    outdated: bool = False  # the model or the names have changed since
    doubtful: bool = False  # the caption may be false, so read it first
    is_new: bool = field(default=False, compare=False)  # an engine wrote it in this run

    def row(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("file", "caption", "names", "confidence", "unsure")}
