"""The split that comes with YOLO or Pascal VOC data."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from synth.core.errors import UserError
from synth.core.text_files import read_text
from synth.data.layout import folded_name
from synth.data.problems import counted, listed
from synth.data.readers.folder import CocoBuilder, Folder, split_named, without_suffix

_VOC_LIST = re.compile(r"(|.*/)ImageSets/(?:Main/)?([^/]+)\.txt", re.IGNORECASE)


def read_yaml(path: Path) -> Any:
    try:
        return yaml.load(read_text(path), yaml.BaseLoader)  # all stays text, also a class called "no"
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to describe a dataset. Export it again.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}. Correct it.") from None


def yolo_files(folder: Folder) -> list[str]:
    """The settings that give a split, and the lists that they name."""
    files = []
    for file, entries in _yolo_settings(folder).items():
        files += [file, *(place for _, _, place in entries if place and place.lower().endswith(".txt"))]
    return files


def read_yolo(found: CocoBuilder) -> None:
    folder = found.folder
    for file, entries in _yolo_settings(folder).items():
        photos: dict[str, set[str]] = {"train": set(), "val": set(), "test": set()}
        for split, written, place in entries:
            if place is None:
                message = f"{folder.root / file} has its {split} photos in {written:.200}, which is not there."
                found.problems.warning("missing-split", f"{message} Correct it, if there are any.", [written])
            elif place.lower().endswith(".txt"):
                bases = [posixpath.dirname(place), posixpath.dirname(file)]
                lines = {line: _photo_in_list(folder, line, bases, place) for line in _lines(folder.root / place)}
                photos[split] |= _listed_photos(lines, place, found)
            else:
                photos[split] |= {each for each in folder.photos if place == "." or f"{each}/".startswith(f"{place}/")}
        _take(photos, file, found)


def voc_files(folder: Folder) -> list[str]:
    return [file for file in folder.files if (named := _VOC_LIST.fullmatch(file)) and split_named(named[2])]


def read_voc(photo_of_xml: Mapping[str, str], found: CocoBuilder) -> None:
    """An id is the name of a photo's XML file, or else of the photo."""
    folder, by_home = found.folder, dict[str, dict[str, set[str]]]()
    for file in voc_files(folder):
        home, name = _VOC_LIST.findall(file)[0]
        known = {
            folded_name(key): photo
            for xml, photo in photo_of_xml.items()
            if xml.startswith(home)
            for key in map(without_suffix, (posixpath.basename(xml), xml[len(home) :].partition("/")[2]))
        }
        lines = {}
        for line in _lines(folder.root / file):
            keys = line.replace("\\", "/"), re.sub(r"\s+-?[01]$", "", line)  # a list for one class adds a flag
            choices = (known.get(folded_name(key)) or folder.photo_called(key, f"{home}JPEGImages/") for key in keys)
            lines[line] = next(filter(None, choices), None)
        photos = by_home.setdefault(home, {"train": set(), "val": set(), "test": set()})
        photos[split_named(name) or "train"] |= _listed_photos(lines, file, found)
    for home, photos in by_home.items():
        _take(photos, f"{home}ImageSets", found)


def _yolo_settings(folder: Folder) -> dict[str, list[tuple[str, str, str | None]]]:
    """Of each folder's first data.yaml, or Darknet's obj.data: a split, what is written for it, and where that is."""
    files = (file for file in folder.files if file.lower().endswith((".yaml", ".yml", ".data")) and file.count("/") < 3)
    found: dict[str, list[tuple[str, str, str | None]]] = {}
    for file in sorted(files, key=lambda file: not posixpath.basename(file).startswith("data.")):
        home, settings = posixpath.dirname(file), None
        with suppress(UserError):  # it may be another program's; if it names the classes, their reader objects
            path = folder.root / file
            darknet = file.endswith(".data") and re.findall(r"(?m)^\s*(\w+)\s*=\s*(.*\S)", read_text(path))
            settings = read_yaml(path) if darknet is False else dict(darknet)
        if not isinstance(settings, dict) or home in map(posixpath.dirname, found):
            continue
        top = settings.get("path") if isinstance(settings.get("path"), str) else ""
        entries = [
            (split, each, _place(folder, [posixpath.join(top or "", each), each], [home]))
            for key, value in settings.items()
            if (split := split_named(key))
            for each in (value if isinstance(value, list) else [value])
            if isinstance(each, str) and each.strip().lower() not in ("", "null", "~", "none")
        ]
        if entries and ("names" in settings or any(split == "train" and place for split, _, place in entries)):
            found[file] = entries
    return found


def _place(folder: Folder, paths: list[str], bases: list[str]) -> str | None:
    """Paths often begin on another machine, or with Roboflow's "../", so their first folders may be dropped."""
    for path in paths:
        parts = posixpath.normpath(path.strip().replace("\\", "/")).split("/")
        tails = ["/".join(parts[start:]) for start in range(len(parts))]
        for tail in tails:
            for base in (*bases, ""):
                if place := folder.spelling_of(posixpath.normpath(posixpath.join(base, tail))):
                    return place
    return None


def _photo_in_list(folder: Folder, line: str, bases: list[str], file: str) -> str | None:
    return folder.photo_called(f"./{_place(folder, [line], bases) or line}", "") or folder.photo_called(line, file)


def _lines(path: Path) -> Iterator[str]:
    return filter(None, (line.strip().strip('"') for line in read_text(path).splitlines()))


def _listed_photos(photo_of_line: Mapping[str, str | None], file: str, found: CocoBuilder) -> set[str]:
    if unknown := [line for line, photo in photo_of_line.items() if photo is None]:
        message = f"{found.folder.root / file} lists {counted(len(unknown), 'photo')} that no file is named for"
        found.problems.warning("unknown-id", f"{message}: {listed(unknown)}.", unknown)
    return {photo for photo in photo_of_line.values() if photo}


def _take(photos: dict[str, set[str]], source: str, found: CocoBuilder) -> None:
    """A part that only repeats an earlier one, as in `val: images/train`, is no part. Otherwise held-out wins."""
    train, val, test = photos.values()
    val = set() if val == train else val
    test = set() if test in (train, val) else test
    if both := sorted((train & val) | (train & test) | (val & test)):
        message = f"{found.folder.root / source} puts {listed(both)} in two splits. They are not trained on."
        found.problems.warning("two-splits", message, both)
    for split, own in (("train", train), ("val", val), ("test", test)):
        found.splits |= dict.fromkeys(own, split)
