"""Decodes a folder's next photos in worker threads, so that a GPU does not wait for them."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from captioner.index.paths import UnreadablePhoto, stamp_of
from captioner.index.store import Photo

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MOST_AHEAD = 8  # a phone's photo takes 36 MB


class Reader:
    """It reads as far ahead as photos have been needed in a row, so a few new ones among many cost nothing more."""

    def __init__(self, files: Sequence[str]) -> None:
        self._files, self._places = files, {file: place for place, file in enumerate(files)}
        self._workers, self._last, self._in_a_row = ThreadPoolExecutor(MOST_AHEAD), -2, 0
        self._coming: dict[str, Future[tuple[str, NDArray[np.uint8]]]] = {}

    def pixels(self, photo: Photo) -> "NDArray[np.uint8]":
        place, early = self._places[photo.file], self._coming.get(photo.file)
        self._last, self._in_a_row = place, self._in_a_row + 1 if place == self._last + 1 else 0
        following = self._files[place + 1 : place + 1 + min(self._in_a_row, MOST_AHEAD)]
        self._coming = {file: self._coming.get(file) or self._workers.submit(_read, file) for file in following}
        if early:
            with suppress(UnreadablePhoto):  # it may have been replaced since
                stamp, pixels = early.result()
                if stamp == photo.stamp:
                    return pixels
        return photo.pixels()

    def close(self) -> None:
        self._workers.shutdown(cancel_futures=True)


def _read(file: str) -> tuple[str, "NDArray[np.uint8]"]:
    stamp = stamp_of(file)
    return stamp, Photo(file, "", stamp).pixels()
