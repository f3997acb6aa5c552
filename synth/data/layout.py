"""Where annotation files and photos lie in the folders that COCO and labelling tools make."""

import os
import posixpath
import re
import unicodedata
from pathlib import Path

from synth.data import nocaps
from synth.data.folders import is_clutter

EXPORT_MANIFEST = ".psnoc-export.json"  # an export inside the data's folder is no part of the data
_OTHER_TASKS = ("person_keypoints", "image_info", "panoptic", "stuff", "densepose", "labels_", "bbox_labels_")
_TELLING_NAME = re.compile("annotation|caption|instance|coco|^labels|^result|^nocaps_", re.IGNORECASE)
_OFFICIAL_NAME = re.compile(r"(?:instances|captions)_(?:train|val)(20\d\d)\.json")
_PHOTO_FOLDERS = ("images", "data", "JPEGImages", "photos", "img", "imgs")


def coco_files(root: Path) -> list[Path]:
    """Those in `annotations/`; failing that, those in `root` and one or two folders down."""
    files = json_files(root / "annotations")
    if files:
        files += [file for file in json_files(root) if is_named_like_annotations(file)]
    else:
        folders = sorted(folder for folder in root.iterdir() if folder.is_dir() and not is_clutter(folder.name))
        below = [file for folder in folders for file in json_files(folder) + json_files(folder / "annotations")]
        files = json_files(root) + [file for file in below if is_named_like_annotations(file)]
    files = [
        file
        for file in files
        if not any((up / EXPORT_MANIFEST).exists() for up in file.parents[:2] if root in up.parents)
    ]
    return _of_one_year(root, [file for file in files if not file.name.startswith(_OTHER_TASKS)])


def is_named_like_annotations(file: Path) -> bool:
    return _TELLING_NAME.search(file.name) is not None


def subset_of(file: Path, root: Path) -> str:
    """ "val2014" for annotations/captions_val2014.json, and "valid" for valid/_annotations.coco.json."""
    if split := nocaps.split_of(file):
        return f"nocaps_{split}"
    top = file.relative_to(root).parts[0] if file.is_relative_to(root) else file.name
    if top not in ("annotations", file.name):
        return top
    stem = file.name.partition(".")[0]
    return re.sub(r"^_?(instances|captions|annotations)[_-]?", "", stem, flags=re.IGNORECASE)


def is_absolute(file_name: str) -> bool:
    return re.match(r"[/\\]|[A-Za-z]:[/\\]", file_name) is not None


def climbs_out(file_name: str) -> bool:
    return ".." in file_name and posixpath.normpath(file_name.replace("\\", "/")).partition("/")[0] == ".."


class PhotoFinder:
    """Finds photos from folder listings, which is much quicker than asking for each file."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listings: dict[str, dict[str, str]] = {}

    def folders_for(self, file: Path) -> list[str]:
        """Where the photos of an annotation file may lie, relative to the root, the likeliest first."""
        home = file.parent.parent if file.parent.name == "annotations" and file.parent != self._root else file.parent
        home = home if home.is_relative_to(self._root) else self._root
        subset = subset_of(file, self._root)
        places = [home / "images" / subset, home / subset, home / subset / "images"]
        if split := nocaps.split_of(file):
            places += [top / name for top in (home, self._root) for name in nocaps.photo_folders(split)]
        places += [*(home / name for name in _PHOTO_FOLDERS), home, self._root / "images", self._root]
        # One file for all of a dataset whose photos are in train/, val/ and so on.
        for parent in (self._root / "images", self._root):
            if parent.is_dir():
                with os.scandir(parent) as entries:
                    places += sorted(
                        Path(e.path) for e in entries if e.is_dir() and not is_clutter(e.name) and not subset
                    )
        return list(dict.fromkeys(place.relative_to(self._root).as_posix() for place in places if place.is_dir()))

    def find(self, file_name: str, folders: list[str]) -> str | None:
        """The photo's path relative to the root. Tools often record folders that only their own machine had."""
        inner, _, name = posixpath.normpath(file_name.replace("\\", "/")).rpartition("/")
        nested = [posixpath.normpath(f"{folder}/{inner}") for folder in folders] if inner else []
        for folder in folders if is_absolute(file_name) else nested + folders:
            listing = self._listing(folder)
            if found := listing.get(name) or listing.get(folded_name(name)):
                return found if folder == "." else f"{folder}/{found}"
        return None

    def _listing(self, folder: str) -> dict[str, str]:
        if folder not in self._listings:
            try:
                with os.scandir(self._root / folder) as entries:
                    names = sorted(entry.name for entry in entries)
            except (FileNotFoundError, NotADirectoryError, ValueError):
                names = []
            self._listings[folder] = {folded_name(name): name for name in names} | {name: name for name in names}
        return self._listings[folder]


def folded_name(name: str) -> str:
    """Windows and macOS find a file whatever its case, and macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name).casefold()


def json_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        return []
    with os.scandir(folder) as entries:
        names = {entry.name for entry in entries if entry.name.lower().endswith((".json", ".json.gz"))}
    unpacked_too = {f"{name}.gz" for name in names}
    return [folder / name for name in sorted(names - unpacked_too) if not is_clutter(name)]


def _of_one_year(root: Path, files: list[Path]) -> list[Path]:
    """COCO 2014 and 2017 are the same photos under two names. Take the first release whose photos are here."""
    years = {file: match[1] for file in files if (match := _OFFICIAL_NAME.match(file.name))}
    with_photos = {
        year
        for file, year in years.items()
        if any((root / top / subset_of(file, root)).is_dir() for top in ("", "images"))
    }
    chosen = min(with_photos or years.values(), default=None)
    return [file for file in files if years.get(file, chosen) == chosen]
