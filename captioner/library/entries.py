"""Remembers which photo each text in a destination is about, so that it can follow a photo that moves."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePath

from captioner.index.store import Entry, Index


class Entries:
    """Those of one destination, by the real path of the photo that each text stands beside."""

    def __init__(self, index: Index, destination: str) -> None:
        self._index, self._destination = index, destination
        self._recorded: dict[str, list[Entry]] = {}

    def about(self, path: str, last_parts: str, text: str, now: str | None) -> str | None:
        """The digest of the photo that the text was written for. `now` is that of the photo at `path`, if any.

        Where the destination has itself moved, only the `last_parts` of the path are as they were.
        """
        recorded = self._at(path) or self._index.entries(self._destination, "/" + last_parts)
        if same := [each.photo for each in recorded if each.text == text]:
            return now if now in same else same[0]
        if self._at(path) or (now is None and len({each.photo for each in recorded}) == 1):
            return recorded[0].photo  # it was edited since; the oldest entry is the last one known to be saved
        return now

    def expect(self, entries: Mapping[str, Entry]) -> None:
        """Before a save. The old entries stay, since it may fail."""
        for path, entry in entries.items():
            if entry not in self._at(path):
                self._index.add_entry(self._destination, path, entry)
                self._at(path).append(entry)
        self._index.save()

    def confirm(self, entries: Mapping[str, Entry], vacated: Iterable[str] = ()) -> None:
        """After a save."""
        for path in (*entries, *vacated):
            wanted = [entries[path]] if path in entries else []
            for old in (each for each in self._at(path) if each not in wanted):
                self._index.remove_entry(self._destination, path, old)
            self._recorded[path] = wanted
        self._index.save()

    def _at(self, path: str) -> list[Entry]:
        if path not in self._recorded:
            self._recorded[path] = self._index.entries(self._destination, path, whole=True)
        return self._recorded[path]


def moves(about: Mapping[str, str | None], photos: Mapping[str, str], taken: Collection[str]) -> dict[str, str]:
    """From the path of each text whose photo has moved, to the photo's new path.

    `about` and `photos` give digests by path: of the texts, and of the photos now. `taken` paths hold text.
    """
    present = {*photos.values()}
    leaving = {path: digest for path, digest in about.items() if digest in present and digest != photos.get(path)}
    free, anywhere = defaultdict[object, deque[str]](deque), dict[object, str]()
    for path, digest in photos.items() if leaving else ():
        anywhere[digest] = path
        if path not in taken or path in leaving:
            free[digest, PurePath(path).name].append(path)
            free[digest].append(path)
    found, used = dict[str, str](), set[str]()
    for path, left in leaving.items():
        for targets in (free[left, PurePath(path).name], free[left]):  # among copies, one of the same name comes first
            while targets and path not in found:
                if (target := targets.popleft()) not in used:
                    found[path] = target
                    used.add(target)
        if path not in found and path not in photos:
            found[path] = anywhere[left]
    return found
