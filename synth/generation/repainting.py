"""Painting lost pictures again, and changing nothing else."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from synth.core import events
from synth.generation.filling import Filling, Judging
from synth.generation.painter import Unreadable
from synth.generation.records import Plan

_END_OF_JPEG = b"\xff\xd9"


def is_whole(picture: Path) -> bool:
    try:
        with picture.open("rb") as file:
            file.seek(-len(_END_OF_JPEG), os.SEEK_END)
            return file.read() == _END_OF_JPEG
    except OSError:
        return False


@dataclass
class Repainting(Filling):
    lost: set[str] = field(default_factory=set)  # ids, which leave it as they are painted

    def fill(self, plans: Iterator[Plan], readied: Callable[[Plan], Plan], judged: Judging) -> None:
        last = max(rank for rank, pair_id, _ in self.store.stored(self.set_name, self.novel) if pair_id in self.lost)
        wanted = [plan for plan in takewhile(lambda plan: plan.rank <= last, plans) if plan.id in self.lost]
        with events.progress(f"Painting {self.novel}", len(wanted)) as advance:
            for painted in self.workers.paint(map(readied, wanted)):
                for plan, result in painted:
                    if isinstance(result, Unreadable):
                        events.warn(result.message)
                    else:
                        self.lost.remove(plan.id)
                    advance(1)
