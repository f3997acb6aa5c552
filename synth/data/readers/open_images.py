"""Open Images' boxes: a CSV table for each split, the classes' names in another, and their hierarchy in JSON."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from synth.core.errors import UserError
from synth.core.text_files import read_text
from synth.data.coco import read_json
from synth.data.photos import upright_size
from synth.data.readers.folder import CocoBuilder, Folder
from synth.data.tables import MOST_TITLE_LINES
from synth.words.lexicon import Lexicon, normalised

_BOXES = re.compile(r"(?:^|/)[^/]*annotations-bbox\.csv$", re.IGNORECASE)
_NAMES = re.compile(r"(?:^|/)[^/]*class-descriptions(?:-boxable)?\.csv$", re.IGNORECASE)
_HIERARCHY = re.compile(r"(?:^|/)bbox_labels_\d+_hierarchy\.json$", re.IGNORECASE)
_COLUMNS = ("ImageID", "LabelName", "XMin", "XMax", "YMin", "YMax")
_NO_SINGLE_OBJECT = ("isgroupof", "isdepiction", "isinside")
_MOST_BYTES_AT_ONCE = 1 << 27


def find(folder: Folder) -> list[str]:
    boxes = [*filter(_BOXES.search, folder.files)]
    return boxes and boxes + [file for file in folder.files if _NAMES.search(file) or _HIERARCHY.search(file)]


def read(files: list[str], found: CocoBuilder) -> None:
    root = found.folder.root
    names = {label: name for file in filter(_NAMES.search, files) for label, name in _names(root / file)}
    if not names:
        raise UserError(
            f"{root / files[0]} has no names for its classes. Put class-descriptions-boxable.csv beside it."
        )
    boxed = set[str]()
    for file in filter(_BOXES.search, files):
        path, table, start = root / file, None, 1
        try:
            with _opened(path) as lines:
                above = enumerate(islice(lines, MOST_TITLE_LINES), 1)
                start, heading = next((each for each in above if "imageid" in each[1].lower()), (1, ""))
                separator = _separator(heading)
                columns = [cell.strip().strip('"').lower() for cell in heading.split(separator)]
                if absent := [column for column in _COLUMNS if column.lower() not in columns]:
                    raise ValueError(f"it has no column {absent[0]} among its headings")
                table = csv.DictReader(lines, columns, restval="", delimiter=separator, skipinitialspace=True)
                for row in table:
                    boxed.add(row["labelname"].strip())
                    if photo := found.folder.photo_with_stem(row["imageid"].strip()):
                        _take(row, photo, names, found)
        except (ValueError, csv.Error) as error:
            line = start + (table.line_num if table else 0)
            raise UserError(f"{path}, line {line}: {error}. Save it as Open Images publishes it.") from None
    names = _class_names(names, boxed)
    found.classes = [names[label] for label in found.classes]
    for file in filter(_HIERARCHY.search, files):
        try:
            found.broader += _kinds_of(read_json(root / file), names)
        except (AttributeError, TypeError, KeyError, RecursionError):
            raise UserError(f"{root / file} is not Open Images' class hierarchy. Download it again.") from None


def _opened(path: Path) -> IO[str]:
    """The published table is gigabytes of ASCII, and lists far more photos than most people fetch: stream it."""
    if path.stat().st_size > _MOST_BYTES_AT_ONCE:
        return path.open(encoding="utf-8-sig", newline="")
    return io.StringIO(read_text(path), newline="")


def _class_names(names: dict[str, str], boxed: set[str]) -> dict[str, str]:
    """By label. "Jaguar (Animal)" is called "jaguar", but no class takes a name that means another."""
    lexicon = Lexicon.load()
    short = {label: normalised(re.sub(r"\(.*\)", "", name)) for label, name in names.items()}
    # The lexicon's "bat" is short for "baseball bat", and its "mouse" for "computer mouse".
    taken = {lexicon.canonical(name) for name in short.values() if name.endswith(f" {lexicon.canonical(name)}")}
    times = Counter(short[label] for label in boxed & names.keys())
    result = {}
    for label, name in names.items():
        word, qualified = short[label], "(" in name
        is_no_animal = word in lexicon.names() and "animal" not in lexicon.entry(word).groups
        if qualified and (times[word] > 1 or word in taken or (is_no_animal and "(animal)" in name.lower())):
            word = normalised(name)
        elif word in taken:
            word = "mouse animal" if word == "mouse" else f"plain {word}"
        result[label] = word
    first = {result[label]: label for label in reversed(result) if label in boxed}
    return {label: word if first.get(word, label) == label else f"{word} {label}" for label, word in result.items()}


def _take(row: dict[str, str], photo: str, names: dict[str, str], found: CocoBuilder) -> None:
    if (label := row["labelname"].strip()) not in names:
        raise ValueError(f"the class descriptions have no name for {label:.40}")
    with found.problems.catching("unreadable-photo"):
        if photo not in found.sizes:
            found.sizes[photo] = upright_size(found.folder.root / photo)
        width, height = found.sizes[photo]
        left, right, top, bottom = (_number(row[column.lower()]) for column in _COLUMNS[2:])
        box = found.box(photo, label, [left * width, top * height, (right - left) * width, (bottom - top) * height])
        # People's boxes have a confidence of 1.
        confidence = _number(row.get("confidence") or "1")
        box.score = confidence if confidence < 1 else None
        # Like a crowd, a drawing or a view from inside labels its photo, but is no object to cut out.
        box.iscrowd = any(row.get(flag, "").strip().lower() in ("1", "1.0", "true") for flag in _NO_SINGLE_OBJECT)


def _names(path: Path) -> Iterator[tuple[str, str]]:
    text = read_text(path)
    for cells in csv.reader(io.StringIO(text, newline=""), delimiter=_separator(text.rstrip().rpartition("\n")[2])):
        # A label begins with a slash, as in /m/01g317.
        label, name, *_ = *sorted(map(str.strip, cells[:2]), key=lambda cell: cell[:1] != "/"), "", ""
        if name:
            yield label, name


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))  # all are shares, so a comma is a spreadsheet's decimal mark


def _separator(text: str) -> str:
    return found[0] if (found := re.search("[,;\t]", text)) else ","


def _kinds_of(node: Any, names: dict[str, str]) -> Iterator[tuple[str, str]]:
    """(class, the class that it is a kind of). A `Part` is no kind: a wheel is not a bicycle."""
    for relation in ("Subcategory", "Part"):
        for child in node.get(relation, ()):
            if relation == "Subcategory" and node["LabelName"] in names and child["LabelName"] in names:
                yield names[child["LabelName"]], names[node["LabelName"]]
            yield from _kinds_of(child, names)
