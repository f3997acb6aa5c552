"""Painting lost pictures again, and changing nothing else."""

import os
from collections.abc import Sequence
from pathlib import Path

from synth.core import events
from synth.generation.painter import Unreadable
from synth.generation.records import Plan
from synth.generation.workers import Workers

_END_OF_JPEG = b"\xff\xd9"


def is_whole(picture: Path) -> bool:
    try:
        with picture.open("rb") as file:
            file.seek(-len(_END_OF_JPEG), os.SEEK_END)
            return file.read() == _END_OF_JPEG
    except OSError:
        return False


def paint_again(plans: Sequence[Plan], workers: Workers) -> None:
    with events.progress("Painting", len(plans)) as advance:
        for painted in workers.paint(plans):
            for _, result in painted:
                if isinstance(result, Unreadable):
                    events.warn(result.message)
            advance(len(painted))
