"""All of a folder's annotation files, joined into photos with their captions and boxes."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from synth.core.errors import UserError
from synth.data import nocaps
from synth.data.assignments import Assignment, matched
from synth.data.boxes import Owner, StoredBox, boxes_in
from synth.data.coco import CocoFile, Image, id_or_none, text_or_none
from synth.data.image_files import MAX_PIXELS
from synth.data.layout import PhotoFinder, climbs_out, is_absolute, subset_of
from synth.data.photos import upright_size
from synth.data.problems import Problems, counted, listed
from synth.data.readers.folder import split_named
from synth.data.records import Photo, PhotoId
from synth.words.lexicon import normalised

# In COCO, "bat" and "mouse" are no animals. In a file that also has the long name as a class, they are.
_NAMESAKES = {"bat": "baseball bat", "mouse": "computer mouse"}


@dataclass(slots=True)
class Entry:
    """A photo that was found, at `path` relative to the dataset's folder."""

    id: PhotoId
    path: str
    width: int
    height: int
    license: str | None
    license_url: str | None
    url: str | None
    subset: str
    long_id: PhotoId  # for when another photo has its id: its path, or its id with its subset in front
    size: int  # of the file, in bytes
    benchmark: tuple[PhotoId, str | None] | None = None  # its id in nocaps, and its domain there

    def photo(self, root: Path) -> Photo:
        return Photo(self.id, root / self.path, self.width, self.height, self.license, self.license_url, self.url)


@dataclass
class Dataset:
    root: Path
    photos: dict[PhotoId, Entry] = field(default_factory=dict)
    captions: dict[PhotoId, list[str]] = field(default_factory=dict)
    boxes: list[StoredBox] = field(default_factory=list)
    categories: set[str] = field(default_factory=set)
    splits: dict[PhotoId, str] = field(default_factory=dict)  # the data's own
    earlier: dict[str, Assignment] = field(default_factory=dict)  # by path, what an earlier `synth init` gave
    broader: list[tuple[str, str]] = field(default_factory=list)  # a class, and one that it is a kind of
    left_out: set[PhotoId] = field(default_factory=set)  # annotated, but missing or unreadable
    annotation_count: int = 0  # boxes and captions, as they stand in the files

    @property
    def benchmark(self) -> dict[PhotoId, tuple[PhotoId, str | None]]:
        return {key: entry.benchmark for key, entry in self.photos.items() if entry.benchmark}

    def leave_out(self, faults: dict[PhotoId, str], problems: Problems) -> None:
        """Drop photos, given what is wrong with each."""
        if faults:
            message = f"Left out {counted(len(faults), 'photo')}:\n  " + listed(faults.values(), "\n  ")
            problems.warning("unreadable-photo", message, faults.values())
        for key in faults:
            self.photos.pop(key, None)
            self.left_out.add(key)


def read_dataset(
    root: Path,
    files: list[CocoFile],
    canonical: Callable[[str], str],
    problems: Problems,
    earlier: Iterable[Assignment] = (),
) -> Dataset:
    """Files are joined by the photo that they point to, so each may number its photos in its own way."""
    dataset = Dataset(root)
    # Captions first: theirs are the ids that results files and id lists use.
    files = sorted(files, key=lambda file: not (file.captions and file.images))
    finder = PhotoFinder(root)
    by_path: dict[str, Entry] = {}
    located = [_locate(file, dataset, finder, by_path, problems) for file in files]
    dataset.earlier = matched((Assignment(e.path, e.size, e.id) for e in by_path.values()), earlier)
    _settle_ids(list(by_path.values()), dataset, problems)

    for file, entries in zip(files, located, strict=True):
        if not any(image.file_name for image in file.images.values()):
            entries = _borrowed_entries(file, dataset, list(zip(files, located, strict=True)), problems)
        for key, captions in file.captions.items():
            if key in entries:
                dataset.captions.setdefault(entries[key].id, []).extend(captions)
        if split := nocaps.split_of(file.path):
            dataset.splits |= {entry.id: split for entry in entries.values()}
        for path in file.splits.keys() & by_path.keys():
            dataset.splits.setdefault(by_path[path].id, file.splits[path])
        names = _class_names(file.categories, canonical)
        owners = {key: Owner(entry.id, entry.width, entry.height) for key, entry in entries.items()}
        dataset.boxes += boxes_in(file, owners, names, problems)
        dataset.broader += [(canonical(name), canonical(parent)) for name, parent in file.broader]
        dataset.categories.update(names.values())
        dataset.annotation_count += file.counts["annotations"]
    # A folder's name counts only where nothing states the split.
    for entry in (entry for file, own in zip(files, located, strict=True) if file.located for entry in own.values()):
        if split := split_named(*entry.path.split("/")[:-1]):
            dataset.splits.setdefault(entry.id, split)
    return dataset


def _class_names(categories: dict[PhotoId, str], canonical: Callable[[str], str]) -> dict[PhotoId, str]:
    written = {*map(normalised, categories.values())}
    animals = {short: f"{short} animal" for short, long in _NAMESAKES.items() if long in written}
    return {key: canonical(animals.get(normalised(name), name)) for key, name in categories.items()}


def refuse_climbing(file: CocoFile, names: list[str], problems: Problems) -> None:
    if names:
        message = f"{file.path}: refused file names that lead out of the photo folder: {listed(names)}."
        problems.error("outside-folder", f"{message} Make them relative to that folder.", names)


def _locate(
    file: CocoFile, dataset: Dataset, finder: PhotoFinder, by_path: dict[str, Entry], problems: Problems
) -> dict[PhotoId, Entry]:
    if not any(image.file_name for image in file.images.values()):
        return {}
    folders, subset = ([], "") if file.located else (finder.folders_for(file.path), subset_of(file.path, dataset.root))
    entries: dict[PhotoId, Entry] = {}
    faults: dict[PhotoId, str] = {}
    climbing, missing = [], {}
    for key, image in file.images.items():
        name = image.file_name or ""
        path = name if file.located else None if climbs_out(name) else finder.find(name, folders)
        if path is None:
            if climbs_out(name) or is_absolute(name):
                climbing.append(name)
            elif key not in dataset.left_out:
                missing[key] = name or f"(id {key} has no file_name)"
            continue
        try:
            entry = by_path.get(path) or _entry(file, image, dataset.root, path, subset)
            _reconcile(entry, image, file)
            entries[key] = by_path[path] = entry
        except UserError as error:
            faults[key] = str(error)
    refuse_climbing(file, climbing, problems)
    dataset.leave_out(faults, problems)
    if missing:
        dataset.left_out.update(missing)
        message = f"{file.path}: left out {counted(len(missing), 'missing photo')}: {listed(missing.values())}."
        problems.warning(
            "missing-photo", f"{message} Looked under {dataset.root} in {listed(folders)}", missing.values()
        )
    return entries


def _entry(file: CocoFile, image: Image, root: Path, path: str, subset: str) -> Entry:
    width, height = (image.width, image.height) if image.width and image.height else upright_size(root / path)
    if width * height > MAX_PIXELS:
        raise UserError(f"{root / path} is past the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down.")
    try:
        path.encode()
        size = os.stat(f"{root}/{path}").st_size  # noqa: PTH116 - a `Path` is slow, for 100,000 photos
    except UnicodeEncodeError:
        raise UserError(f"The name of {root / path} is not Unicode. Rename it.") from None
    except OSError as error:
        raise UserError(f"{root / path} cannot be read: {error.strerror}. Put the photo there.") from None
    long_id = path if file.located else f"{subset}-{image.id}" if subset else image.id
    return Entry(image.id, path, width, height, None, None, None, subset, long_id, size)


def _reconcile(entry: Entry, image: Image, file: CocoFile) -> None:
    """Add what this file knows of the photo. Boxes are drawn for a size, so the file with boxes decides it."""
    if file.objects and image.width and image.height:
        entry.width, entry.height = image.width, image.height
    if entry.license is None and image.license is not None and (key := id_or_none(image.license)) in file.licenses:
        entry.license, entry.license_url = file.licenses[key]
    if nocaps.split_of(file.path):
        entry.benchmark = image.id, image.domain
    entry.url = entry.url or text_or_none(image.flickr_url or image.url or image.coco_url)


def _settle_ids(entries: list[Entry], dataset: Dataset, problems: Problems) -> None:
    """A photo keeps the id that it had, unless its annotations now give another. Others that share one get long ids.

    Roboflow and CVAT number each subset from the start. Then every new id gets its subset in front: "valid-0".
    """
    times = Counter(entry.id for entry in entries)
    numbered = [entry for entry in entries if entry.long_id != entry.path]
    by_subset = len({(entry.subset, entry.id) for entry in numbered}) > len({entry.id for entry in numbered})
    kept = {
        entry.path: before.id
        for entry in entries
        if (before := dataset.earlier.get(entry.path)) and _still_fits(before.id, entry)
    }
    for entry in entries:
        if entry.path in kept:
            entry.id = kept[entry.path]
        elif times[entry.id] > 1 or (by_subset and entry.long_id != entry.path):
            entry.id = entry.long_id
    clashes: dict[PhotoId, str] = {}
    for entry in entries:
        if (first := dataset.photos.setdefault(entry.id, entry)) is not entry:
            clashes[entry.id] = f"{entry.id} ({first.path} and {entry.path})"
    if clashes:
        message = f"{dataset.root}: the annotation files give one id to two photos: {listed(clashes.values())}."
        problems.error("repeated-id", f"{message} Give each photo its own id.", clashes)


def _still_fits(key: PhotoId, entry: Entry) -> bool:
    """A path that was its id stays so after the photo has moved."""
    return key in (entry.id, entry.long_id) or str(key).rpartition("/")[2] == entry.path.rpartition("/")[2]


def _borrowed_entries(
    file: CocoFile, dataset: Dataset, others: list[tuple[CocoFile, dict[PhotoId, Entry]]], problems: Problems
) -> dict[PhotoId, Entry]:
    """A file that names no photo files uses the ids of its own subset, or else those of the whole dataset."""
    by_subset: dict[str, dict[PhotoId, Entry]] = defaultdict(dict)
    for other, entries in others:
        by_subset[subset_of(other.path, dataset.root)].update(entries)
    entries = by_subset[subset_of(file.path, dataset.root)] or dataset.photos
    wanted = dict.fromkeys([*file.captions, *(annotation.image_id for annotation in file.objects)])
    if unknown := [key for key in wanted if key not in entries and key not in dataset.left_out]:
        message = f"{file.path}: left out annotations whose photo no file names; image_id {listed(unknown)}."
        problems.warning("unknown-photo", message, unknown)
    return entries
