"""The one way in which psnoc writes a file that a user may edit: read it whole, then replace it if it is unchanged."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from synth.core import events
from synth.core.atomic import atomic_path, sync, write_bytes
from synth.core.errors import UserError
from synth.core.text_files import decoded, read_bytes

SECONDS_TO_SETTLE = 0.2  # an editor may save in several writes


class EditedMeanwhile(UserError):
    pass


class UserBytes:
    """The file as it was when this was made. Its `data` is None if there was none."""

    def __init__(self, path: Path) -> None:
        self.path, self.data = path, _content(path)

    def is_unchanged(self) -> bool:
        return _content(self.path) == self.data

    def wait_until_settled(self) -> None:
        with suppress(FileNotFoundError):
            if 0 <= (age := time.time() - self.path.stat().st_mtime) < SECONDS_TO_SETTLE:
                time.sleep(SECONDS_TO_SETTLE - age)

    def replace_data(self, make_data: Callable[[], bytes]) -> None:
        """It keeps its mode and owner, and a link to it stays a link."""
        target = self.path.resolve()
        if self.data is not None and not os.access(target, os.W_OK):
            raise UserError(f"{self.path} is read-only. Make it writable.")
        try:
            data = make_data()
            with atomic_path(target) as unfinished:
                unfinished.touch()
                if self.data is not None:
                    with suppress(OSError, AttributeError):  # not on every file system, nor on Windows
                        shutil.copymode(target, unfinished)
                        os.chown(unfinished, target.stat().st_uid if os.geteuid() == 0 else -1, target.stat().st_gid)
                unfinished.write_bytes(data)
                sync(unfinished)  # the slow part comes before the last look
                if not self.is_unchanged():
                    raise EditedMeanwhile(f"{self.path} was changed while psnoc was saving it. Run the command again.")
        except OSError as error:
            remedy = "Close any program that holds it, and check its folder's permissions"
            raise UserError(f"{self.path} cannot be written: {error.strerror}. {remedy}.") from None
        self.data = data


class UserFile(UserBytes):
    """A text file, which keeps its encoding."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.text, self._encoding = decoded(self.data, path) if self.data else ("", "utf_8")

    def replace(self, text: str) -> None:
        self.replace_data(lambda: self._encoded(text))
        self.text = text

    def _encoded(self, text: str) -> bytes:
        try:
            return text.encode(self._encoding)
        except UnicodeEncodeError:
            # Its bytes are kept, since another code page may have been taken for this one.
            copy = self.path.with_name(f"{self.path.name}.{time.time_ns() // 10**9}.bak")
            write_bytes(copy, self.data or b"")
            shutil.copymode(self.path, copy)
            events.note(f"{self.path} is now in UTF-8, as {self._encoding} lacks a letter. {copy.name} is the old one.")
            self._encoding = "utf_8_sig"
            return text.encode(self._encoding)


def _content(path: Path) -> bytes | None:
    return read_bytes(path) if path.exists() else None
