"""The nocaps benchmark: its files' names give the split, and its novel objects come from Open Images."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from synth.data.records import PhotoId
from synth.words.lexicon import Lexicon

ALL_UNNAMED = "unnamed"  # as a novel object, it stands for those that `unnamed_classes` finds
NAMED_OFTEN = 0.01  # of the captioned training photos


def split_of(file: Path) -> str | None:
    named = re.match(r"nocaps_(val|test)[_.]", file.name, re.IGNORECASE)
    return named[1].lower() if named else None


def photo_folders(split: str) -> list[str]:
    return [
        f"{top}{name}" for top in ("nocaps/", "images/", "") for name in (split, split.replace("val", "validation"))
    ]


def unnamed_classes(classes: Sequence[str], captions: Mapping[PhotoId, Sequence[str]], lexicon: Lexicon) -> list[str]:
    """Those that training captions seldom or never name."""
    matcher = lexicon.split_matcher(classes, "default")
    counts = Counter(name for texts in captions.values() for name in matcher.named(*texts))
    return [name for name in classes if counts[name] < NAMED_OFTEN * len(captions)]
