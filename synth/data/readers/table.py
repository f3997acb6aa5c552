"""The table of annotation formats, and detecting which of them a folder holds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from synth.core import events
from synth.core.errors import Remedy, UserError
from synth.data.coco import CocoFile, NotCoco, read_coco
from synth.data.folders import unread_message
from synth.data.layout import coco_files, is_named_like_annotations
from synth.data.problems import Problems
from synth.data.readers import caption_files, caption_tables, karpathy, open_images, split_lists, voc, yolo
from synth.data.readers.folder import CocoBuilder, Folder

COCO = "COCO JSON"


@dataclass(frozen=True)
class Format:
    holds: tuple[str, ...]
    find: Callable[[Folder], list[str]]
    read: Callable[[list[str], Folder, Problems], list[CocoFile]]
    find_split_lists: Callable[[Folder], list[str]] = lambda _: []


def _gathered(
    read: Callable[[list[str], CocoBuilder], None],
) -> Callable[[list[str], Folder, Problems], list[CocoFile]]:
    def as_coco(files: list[str], folder: Folder, problems: Problems) -> list[CocoFile]:
        read(files, found := CocoBuilder(folder, problems))
        return [found.as_coco(files[0])]

    return as_coco


def _find_coco(folder: Folder) -> list[str]:
    return [path.relative_to(folder.root).as_posix() for path in coco_files(folder.root) if not karpathy.is_one(path)]


def read_coco_files(paths: Iterable[Path], problems: Problems) -> list[CocoFile]:
    files = []
    for path in events.track(paths, "Reading annotations"):
        try:
            files.append(read_coco(path, problems))
        except UserError as error:
            bystander = isinstance(error, NotCoco) and not is_named_like_annotations(path)
            (problems.warning if bystander else problems.error)("unreadable-file", str(error))
    return files


# The captions come from the first that has any, and so do the boxes. Names are stored in catalogs: never change one.
FORMATS = {
    "Karpathy's JSON": Format(("captions",), karpathy.find, _gathered(karpathy.read)),
    COCO: Format(
        ("captions", "boxes"),
        _find_coco,
        lambda files, folder, problems: read_coco_files([folder.root / file for file in files], problems),
    ),
    "a table": Format(("captions",), caption_tables.find, _gathered(caption_tables.read)),
    "a text file for each photo": Format(("captions",), caption_files.find, _gathered(caption_files.read)),
    "a table from `captioner caption`": Format(
        ("captions",), caption_tables.find_psnocs, _gathered(caption_tables.read)
    ),
    "YOLO text": Format(("boxes",), yolo.find, _gathered(yolo.read), split_lists.yolo_files),
    "Pascal VOC XML": Format(("boxes",), voc.find, _gathered(voc.read), split_lists.voc_files),
    # Beside any others, since nocaps trains on COCO's boxes and on these.
    "Open Images CSV": Format(("more boxes",), open_images.find, _gathered(open_images.read)),
}
PER_PHOTO_BOXES = [name for name, each in FORMATS.items() if each.holds == ("boxes",)]


@dataclass
class Annotations:
    files: list[CocoFile]
    format_of: dict[str, str]  # for "captions" and "boxes", if there are any
    formats: list[str]  # all that were read


def files_in(root: Path, formats: Iterable[str]) -> list[Path]:
    folder = Folder(root)
    found = ((FORMATS[name], FORMATS[name].find(folder)) for name in formats)
    return [root / file for each, files in found if files for file in (*files, *each.find_split_lists(folder))]


def split_lists_in(root: Path, formats: Iterable[str]) -> list[str]:
    return [file for name in formats for file in FORMATS[name].find_split_lists(Folder(root))]


def read_annotations(root: Path, problems: Problems, formats: Iterable[str] = FORMATS) -> Annotations:
    if not root.is_dir():
        advice = "Give `synth init --coco` the folder with the annotations and photos."
        raise UserError(f"{root} is not a folder.", Remedy(advice, "choose-data"))
    folder, found = Folder(root), Annotations([], {}, [])
    for name in formats:
        wanted = [part for part in FORMATS[name].holds if part not in found.format_of]
        if not wanted or not (paths := FORMATS[name].find(folder)):
            continue
        found.formats.append(name)
        for file in FORMATS[name].read(paths, folder, problems):
            if "captions" not in wanted and file.captions and not file.objects:
                continue
            file.captions = file.captions if "captions" in wanted else {}
            found.files.append(file)
            for part, has in (("captions", file.captions), ("boxes", file.objects)):
                if has and name not in (before := found.format_of.get(part, "")):
                    found.format_of[part] = f"{before} and {name}" if before else name
    if unread := folder.unread:
        problems.warning("unread-format", f"{root}: {unread_message(unread)}", unread)
    if not found.formats:
        raise UserError(
            f"{root} holds no COCO JSON file, nor captions or boxes in another known format. "
            f"Put the captions and instances files in {root}/annotations, or a .txt beside each photo."
        )
    return found
