"""An XMP sidecar beside each photo, for photo managers. Other programs keep their work in these files too."""

import os
import shutil
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from captioner.index.store import Entry, Index
from captioner.library.descriptions import Description
from captioner.library.embedded import embedded_packet, is_descriptive
from captioner.library.entries import Entries
from captioner.library.user_files import UserBytes
from captioner.library.xmp import NotXmp, Packet
from captioner.library.xmp_fields import Fields
from synth.core.disk import DiskError
from synth.core.errors import UserError
from synth.data.folders import SUFFIXES, UNREAD_SUFFIXES

SUFFIX = ".xmp"


class XmpFiles:
    def __init__(self, index: Index, overwrite: bool, kinds: Mapping[str, str]) -> None:
        """`kinds` has the kind of each taught name."""
        self._index, self._overwrite, self._kinds = index, overwrite, kinds
        self._entries, self._lock = Entries(index, SUFFIX), FileLock(f"{index.path}.lock")
        self._pictures_in = cache(_pictures_in)
        self._overwritten: dict[str, str] = {}  # only the text that is there now, and not what is typed during the run
        self._kept: set[str] = set()
        self._unsaved: dict[str, Description] = {}
        self._unrecorded: list[str] = []
        self.problems: dict[str, str] = {}

    def wants(self, file: str) -> bool:
        """A photo with the user's description still gets its names as keywords."""
        if not (path := self._path_of(file)).exists():
            if not os.access(path.parent, os.W_OK):
                raise UserError(f"{path.parent} is read-only, so its photos get no sidecar. Make it writable.")
            self._follow_photo(file, path)
        self._unrecorded.append(file)
        if (text := self._fields(file, UserBytes(path)).users_description()) and self._overwrite:
            self._overwritten[file] = text
        elif text:
            self._kept.add(file)
            if not self._kinds:
                self.put(Description(file))
                return False
        return True

    def holds_users_text(self, file: str) -> bool:
        return file in self._kept

    def put(self, description: Description) -> bool:
        try:
            differs = self._merged(description, UserBytes(self._path_of(description.file))) is not None
        except UserError:  # it has changed since, and saving will say how
            differs = True
        if differs:
            self._unsaved[description.file] = description
        return differs

    def save(self) -> None:
        index = self._index
        entries = {index.real_path(f): Entry("", digest) for f in self._unrecorded if (digest := index.digest(f))}
        self._entries.expect(entries)
        with self._lock:
            for file, description in self._unsaved.items():
                try:
                    self._write(description)
                except DiskError:
                    raise
                except UserError as error:
                    self.problems[file] = str(error)
        self._entries.confirm(entries)
        self._unsaved, self._unrecorded = {}, []

    def preview(self, description: Description) -> bytes:
        """The photo's sidecar as saving would leave it."""
        sidecar = UserBytes(self._path_of(description.file))
        return self._merged(description, sidecar) or self._fields(description.file, sidecar).packet.data()

    def _write(self, description: Description) -> None:
        sidecar = UserBytes(self._path_of(description.file))
        if sidecar.data == b"":  # a program may be about to fill it
            sidecar.wait_until_settled()
        if (data := self._merged(description, sidecar)) is not None:
            sidecar.replace_data(lambda: data)

    def _merged(self, description: Description, sidecar: UserBytes) -> bytes | None:
        """None if nothing would change."""
        before = (fields := self._fields(file := description.file, sidecar)).packet.data()
        if (text := fields.users_description()) and text != self._overwritten.get(file):
            self._kept.add(file)
            fields.follow_edit(text)
        elif description.caption:
            self._kept.discard(file)
            fields.put_caption(description.caption)
        fields.put_names({name: self._kinds.get(name, "names") for name in description.names})
        return data if (data := fields.packet.data()) != before else None

    def _fields(self, file: str, sidecar: UserBytes) -> Fields:
        """A new sidecar begins with what it would otherwise hide: `photo.xmp`, or the metadata in the photo."""
        embedded = cache(lambda: embedded_packet(file))
        if sidecar.data is not None:
            packet = _packet_in(sidecar)
        elif shared := _existing(Path(file).with_suffix(SUFFIX)):
            (packet := _packet_in(UserBytes(shared))).keep_only(is_descriptive)
        else:
            packet = embedded()
        return Fields(packet, embedded, lambda text: self._index.wrote(text, (), [self._index.digest(file)], file))

    def _path_of(self, file: str) -> Path:
        """`photo.jpg.xmp`, unless the photo has a `photo.xmp` to itself. One that a RAW file shares is that file's."""
        path, photo = Path(file + SUFFIX), Path(file)
        if own := _existing(path):
            return own
        short = _existing(photo.with_suffix(SUFFIX))
        return short if short and self._pictures_in(photo.parent)[photo.stem] <= photo.exists() else path

    def _follow_photo(self, file: str, path: Path) -> None:
        """A sidecar that its photo left behind rejoins it. No other is moved, since it may hold a program's edits."""
        digest = self._index.digest(file)
        for old in self._index.entry_paths(SUFFIX, digest) if digest else ():
            with suppress(OSError):  # as in a read-only folder: it stays where it is
                if not os.path.lexists(old) and (left := self._path_of(old)).exists():
                    with self._lock:
                        if not path.exists():
                            shutil.move(left, path)
                    return


def _packet_in(file: UserBytes) -> Packet:
    try:
        return Packet(file.data)
    except NotXmp as error:
        raise UserError(f"{file.path} is not XMP: {error}. It is untouched: mend it, or move it away.") from None


def _existing(sidecar: Path) -> Path | None:
    return next((path for path in (sidecar, sidecar.with_suffix(SUFFIX.upper())) if path.exists()), None)


def _pictures_in(folder: Path) -> Counter[str]:
    """How many have each name, less its suffix."""
    suffixes = {*SUFFIXES, *UNREAD_SUFFIXES}
    return Counter(path.stem for path in folder.iterdir() if path.suffix.lower() in suffixes)
