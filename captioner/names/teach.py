"""From a name and a few photos to a name that captions use."""

import hashlib
import os
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, get_args

from captioner.index.store import Index
from captioner.names.store import FOLDER, Article, Corners, Name, Taught
from captioner.names.wording import checked_kind, checked_name, kind_in, proper_name
from captioner.settings import NameSettings
from synth.core import events
from synth.core.errors import Remedy, UserError
from synth.core.layering import merged
from synth.data.folders import Places, as_paths, is_clutter, photos_in, unread_message
from synth.data.problems import counted
from synth.workspace import SETTINGS_FILE, Workspace, make_if_absent, nearest_root

ENOUGH_PHOTOS = 3
MOST_PHOTOS = 100  # in one call
LIBRARY_PHOTOS = 300


@dataclass(frozen=True)
class TaughtName:
    name: str
    kind: str
    said_as: str  # with its article
    photos: int
    changes: list[str]
    sheet: Path
    folder: Path


def teach(
    name: str,
    photos: Places = (),
    *,
    kind: str | None = None,
    article: Article | None = None,
    box: Corners | None = None,
    not_photos: Places = (),
    library: Path | str | None = None,
    workspace: Workspace | Path | str | None = None,
    overrides: Mapping[str, Any] | None = None,
    device: str | None = None,
) -> TaughtName:
    """Teach a name, or correct one. A folder given as `workspace` becomes one if it is none."""
    if others_set := sorted({*(overrides or ())} - {"names"}):
        raise UserError(f"'{others_set[0]}' has no effect on teaching. Its one setting is names.threshold.")
    if isinstance(workspace, Workspace):
        overrides = merged(workspace.overrides, overrides or {})
        workspace = workspace.root
    root = Path(workspace).expanduser().resolve() if workspace else nearest_root() or Path.cwd()
    is_new = not (root / SETTINGS_FILE).is_file()
    threshold = NameSettings.of({} if is_new else Workspace.open(root).user_settings, overrides or {}).threshold
    name, kind, folder = checked_name(name), None if kind is None else checked_kind(kind), root / FOLDER
    if article not in (None, *get_args(Article)):
        raise UserError(f"'{article}' is not an article. Choose {', '.join(get_args(Article))}.")
    places = as_paths(photos)
    wanted, unwanted, others = _files(places), _files(not_photos), _library(library)
    if both := {*map(Path.resolve, wanted)} & {*map(Path.resolve, unwanted)}:
        wanted = [path for path in wanted if path.resolve() not in both]  # a folder, less its stray photos
    if box and not (len(wanted or unwanted) == 1 and 0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
        raise UserError("A box goes with one photo. Give its left, top, right and bottom edges, each from 0 to 1.")
    if not wanted:
        Taught.read(folder).named(name, "Give --photos a folder with its photos.")

    # These are slow to import, and a mistake above need not wait for them.
    from captioner.names.lesson import Lesson, scenes_of
    from captioner.names.locating import proposed_kind
    from captioner.names.scenes import RecognitionModels
    from captioner.names.sheets import write_sheet

    with Taught.changing(folder) as taught, Index.opened(None if is_new else root) as index:
        models = RecognitionModels(taught, device)
        scenes = list(scenes_of(wanted, index, models, f"Looking for {name}"))
        if wanted and not scenes:
            raise UserError(f"None of the photos of {name} could be read. Save them as JPEG, PNG or WebP.")
        if (entry := taught.find(name)) is None:
            if kind is None:
                kind = kind_in(name) or proposed_kind(scenes, models)
                remedy = Remedy("If that is wrong, teach it again with --kind.")
                events.note(f"Taking '{kind}' as the kind of {name}.", remedy)
            taught.names.append(entry := Name(name=name, kind=kind))
        entry.kind, entry.article = kind or entry.kind, article or entry.article
        lesson = Lesson(entry, [each for each in taught.names if each is not entry], models, threshold)
        lesson.cut_out_saved_crops(folder)
        if scenes and box:
            lesson.add_drawn(scenes[0], box)
        elif scenes:
            lesson.add(scenes, insisted={str(Path(place)) for place in places})
        denied = scenes_of(unwanted, index, models, "Looking at what it is not")
        if box and not scenes:
            for scene in denied:
                lesson.rule_out_drawn(scene, box)
        else:
            lesson.rule_out(denied)
        if others:
            lesson.study(scenes_of(others, index, models, "Looking through the library"))
        sheet = write_sheet(folder, entry, lesson.crops, lesson.choices)
        if make_if_absent(root):
            events.note(f"Made a workspace in {root}.")
    if (count := len(entry.having("photo"))) < ENOUGH_PHOTOS and (wanted or not unwanted):
        events.warn(
            f"{entry.name} has only {counted(count, 'photo')}, which is too few: it will often be missed. "
            "Add more, from other sides and in other places."
        )
    return TaughtName(entry.name, entry.kind, str(proper_name(entry)), count, lesson.changes, sheet, folder)


def named_folders(parent: Path) -> dict[str, list[Path]]:
    folders = sorted(path for path in parent.iterdir() if path.is_dir() and not is_clutter(path.name))
    named = {unicodedata.normalize("NFC", path.name): [path] for path in folders}  # macOS takes accents apart
    if not named:
        raise UserError(f"{parent} holds no folders. Put each subject's photos in a folder of its name there.")
    return named


def _files(places: Places, most: int = MOST_PHOTOS) -> list[Path]:
    files = list[Path]()
    for path in as_paths(places):
        if not Path(path).exists():
            raise UserError(f"{path} does not exist. Name a photo, or a folder of photos.")
        found = list(islice(photos_in([path], unread=(unread := list[str]()).append), most + 1))
        if unread:
            events.warn(unread_message(unread))
        if not found:
            raise UserError(f"{path} holds no photos. Put JPEG, PNG or WebP files there.")
        files += map(Path, found)
        if len(files) > most:
            raise UserError(f"With {path} there are more than {most:,} photos, the limit at one time. Give fewer.")
    return files


def _library(folder: Path | str | None) -> list[Path]:
    files = [] if folder is None else _files(folder, 1_000_000)
    if len(files) > LIBRARY_PHOTOS:
        events.note(f"Looking at {LIBRARY_PHOTOS} of the library's {len(files):,} photos.")
    return sorted(files, key=lambda path: hashlib.sha256(os.fsencode(path.name)).digest())[:LIBRARY_PHOTOS]
