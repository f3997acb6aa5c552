"""Bringing the library up to date with its folders."""

import hashlib
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from synth.core import events
from synth.core.errors import Remedy, UserError
from synth.data.dataset import read_dataset
from synth.data.library import Library, LibraryPhoto
from synth.data.own_photos import content_key, files_below, held_back, save_copy, scaled_copy
from synth.data.photos import read_photo
from synth.data.problems import Problems, counted, listed
from synth.data.readers.folder import Folder
from synth.data.readers.table import FORMATS, read_annotations
from synth.data.records import Photo, PhotoId

MOST_PHOTOS = 500  # a larger captioned collection is data for `synth init`
MOST_WITHOUT_CAPTIONS = 120  # captioning one takes seconds


@dataclass(frozen=True)
class LibraryFile:
    folder: Path
    source: Path
    captions: tuple[str, ...] = ()
    described: Photo | None = None  # by its annotations


def library_files(folder: Path, root: Path, own_folders: Collection[Path]) -> list[LibraryFile]:
    """The folder's photos with their captions, less those in an added object's folder inside it."""
    if not folder.is_dir():
        raise UserError(
            f"{folder} is not a folder.",
            Remedy("Give --library a folder of other photos from the same places.", "library"),
        )
    inner = [own for own in own_folders if own.is_relative_to(folder)]
    files = [file for file in files_below(folder, root) if not any(map(file.is_relative_to, inner))]
    captioned = _captioned(folder)
    return [captioned.get(file) or LibraryFile(folder, file) for file in files]


def follow_folders(root: Path, given: Sequence[LibraryFile], own_folders: Collection[Path]) -> None:
    """Make the library what the `given` files, and the folders of earlier runs, hold now."""
    library = Library(root)
    stored = {each.photo.id: each for each in library.photos(withdrawn=True)}
    files, photos = list(given), dict[PhotoId, LibraryPhoto]()
    for folder in sorted(set(library.folders()) - {file.folder for file in given}):
        # A folder that is gone or empty may be a drive that is not mounted, and the copies still serve.
        if folder.is_dir() and files_below(folder, root, 1):
            files += library_files(folder, root, own_folders)
        else:
            photos |= {key: each for key, each in stored.items() if each.folder == folder}

    unreadable = []
    for file in events.track(_within_limits(files, stored.values(), photos.values()), "Reading the library"):
        try:
            each = _copied(file, root, stored)
        except UserError as error:
            unreadable.append(str(error))
            continue
        if each.captions or each.photo.id not in photos:  # of two copies, one may have the caption
            photos[each.photo.id] = each
    if unreadable:
        events.warn(f"Left out {counted(len(unreadable), 'library photo')}:\n  " + listed(unreadable, "\n  "))
    val = held_back(photos, {key: each.part == "val" for key, each in stored.items()})
    library.save([replace(each, part="val" if key in val else "paired") for key, each in photos.items()])


def _captioned(folder: Path) -> dict[Path, LibraryFile]:
    problems, listing = Problems(), Folder(folder)
    if not (formats := [name for name, each in FORMATS.items() if "captions" in each.holds and each.find(listing)]):
        return {}
    files = read_annotations(folder, problems, formats).files
    for file in files:
        file.objects.clear()
    dataset = read_dataset(folder, files, str, problems)
    problems.raise_errors()
    for problem in problems:
        # `files_below` has told of the first, and a library may hold JSON files of any kind.
        if problem.code not in ("unread-format", "unreadable-file"):
            events.warn(problem.message)
    photos = {key: entry.photo(folder) for key, entry in dataset.photos.items()}
    return {
        photo.path: LibraryFile(folder, photo.path, tuple(dataset.captions.get(key, ())), photo)
        for key, photo in photos.items()
    }


def _within_limits(
    files: Sequence[LibraryFile], stored: Collection[LibraryPhoto], staying: Collection[LibraryPhoto]
) -> list[LibraryFile]:
    """Those in use already, then those with captions, then a sample by name, so that the others need not be opened."""
    in_use = {each.source for each in stored if each.folder}

    def order(file: LibraryFile) -> tuple[bool, bool, bytes]:
        name = os.fsencode(file.source.relative_to(file.folder))
        return file.source not in in_use, not file.captions, hashlib.sha256(name).digest()

    chosen, bare = list[LibraryFile](), sum(not each.captions for each in staying)
    for file in sorted(files, key=order):
        if len(chosen) + len(staying) < MOST_PHOTOS and (file.captions or bare < MOST_WITHOUT_CAPTIONS):
            chosen.append(file)
            bare += not file.captions
    if len(chosen) < len(files):
        events.note(
            f"Using {len(chosen):,} of the library's {len(files):,} photos: the limit is {MOST_PHOTOS}, "
            f"and {MOST_WITHOUT_CAPTIONS} for those without a caption."
        )
    return chosen


def _copied(file: LibraryFile, root: Path, stored: Mapping[PhotoId, LibraryPhoto]) -> LibraryPhoto:
    key = f"lib-{content_key(file.source)}"
    if (before := stored.get(key)) and before.photo.path.is_file():
        photo = before.photo
    else:
        photo, image = scaled_copy(read_photo(file.source), key, root, file.described)
        save_copy(image, photo)
    return LibraryPhoto(photo, "paired", file.folder, file.source, file.captions, before.generated if before else None)
