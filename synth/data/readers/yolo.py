"""YOLO's boxes or polygons: a .txt for each photo, and the classes in data.yaml or classes.txt."""

import re
from functools import cache
from pathlib import Path

from synth.core.errors import UserError
from synth.core.text_files import read_text
from synth.data.photos import upright_size
from synth.data.readers import split_lists
from synth.data.readers.folder import CocoBuilder, Folder, without_suffix

CLASS_LISTS = ("classes.txt", "obj.names", "_darknet.labels")
_LABELS_FOLDER = re.compile(r"^(|.*/)labels/", re.IGNORECASE)
_NUMBERS = re.compile(r"[\d\s.,eE+-]+")


def are_labels(folder: Folder, files: list[str]) -> bool:
    texts = (text for file in files if (text := read_text(folder.root / file).strip()))
    return bool(_NUMBERS.fullmatch(first := next(texts, ""))) and len(first.split()) >= 5


def find(folder: Folder) -> list[str]:
    texts = (file for file in folder.files if file.lower().endswith(".txt"))
    labels = [file for file in texts if any(map(folder.photos_of, _stems(file)))]
    apart = [file for file in labels if _LABELS_FOLDER.match(file)]
    return labels + _class_lists(folder) if are_labels(folder, labels := apart or labels) else []


def _class_lists(folder: Folder) -> list[str]:
    settings = (file for file in folder.files if file.lower().endswith((".yaml", ".yml")) and file.count("/") < 3)
    described = [file for file in settings if re.search(r"""(?m)(^|\r)["']?names\b""", read_text(folder.root / file))]
    return sorted(described, key=lambda file: not Path(file).name.startswith("data.")) + folder.named(*CLASS_LISTS)


def _list_for(label: str, lists: list[str]) -> str | None:
    """The nearest above it, since two exports side by side number their classes apart. Or else the only one."""
    above = [file for file in lists if Path(label).is_relative_to(Path(file).parent)]
    return max(above, key=lambda file: file.count("/"), default=lists[0] if len(lists) == 1 else None)


def read(files: list[str], found: CocoBuilder) -> None:
    root, lists, classes = found.folder.root, _class_lists(found.folder), cache(_classes)
    labels = {file: _list_for(file, lists) for file in files if file not in lists}
    if nameless := [file for file, own in labels.items() if own is None]:
        message = (
            f"{root} has YOLO labels, such as {nameless[0]}, but no names for their classes, so they are left out."
        )
        found.problems.warning("unknown-class", f"{message} Add data.yaml or classes.txt.", nameless)
    for file, own in labels.items():
        if own is None or (photo := found.owner_of(file, *_stems(file))) is None:
            continue
        names, has_keypoints = classes(root / own)
        found.classes += [name for name in dict.fromkeys(names.values()) if name and name not in found.classes]
        try:
            size = found.sizes[photo] = upright_size(root / photo)
        except UserError as error:
            found.problems.warning("unreadable-photo", str(error), [photo])
            continue
        for number, line in enumerate(read_text(root / file).splitlines(), 1):
            if line.strip():
                with found.problems.catching("unreadable-box"):
                    found.box(photo, *_box(line, names, size, has_keypoints, f"{root / file}, line {number}"))
    split_lists.read_yolo(found)


def _stems(file: str) -> tuple[str, ...]:
    """Its photo is in the same place under images/, or in the folder above labels/, or beside it."""
    stem = without_suffix(file)
    return _LABELS_FOLDER.sub(r"\1images/", stem), _LABELS_FOLDER.sub(r"\1", stem), stem


def _classes(path: Path) -> tuple[dict[int, str], bool]:
    if path.name.lower() in CLASS_LISTS:
        return dict(enumerate(line.strip() for line in read_text(path).strip().splitlines())), False
    settings = split_lists.read_yaml(path)
    try:
        names = settings["names"]
        numbered = enumerate(names) if isinstance(names, list) else names.items()
        return {int(number): name.strip() for number, name in numbered}, "kpt_shape" in settings
    except (TypeError, KeyError, ValueError, AttributeError) as error:
        raise UserError(f"{path} does not list the classes under 'names': {error}. Correct it.") from None


def _box(
    line: str, names: dict[int, str], size: tuple[int, int], has_keypoints: bool, place: str
) -> tuple[str, list[float], list[float] | None]:
    try:
        number, *shares = map(float, line.split())
    except ValueError:
        raise UserError(f"{place} is not numbers with decimal points. Write: class x y width height.") from None
    if not number.is_integer() or not names.get(int(number)):
        raise UserError(f"{place} has class {number:g}, which has no name. Add it to the list of classes.")
    if len(shares) < 4:
        raise UserError(f"{place} has too few numbers. Write: class x y width height.")
    is_polygon = len(shares) >= 6 and not has_keypoints
    shares = shares[: len(shares) // 2 * 2 if is_polygon else 4]  # what is left over is a confidence
    if max(shares) > 2:
        raise UserError(f"{place} is in pixels. YOLO's numbers are shares of the photo, from 0 to 1: convert them.")
    pixels = [round(share * size[index % 2], 3) for index, share in enumerate(shares)]
    if is_polygon:
        xs, ys = pixels[0::2], pixels[1::2]
        return names[int(number)], [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)], pixels
    x, y, width, height = pixels
    return names[int(number)], [x - width / 2, y - height / 2, width, height], None
