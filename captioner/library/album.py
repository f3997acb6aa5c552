"""A folder's photos with what the index says of them, held in memory for a page that asks again and again.

It loads no model. Each step is repeated only when its input has changed, or for the folder itself, may have.
"""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from captioner.index.paths import UnreadablePhoto, stamp_of
from captioner.index.store import Index, Photo
from captioner.library.describing import Describer
from captioner.library.descriptions import Description, LastDescription
from synth.core.errors import UserError
from synth.data.folders import photos_in

MOST_PHOTOS = 50_000
MOST_TIME_SCANNING = 0.01  # as a share of all time
SECONDS_TO_HASH = 0.1  # in one scan; captioning hashes the rest


class AlbumPhoto(NamedTuple):
    file: str
    digest: str | None  # None until it is hashed
    last: LastDescription
    edit: str | None
    outdated: bool  # the model or the names have changed since

    @property
    def caption(self) -> str:
        return self.edit or self.last.caption

    @property
    def is_due(self) -> bool:
        """Whether it has yet to be captioned."""
        return not (self.last.caption or self.last.problem)

    @property
    def is_doubtful(self) -> bool:
        return self.last.doubtful and not self.edit

    def description(self) -> Description:
        return self.last.about(self.file, self.edit)


class Album:
    def __init__(self, folder: Path, newest_first: bool = False) -> None:
        self.folder, self._newest_first = folder, newest_first
        self._stamps: dict[str, str] = {}  # by file, in order
        self._digests: dict[str, str] = {}  # by file
        self._parsed: dict[str, LastDescription] = {}  # by their JSON
        self._respelt: dict[tuple[str, ...], LastDescription] = {}
        self._photos: list[AlbumPhoto] = []
        self._next_scan, self._seen = 0.0, object()

    def rescan(self) -> None:
        """The next `photos` lists the folder and asks the describer again, however recently it did."""
        self._next_scan, self._seen = 0, object()

    def photos(self, index: Index, describer: Callable[[Index], Describer], stamp: object = None) -> list[AlbumPhoto]:
        """`stamp` is of the describer's inputs whose change must show without a `rescan`."""
        if time.monotonic() >= self._next_scan:
            self._scan(index)
        if (seen := (index.stamp(), stamp)) != self._seen:
            self._photos, self._seen = self._read(index, describer(index)), seen
        return self._photos

    def _scan(self, index: Index) -> None:
        start, stamps = time.monotonic(), {}
        for file in islice(photos_in([self.folder]), MOST_PHOTOS + 1) if self.folder.is_dir() else ():
            with suppress(UnreadablePhoto):  # it has gone just now
                stamps[file] = stamp_of(file)
        if len(stamps) > MOST_PHOTOS:
            raise UserError(f"{self.folder} has over {MOST_PHOTOS:,} photos. Choose a folder inside it.")
        if self._newest_first:
            stamps = dict(sorted(stamps.items(), key=lambda each: -int(each[1].rpartition("-")[2])))
        self._next_scan = start + (time.monotonic() - start) / MOST_TIME_SCANNING
        if stamps != self._stamps:
            self._digests = {
                file: each for file, each in self._digests.items() if stamps.get(file) == self._stamps[file]
            }
            self._stamps, self._seen = stamps, object()
        unknown, deadline = self._identify(index), time.monotonic() + SECONDS_TO_HASH
        for file in unknown:
            index.digest(file)
            if time.monotonic() > deadline:
                break
        index.save()

    def _identify(self, index: Index) -> list[str]:
        """Returns the files that nobody has hashed."""
        unknown = {file: stamp for file, stamp in self._stamps.items() if file not in self._digests}
        self._digests |= index.digests_if_known(unknown)
        return [file for file in unknown if file not in self._digests]

    def _read(self, index: Index, describer: Describer) -> list[AlbumPhoto]:
        self._identify(index)
        values, edits = index.get_all(self._digests.values(), "last description", ""), index.edits()
        self._parsed = {each: self._parsed.get(each) or LastDescription(*json.loads(each)) for each in values.values()}
        photos, source, nothing = [], None, LastDescription()
        with suppress(UserError):  # a server that is down cannot name its model, and captioning will say so
            source = describer.source()
        respelt_before, self._respelt = self._respelt, {}
        for file, stamp in index.in_bulk(self._stamps.items()):
            digest = self._digests.get(file, "")
            last = self._parsed[values[digest]] if digest in values else nothing
            if source and (last.names or last.unsure) and last.spelling != describer.spelling:
                key = digest, values[digest], source, describer.spelling
                last = respelt_before.get(key) or describer.respelt(Photo(file, digest, stamp), last)
                self._respelt[key] = last
            outdated = bool(source and last.caption) and last.source != source
            photos.append(AlbumPhoto(file, digest or None, last, edits.get(digest), outdated))
        return photos
