"""Captions that exist already, as the app exports them: into their folder, or as one file to download."""

import io
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal
from zipfile import ZIP_DEFLATED, ZipFile

from captioner.index.store import Index
from captioner.library.caption_file import CaptionFile
from captioner.library.descriptions import Description
from captioner.library.formats import as_csv
from captioner.library.sidecars import TextFiles
from captioner.library.updating import Destination, Written, write_captions
from captioner.library.xmp_files import XmpFiles
from synth.core import events
from synth.core.errors import UserError

Format = Literal["csv", "txt", "xmp"]

TABLE = "captions.csv"


class Export:
    def __init__(
        self, index: Index, folder: Path, descriptions: Sequence[Description], kinds: Mapping[str, str]
    ) -> None:
        self._index, self._folder, self._kinds = index, folder, kinds
        self._descriptions = {each.file: each for each in descriptions}

    def write(self, format: Format, overwrite: bool) -> Written:
        index, files = self._index, [*self._descriptions]
        destination: Destination
        if format == "csv":
            destination = CaptionFile(self._folder / TABLE, index, files, overwrite)
        elif format == "txt":
            destination = TextFiles(index, files, overwrite)
        else:
            destination = XmpFiles(index, overwrite, self._kinds)
        return write_captions(self._tracked, index, [destination], files)

    def download(self, format: Format) -> tuple[str, bytes]:
        """A file's name and content. Its paths count from the folder, so that it can be put or unpacked there."""
        for each in self._index.in_bulk(self._descriptions.values()):
            if self._index.digest(each.file):  # so that a later run knows the text as psnoc's, and keeps it up to date
                self._index.record_written(each.caption, each.names, self._index.photo(each.file))
        if format == "csv":
            return TABLE, as_csv(replace(each, file=self._inner(file)) for file, each in self._descriptions.items())
        with ZipFile(archive := io.BytesIO(), "w", ZIP_DEFLATED) as zipped:
            for file, content in self._texts() if format == "txt" else self._xmps():
                zipped.writestr(self._inner(file).encode(errors="replace").decode(), content)
        return f"captions-{format}.zip", archive.getvalue()

    def _tracked(self, files: Sequence[str]) -> Iterator[Description]:
        return (self._descriptions[file] for file in events.track(files, "Writing"))

    def _texts(self) -> Iterator[tuple[str, bytes]]:
        sidecars = {file: str(Path(file).with_suffix(".txt")) for file in self._descriptions}
        photos = Counter(sidecars.values())
        for file, sidecar in sidecars.items():
            if photos[sidecar] > 1:
                events.warn(f"{file} and another photo would share {Path(sidecar).name}. Rename one of them.")
            else:
                yield sidecar, f"{self._descriptions[file].caption}\n".encode()

    def _xmps(self) -> Iterator[tuple[str, bytes]]:
        sidecars = XmpFiles(self._index, False, self._kinds)
        for file, description in events.track(self._descriptions.items(), "Packing"):
            try:
                yield f"{file}.xmp", sidecars.preview(description)
            except UserError as error:
                events.warn(error.cause, error.remedy)

    def _inner(self, file: str) -> str:
        return Path(file).relative_to(self._folder).as_posix()
