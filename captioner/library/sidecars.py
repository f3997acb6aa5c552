"""A text file beside each photo, as trainers of image models read them."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from captioner.index.store import Entry, Index
from captioner.library.descriptions import Description
from captioner.library.entries import Entries, moves
from captioner.library.user_files import UserFile
from synth.core.disk import DiskError
from synth.core.errors import UserError
from synth.data.folders import SUFFIXES, UNREAD_SUFFIXES

SUFFIX = ".txt"


class TextFiles:
    def __init__(
        self, index: Index, files: Sequence[str], overwrite: bool, prefix: str = "", suffix: str = SUFFIX
    ) -> None:
        self._prefix, self._suffix = prefix.split(), _checked_suffix(suffix)
        self._index, self._overwrite, self._stems_in = index, overwrite, cache(_stems_in)
        self._entries, self._lock = Entries(index, self._suffix), FileLock(f"{index.path}.lock")
        self._first: dict[str, str] = {}
        self._kept: set[str] = set()
        self._unsaved: dict[str, str] = {}
        self._unrecorded: dict[str, str] = {}  # what each file holds, or will once it is saved
        self.problems: dict[str, str] = {}
        if index.entries(self._suffix, ""):
            with self._lock:
                self._follow_photos(index.digests({index.real_path(file): file for file in files}))

    def wants(self, file: str) -> bool:
        path = self._sidecar(file)
        if self._stems_in(path.parent)[Path(file).stem] > 1:
            raise UserError(f"{file} and another photo would share {path.name}. Rename one of them.")
        if not os.access(path.parent, os.W_OK) and not path.exists():
            raise UserError(f"{path.parent} is read-only, so its photos get no {self._suffix}. Make it writable.")
        self._first[file] = text = UserFile(path).text.strip()
        if not self._may_replace(file, text):
            self._kept.add(file)
            self._unrecorded[file] = text
        return file not in self._kept

    def holds_users_text(self, file: str) -> bool:
        return file in self._kept

    def put(self, description: Description) -> bool:
        file = description.file
        self._unrecorded[file] = text = " ".join([*self._prefix, description.caption])
        self._index.record_written(text, (), self._index.photo(file))
        if differs := text != self._first[file]:
            self._unsaved[file] = text
        return differs

    def save(self) -> None:
        index, texts = self._index, self._unrecorded
        entries = {
            index.real_path(file): Entry(texts[file], digest) for file in texts if (digest := index.digest(file))
        }
        self._entries.expect(entries)
        with self._lock:
            for file, caption in self._unsaved.items():
                try:
                    self._write(file, caption)
                except DiskError:
                    raise
                except UserError as error:
                    self.problems[file] = str(error)
                    del entries[index.real_path(file)]
        self._entries.confirm(entries)
        self._unsaved, self._unrecorded = {}, {}

    def _write(self, file: str, caption: str) -> None:
        sidecar = UserFile(self._sidecar(file))
        if sidecar.text.strip() != self._first[file]:
            sidecar.wait_until_settled()
        if self._may_replace(file, sidecar.text.strip()):
            sidecar.replace(caption + ("\r\n" if sidecar.text.endswith("\r\n") else "\n"))
        else:
            self._kept.add(file)

    def _may_replace(self, file: str, text: str) -> bool:
        """Text that is typed during the run is never overwritten."""
        return not text or (self._overwrite and text == self._first[file]) or self._is_psnocs(file, text)

    def _is_psnocs(self, file: str, text: str) -> bool:
        now = self._index.digest(file)
        about = self._entries.about(self._index.real_path(file), Path(file).name, text, now)
        return self._index.wrote(text, (), (about, now), file)

    def _follow_photos(self, photos: dict[str, str]) -> None:
        """Moves each file whose photo has moved without it. One of psnoc's own is no reason to stay away."""
        earlier = {path for digest in {*photos.values()} for path in self._index.entry_paths(self._suffix, digest)}
        texts = {}
        for path in (*photos, *(path for path in sorted(earlier - photos.keys()) if not self._has_a_photo(path))):
            with suppress(UserError, OSError):  # it will be named when its turn comes
                if text := UserFile(self._sidecar(path)).text.strip():
                    texts[path] = text
        about = {path: self._photo_of(path, text, photos.get(path)) for path, text in texts.items()}
        targets = moves(about, photos, texts)
        self._entries.expect({new: Entry(texts[old], photos[new]) for old, new in targets.items()})
        sources = {old: self._sidecar(old) for old in targets}

        def move(old: str) -> None:
            source, target = sources.pop(old), self._sidecar(new := targets[old])
            if new in targets and sources.get(new) == target:  # that text has yet to leave, so it steps aside
                sources[new] = target.rename(target.with_name(f"{target.stem}.moving-{os.getpid()}{self._suffix}"))
            if not target.exists() or self._is_psnocs(new, UserFile(target).text.strip()):
                shutil.move(source, target)

        for old in targets:
            with suppress(UserError, OSError):  # as in a read-only folder: the text stays where it is
                move(old)

    def _photo_of(self, path: str, text: str, now: str | None) -> str | None:
        """A text that was renamed together with its photo is where it belongs."""
        about = self._entries.about(path, Path(path).name, text, now)
        if now and about != now:
            earlier = self._index.entry_paths(self._suffix, now)
            if any(Entry(text, now) in self._index.entries(self._suffix, each, whole=True) for each in earlier):
                return now
        return about

    def _sidecar(self, file: str) -> Path:
        return Path(file).with_suffix(self._suffix)

    def _has_a_photo(self, path: str) -> bool:
        return self._stems_in(Path(path).parent)[Path(path).stem] > 0


def _checked_suffix(typed: str) -> str:
    suffix = "." + typed.removeprefix(".")
    if not re.fullmatch(r"(\.[\w-]+)+", suffix):
        raise UserError(f"'{typed}' cannot end a file's name. Give a suffix such as .caption.")
    if suffix[suffix.rfind(".") :].lower() in (*SUFFIXES, *UNREAD_SUFFIXES, ".xmp"):
        raise UserError(
            f"Plain text in a {suffix} file would pass for a picture or its metadata. Use .caption or .txt."
        )
    return suffix


def _stems_in(folder: Path) -> Counter[str]:
    """How many photos have each name, less its suffix."""
    with suppress(OSError):
        return Counter(path.stem for path in folder.iterdir() if path.suffix.lower() in SUFFIXES)
    return Counter()
