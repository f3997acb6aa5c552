"""Karpathy's dataset_coco.json, dataset_flickr8k.json and dataset_flickr30k.json."""

import posixpath
from pathlib import Path

import msgspec

from synth.core.errors import UserError
from synth.core.text_files import read_text
from synth.data.readers.folder import CocoBuilder, Folder, split_named

NAMES = ("dataset_coco.json", "dataset_flickr8k.json", "dataset_flickr30k.json")


class _Sentence(msgspec.Struct, gc=False):
    raw: str | None = None
    tokens: list[str] = []


class _Photo(msgspec.Struct, gc=False):
    filename: str
    sentences: list[_Sentence]
    filepath: str | None = None
    split: str | None = None
    cocoid: int | float | str | None = None


class _Document(msgspec.Struct):
    images: list[_Photo]


def is_one(path: Path) -> bool:
    """A COCO file may go by such a name too."""
    if path.name.lower() not in NAMES:
        return False
    with path.open("rb") as file:
        return b"sentences" in file.read(1 << 16).replace(b"\0", b"")


def find(folder: Folder) -> list[str]:
    """The three files are published together. `read` skips those whose photos are not here."""
    places = (path for pattern in ("", "*/") for name in NAMES for path in folder.root.glob(pattern + name))
    return [path.relative_to(folder.root).as_posix() for path in places if is_one(path)]


def read(files: list[str], found: CocoBuilder) -> None:
    for file in files:
        path = found.folder.root / file
        try:
            entries = msgspec.json.decode(read_text(path), type=_Document).images
        except (msgspec.DecodeError, RecursionError) as error:
            raise UserError(f"{path} is not one of Karpathy's split files: {error}. Download it again.") from None
        names = [posixpath.join(entry.filepath or "", entry.filename) for entry in entries]
        if len(files) > 1 and not any(found.folder.photo_called(name, file) for name in names):
            continue
        for name, entry in zip(names, entries, strict=True):
            if photo := found.photo_called(name, file):
                for sentence in entry.sentences:
                    found.caption(photo, sentence.raw or " ".join(sentence.tokens))
                if entry.cocoid is not None:
                    found.ids[photo] = entry.cocoid
                if split := split_named(entry.split or ""):
                    found.splits[photo] = split
