"""A .txt beside each photo."""

import os
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from captioner.index.store import Index
from captioner.library.descriptions import Description
from captioner.library.user_files import UserFile
from synth.core.disk import DiskError
from synth.core.errors import UserError
from synth.data.folders import SUFFIXES


class TextFiles:
    def __init__(self, index: Index, overwrite: bool) -> None:
        self._index, self._overwrite, self._stems_in = index, overwrite, cache(_stems_in)
        self._first: dict[str, str] = {}
        self._kept: set[str] = set()
        self._unsaved: list[Description] = []
        self.problems: dict[str, str] = {}

    def holds_users_text(self, file: str) -> bool:
        """Raises a `UserError` if the photo can have no .txt of its own."""
        if file not in self._first:
            path = Path(file).with_suffix(".txt")
            if self._stems_in(path.parent)[path.stem] > 1:
                raise UserError(f"{file} and another photo would share {path.name}. Rename one of them.")
            if not (writable := os.access(path.parent, os.W_OK)) and not path.exists():
                raise UserError(f"{path.parent} is read-only, so its photos get no .txt. Make it writable.")
            if writable and not path.exists():
                self._follow(file, path)
            self._first[file] = text = UserFile(path).text.strip()
            if not self._may_replace(file, text):
                self._kept.add(file)
        return file in self._kept

    def first_text(self, file: str) -> str:
        return self._first[file]

    def put(self, description: Description) -> None:
        self._index.record_written(description.caption, self._index.photo(description.file))
        if description.caption != self._first[description.file]:
            self._unsaved.append(description)

    def save(self) -> None:
        self._index.save()
        if self._unsaved:
            with FileLock(f"{self._index.path}.lock"):
                for description in self._unsaved:
                    try:
                        self._write(description)
                    except DiskError:
                        raise
                    except UserError as error:
                        self.problems[description.file] = str(error)
            self._unsaved = []

    def _write(self, description: Description) -> None:
        sidecar = UserFile(Path(description.file).with_suffix(".txt"))
        if sidecar.text.strip() != self._first[description.file]:
            sidecar.wait_until_settled()
        if self._may_replace(description.file, sidecar.text.strip()):
            sidecar.replace(description.caption + ("\r\n" if sidecar.text.endswith("\r\n") else "\n"))
        else:
            self._kept.add(description.file)

    def _may_replace(self, file: str, text: str) -> bool:
        if not text or (self._overwrite and text == self._first[file]):  # but not what is typed during the run
            return True
        return self._index.wrote(text, self._index.photo(file).digest, file)

    def _follow(self, file: str, path: Path) -> None:
        """A photo that was moved without its .txt gets it back. The old one goes only if it is psnoc's."""
        for place in self._index.vanished_places(self._index.photo(file)):
            if (old := Path(place).with_suffix(".txt")).is_file() and not self._stems_in(old.parent)[old.stem]:
                text = UserFile(old).text
                UserFile(path).replace(text)
                if self._index.wrote(text.strip(), self._index.photo(file).digest, place):
                    with suppress(OSError):
                        old.unlink()
                return


def _stems_in(folder: Path) -> Counter[str]:
    """How many photos have each name, less its suffix."""
    with suppress(OSError):
        return Counter(name.rpartition(".")[0] for name in os.listdir(folder) if name.lower().endswith(SUFFIXES))  # noqa: PTH208
    return Counter()
