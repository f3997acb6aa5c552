"""Which classes are kinds of which, and so which of a photo's labels a caption should have to name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from synth.data.boxes import StoredBox
from synth.data.records import Rect

SAME_THING = 0.5  # the IoU above which two boxes show one object
MOST_NAMED = 3  # where there is a hierarchy, photos have many labels, and a sentence has room for few


class Hierarchy:
    def __init__(self, kinds: Iterable[Sequence[str]]) -> None:
        """`kinds` are pairs of a class and one that it is a kind of. A class may be a kind of several."""
        self._parents: dict[str, set[str]] = defaultdict(set)
        for name, parent in kinds:
            self._parents[name].add(parent)

    def ancestors(self, name: str) -> set[str]:
        found, waiting = set[str](), [name]
        while waiting:
            new = self._parents.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return found - {name}

    def is_general(self, name: str) -> bool:
        return any(name in parents for child, parents in self._parents.items() if child != name)

    def relatives(self, name: str, among: Iterable[str]) -> list[str]:
        """Those that share the most ancestors with it, if any do."""
        own = self.ancestors(name)
        shared = {other: len(own & self.ancestors(other)) for other in among if other != name and other not in own}
        return sorted(other for other, count in shared.items() if count and count == max(shared.values()))

    def worth_naming(self, boxes: Sequence[StoredBox], labels: frozenset[str]) -> tuple[str, ...]:
        """The labels, by confidence and then by size. "Mammal" gives way to "zebra" on the same thing."""
        own = [box for box in boxes if box.category in labels]
        exact = [
            box
            for box in own
            if not any(box.category in self.ancestors(other.category) and _same_thing(box, other) for other in boxes)
        ]
        ranked = sorted(exact or own, key=lambda box: (-box.confidence, -box.width * box.height, box.category))
        return tuple(dict.fromkeys(box.category for box in ranked))[: MOST_NAMED if self._parents else None]


def _same_thing(one: StoredBox, other: StoredBox) -> bool:
    first, second = (Rect(box.x, box.y, box.width, box.height) for box in (one, other))
    return first.overlap(second) > SAME_THING * (first.area + second.area - first.overlap(second))
