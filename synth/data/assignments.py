"""The id and split that each photo was given, so that it keeps both when the data grows."""

import posixpath
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from synth.data.records import PhotoId


class Assignment(NamedTuple):
    path: str  # within the data's folder
    size: int | None  # of the file, in bytes
    id: PhotoId
    split: str | None = None  # "train", "val" or "test"; None for a photo that was not used
    seed: int | None = None  # None under --splits


# A photo that has moved is known by its name and size, or by its name, or by the id that its annotations give.
_WAYS_TO_KNOW_A_PHOTO: tuple[Callable[[Assignment], Hashable], ...] = (
    lambda photo: photo.path,
    lambda photo: (posixpath.basename(photo.path), photo.size),
    lambda photo: posixpath.basename(photo.path),
    lambda photo: photo.id,
)


def matched(photos: Iterable[Assignment], earlier: Iterable[Assignment]) -> dict[str, Assignment]:
    """By path, the earlier assignment of each photo that has one."""
    found, new, old = dict[str, Assignment](), list(photos), list(earlier)
    for key in _WAYS_TO_KNOW_A_PHOTO:
        if new and old:
            known = _unique(old, key)
            found |= {photo.path: known[value] for value, photo in _unique(new, key).items() if value in known}
            taken = {each.path for each in found.values()}
            new, old = [each for each in new if each.path not in found], [one for one in old if one.path not in taken]
    return found


def _unique(photos: list[Assignment], key: Callable[[Assignment], Hashable]) -> dict[Hashable, Assignment]:
    times = Counter(map(key, photos))
    return {value: photo for photo in photos if times[value := key(photo)] == 1}
