"""A data folder's files, listed once, and the annotations that a reader gathers from them."""

import os
import posixpath
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

import msgspec

from synth.data.coco import Annotation, CocoFile, Image, photo_id
from synth.data.folders import SUFFIXES, UNREAD_SUFFIXES, Walk
from synth.data.layout import EXPORT_MANIFEST, folded_name
from synth.data.problems import Problems, counted, listed

_SPLITS = {"train": "train", "training": "train", "restval": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("val", "valid", "validation", "dev"), "val")


def split_named(*words: str) -> str | None:
    """The split of the last word that names one, such as "valid" or "val2017"."""
    named = (_SPLITS.get(word.strip().lower().rstrip("0123456789")) for word in reversed(words))
    return next(filter(None, named), None)


class Folder:
    """A data folder. Its methods take and give paths relative to it, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def files(self) -> list[str]:
        walk, top = Walk(skip_with=EXPORT_MANIFEST), str(self.root.absolute())
        return [
            (folder[len(top) :] + file.name).replace(os.sep, "/").lstrip("/")
            for folder, _, files in chain(walk.below(top), walk.linked())
            for file in files
        ]

    @property
    def unread(self) -> list[str]:
        """Pictures in a format that is not read."""
        return [name for name in self.files if posixpath.splitext(name)[1].lower() in UNREAD_SUFFIXES]

    @cached_property
    def photos(self) -> list[str]:
        return [name for name in self.files if name.lower().endswith(SUFFIXES)]

    def named(self, *names: str) -> list[str]:
        return [file for file in self.files if posixpath.basename(file).lower() in names]

    def photo_called(self, name: str, beside: str) -> str | None:
        """By its path from the file `beside` or from the top, with or without its suffix.

        Failing that by its name alone, if one photo has it and the path does not point to another folder of photos.
        """
        name, home = name.strip().replace("\\", "/"), posixpath.dirname(beside)
        paths = [folded_name(posixpath.normpath(path)) for path in (posixpath.join(home, name), name)]
        among_photos = bool(home) and folded_name(home) in self._photo_folders
        paths = paths[:1] if among_photos and "/" not in name else paths
        for path in paths:
            if found := self._by_path.get(path) or _only(self._by_stem.get(path)):
                return found
        if "/" in name and any(posixpath.dirname(path) in self._photo_folders for path in paths):
            return None
        same = self._by_name.get(folded_name(posixpath.basename(name)), [])
        if among_photos:
            same = [path for path in same if path.startswith(f"{home}/")]
        return _only(same)

    def photo_with_stem(self, stem: str) -> str | None:
        """The one photo, in whatever folder, that has this name."""
        return _only(self._by_name.get(stem.casefold()))

    def photos_of(self, stem: str) -> list[str]:
        """Those whose path is `stem` and a suffix."""
        return self._by_stem.get(folded_name(stem), [])

    def spelling_of(self, path: str) -> str | None:
        """A file's or folder's path as it is on the disk."""
        return self._places.get(folded_name(path))

    @cached_property
    def _places(self) -> dict[str, str]:
        folders = {
            parent.as_posix() for each in {*map(posixpath.dirname, self.files)} for parent in Path(each, "_").parents
        }
        return {folded_name(path): path for path in (*folders, *self.files)}

    @cached_property
    def _photo_folders(self) -> set[str]:
        return {folded_name(posixpath.dirname(path)) for path in self.photos}

    @cached_property
    def _by_path(self) -> dict[str, str]:
        return {folded_name(path): path for path in self.photos}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names = ((folded_name(posixpath.basename(path)), path) for path in self.photos)
        return _grouped((key, path) for name, path in names for key in (name, without_suffix(name)))

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        return _grouped((folded_name(without_suffix(path)), path) for path in self.photos)


@dataclass
class CocoBuilder:
    """Collects the captions and boxes that a reader finds, and gives them as a COCO file."""

    folder: Folder
    problems: Problems
    splits: dict[str, str] = field(default_factory=dict)
    ids: dict[str, object] = field(default_factory=dict)  # where the format has its own
    sizes: dict[str, tuple[int, int]] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    broader: list[tuple[str, str]] = field(default_factory=list)
    _captions: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _boxes: defaultdict[str, list[Annotation]] = field(default_factory=lambda: defaultdict(list))
    _missing: dict[str, None] = field(default_factory=dict)
    _blank: list[str] = field(default_factory=list)

    def photo_called(self, name: str, beside: str) -> str | None:
        if (found := self.folder.photo_called(name, beside)) is None:
            self._missing[name] = None
        return found

    def owner_of(self, file: str, *stems: str) -> str | None:
        """The photo that a sidecar file describes: the one at the first of `stems` that has any."""
        photos = next(filter(None, map(self.folder.photos_of, stems)), [])
        if len(photos) > 1:
            message = f"{' and '.join(photos)} would share {file}, so they are left out. Rename one, with its own file."
            self.problems.warning("shared-file", f"{self.folder.root}: {message}", photos)
        elif not photos:
            self._missing[without_suffix(file)] = None
        return photos[0] if len(photos) == 1 else None

    def caption(self, photo: str, text: str) -> None:
        if words := text.replace("\0", " ").split():
            self._captions[photo].append(unicodedata.normalize("NFC", " ".join(words)))
        else:
            self._blank.append(photo)

    def box(self, photo: str, name: str, bbox: list[float], polygon: list[float] | None = None) -> Annotation:
        if name not in self.classes:
            self.classes.append(name)
        mask = msgspec.Raw(msgspec.json.encode([polygon] if polygon else None))
        self._boxes[photo].append(Annotation(category_id=self.classes.index(name), bbox=bbox, segmentation=mask))
        return self._boxes[photo][-1]

    def as_coco(self, source: str) -> CocoFile:
        """A photo's id is its name without the suffix. `read_dataset` settles it where two have the same."""
        path, photos = self.folder.root / source, sorted({*self._captions, *self._boxes})
        if self._missing:
            message = f"left out {counted(len(self._missing), 'photo')} that no file, or more than one, is named for"
            self.problems.warning("missing-photo", f"{path}: {message}: {listed(self._missing)}.", self._missing)
        if blank := self._blank:
            message = f"{path}: left out {counted(len(blank), 'blank caption')} of {listed(blank)}."
            self.problems.warning("blank-caption", message, blank)
        short = {
            photo: photo_id(self.ids.get(photo, posixpath.basename(without_suffix(photo)).strip() or photo))
            for photo in photos
        }
        times = Counter(short.values())
        count = sum(map(len, self._captions.values())) + sum(map(len, self._boxes.values()))
        file = CocoFile(
            path, {"images": len(photos), "annotations": count, "categories": len(self.classes)}, located=True
        )
        file.categories, file.broader, file.splits = dict(enumerate(self.classes)), self.broader, self.splits
        for photo in photos:
            key = short[photo] if times[short[photo]] == 1 else photo
            file.images[key] = Image(short[photo], photo, *self.sizes.get(photo, ()))
            if photo in self._captions:
                file.captions[key] = self._captions[photo]
            for box in self._boxes.get(photo, ()):
                box.image_id = key
                file.objects.append(box)
        return file


def without_suffix(path: str) -> str:
    return posixpath.splitext(path)[0]


def _only(paths: list[str] | None) -> str | None:
    return paths[0] if paths and len(paths) == 1 else None


def _grouped(entries: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for key, path in entries:
        groups.setdefault(key, []).append(path)
    return groups
