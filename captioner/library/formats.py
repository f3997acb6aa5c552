"""The files that hold many captions, each as rows. A row that psnoc does not change is written back as it was."""

import csv
import io
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from captioner.library.descriptions import Description
from synth.core.errors import UserError
from synth.core.text_files import json_lines
from synth.data.tables import parse_table

Cells = dict[str | int, Any]  # a cell with no heading of its own goes by its place

# A spreadsheet would run a cell that begins like this. Behind an apostrophe it stays text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_COCO_NAME = re.compile(r"(?:COCO_\w+_)?(\d{12})")


@dataclass(eq=False, slots=True)
class Row:
    cells: Cells
    text: str | None = None  # as it stands in the file, until it is changed

    def update(self, cells: Cells) -> None:
        if any(self.cells.get(key) != value for key, value in cells.items()):
            self.cells, self.text = self.cells | cells, None


class Document(ABC):
    rows: list[Row]
    file_key, caption_key = "file", "caption"
    is_imagefolder = False  # then `datasets` must load it: each photo lies under its folder, and exists

    @abstractmethod
    def __init__(self, text: str, path: Path) -> None: ...

    @abstractmethod
    def rendered(self) -> str: ...

    def file_of(self, row: Row) -> str:
        return str(row.cells.get(self.file_key) or "")

    def caption_of(self, row: Row) -> str:
        return str(row.cells.get(self.caption_key) or "").strip()

    def names_of(self, row: Row) -> list[str]:
        names = row.cells.get("names") or []
        return [str(name).strip() for name in (names if isinstance(names, list) else str(names).split(";"))]

    def surplus_of(self, row: Row) -> list[str | int]:
        """The keys of its cells past the last heading, as a comma typed without quotation marks leaves them."""
        return []

    def has_other_cells(self, row: Row) -> bool:
        own = self.file_key, self.caption_key, "names", "confidence", "doubtful", "image_id"
        return any(key not in own and value not in ("", None) for key, value in row.cells.items())

    def move(self, row: Row, file: str) -> None:
        row.update({self.file_key: file})

    def cells_for(self, description: Description) -> Cells:
        cells: Cells = {"names": description.names, "confidence": description.confidence}
        # `datasets` wants the same columns in all splits, and one of them may have been written without this one.
        mark: Cells = {} if self.is_imagefolder else {"doubtful": description.doubtful}
        return {self.caption_key: description.caption} | cells | mark


class JsonLines(Document):
    def __init__(self, text: str, path: Path) -> None:
        lines = [line for line in io.StringIO(text, newline="") if line.strip()]
        self._newline = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
        objects = _checked(json_lines(text, path), self.file_key, path)
        self.rows = [Row(cells, line.rstrip("\r\n")) for cells, line in zip(objects, lines, strict=True)]

    def rendered(self) -> str:
        return "".join((row.text or json.dumps(row.cells)) + self._newline for row in self.rows)


class ImagefolderLines(JsonLines):
    """`datasets` wants one type for a column in all splits, and an empty list has none. So lists are text."""

    file_key, caption_key, is_imagefolder = "file_name", "text", True

    def __init__(self, text: str, path: Path) -> None:
        super().__init__(text, path)
        for row in self.rows:
            row.update({key: _joined(row.cells.get(key, "")) for key in ("names", "confidence")})

    def cells_for(self, description: Description) -> Cells:
        return {key: _joined(value) for key, value in super().cells_for(description).items()}


class CocoResults(Document):
    def __init__(self, text: str, path: Path) -> None:
        try:
            objects = json.loads(text.strip() or "[]")
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path} is not JSON: {error}.") from None
        self.rows = [*map(Row, _checked(objects if isinstance(objects, list) else [None], self.file_key, path))]

    def rendered(self) -> str:
        return "".join(json_array(row.cells for row in self.rows))

    def move(self, row: Row, file: str) -> None:
        if row.cells.get("image_id") in (None, row.cells.get("file")):  # a number stays with its photo
            number = _COCO_NAME.fullmatch(file.rpartition("/")[2].rpartition(".")[0])
            row.update({"image_id": int(number[1]) if number else file})
        super().move(row, file)


class Csv(Document):
    HEADINGS = "file,caption,names,confidence,doubtful\r\n"

    def __init__(self, text: str, path: Path) -> None:
        table = self._table = parse_table(text if text.strip() else self.HEADINGS, path)
        # A column of comments is the user's own, though `synth init` takes it for captions.
        file_key, caption_key = table.file_column, table.column(("caption", "captions", "text", "description"))
        if file_key is None or not (caption_key or file_key.startswith("file")):
            raise UserError(f"{path} has no headings 'file' and 'caption'.")
        self.file_key, self.caption_key = file_key, caption_key or "caption"
        self._keys = [name if name and table.columns.index(name) == n else n for n, name in enumerate(table.columns)]
        first_line = (table.headings or table.records[0]).text
        self._newline = first_line[len(first_line.rstrip("\r\n")) :] or "\r\n"
        self._headings = Row(self._cells(table.headings.cells), table.headings.text) if table.headings else None
        self.rows = [Row(self._cells(cells), line) for cells, line in table.records]
        if caption_key is None:  # the user's own list of files gets psnoc's columns, after all of theirs
            self._keys += range(len(self._keys), max(len(row.cells) for row in [*self.rows, Row({})]))
            added = [key for key in ("caption", "names", "confidence") if key not in self._keys]
            self._keys += added
            for row in (self._headings, *self.rows):
                if row and row.cells:
                    row.update({key: key if row is self._headings else "" for key in added})

    def rendered(self) -> str:
        out = io.StringIO(newline="")
        writer = csv.writer(out, delimiter=self._table.separator, lineterminator=self._newline)
        out.write(self._table.title)
        for row in filter(None, (self._headings, *self.rows)):
            if row.text is None:
                writer.writerow([row.cells.get(key, "") for key in (*self._keys, *self.surplus_of(row))])
            else:
                out.write(row.text if row.text.endswith(("\r", "\n")) else row.text + self._newline)
        return out.getvalue()

    def caption_of(self, row: Row) -> str:
        return _unescaped(super().caption_of(row))

    def names_of(self, row: Row) -> list[str]:
        return [*map(_unescaped, super().names_of(row))]

    def surplus_of(self, row: Row) -> list[str | int]:
        surplus = range(len(self._keys), len(row.cells))
        return [*surplus] if any(row.cells.get(place) for place in surplus) else []

    def move(self, row: Row, file: str) -> None:
        old, text = self.file_of(row), row.text
        super().move(row, new := "./" + file if _FORMULA.match(file) or file[:1].isspace() else file)
        if text and text.startswith(old + self._table.separator) and not re.search(r'[",;|\t\r\n]', new):
            row.text = new + text.removeprefix(old)  # the rest stays as it was typed

    def cells_for(self, description: Description) -> Cells:
        cells = {key: _joined(value) for key, value in super().cells_for(description).items() if key in self._keys}
        return {key: "'" + cell if _FORMULA.match(cell) else cell for key, cell in cells.items()}

    def _cells(self, cells: list[str]) -> Cells:
        return dict(zip((*self._keys, *range(len(self._keys), len(cells))), cells, strict=False))


class ImagefolderCsv(Csv):
    """`datasets` takes an empty column for numbers, and wants one type in all splits. So lists are written as JSON."""

    HEADINGS, is_imagefolder = "file_name,text,names,confidence\r\n", True

    def __init__(self, text: str, path: Path) -> None:
        super().__init__(text, path)
        if self._headings and self.file_key != "file_name":
            self._headings.update({self.file_key: "file_name"})
        for row in filter(self.file_of, self.rows):
            row.update({key: "[]" for key in ("names", "confidence") if key in self._keys and not row.cells.get(key)})

    def names_of(self, row: Row) -> list[str]:
        try:
            return [*map(str, json.loads(row.cells.get("names", "[]")))]
        except (ValueError, TypeError, RecursionError):
            return super().names_of(row)

    def cells_for(self, description: Description) -> Cells:
        lists = {"names": description.names, "confidence": description.confidence}
        cells = super().cells_for(description)
        return cells | {key: json.dumps(value, ensure_ascii=False) for key, value in lists.items() if key in cells}


_FORMATS: dict[str, type[Document]] = {
    "metadata.jsonl": ImagefolderLines,
    "metadata.csv": ImagefolderCsv,
    ".csv": Csv,
    ".jsonl": JsonLines,
    ".json": CocoResults,
}


def format_of(path: Path) -> type[Document]:
    if (found := _FORMATS.get(path.name.lower()) or _FORMATS.get(path.suffix.lower())) is None:
        raise UserError(f"{path} has no suffix that psnoc writes. Use .csv, .jsonl or .json, or pass --txt.")
    return found


def as_csv(descriptions: Iterable[Description]) -> bytes:
    """With a byte-order mark, by which Excel knows UTF-8."""
    table = Csv("", Path())
    for each in descriptions:
        table.rows.append(row := Row(table.cells_for(each)))
        table.move(row, each.file)
    return table.rendered().encode("utf-8-sig", errors="replace")


def json_array(objects: Iterable[object]) -> Iterator[str]:
    """Piece by piece, with one object on each line."""
    separator = "["
    for each in objects:
        yield f"{separator}\n{json.dumps(each)}"
        separator = ","
    yield "[]\n" if separator == "[" else "\n]\n"


def _checked(objects: Iterable[Any], file_key: str, path: Path) -> Iterator[Cells]:
    for number, each in enumerate(objects, 1):
        if not isinstance(each, dict) or not isinstance(each.get(file_key), str):
            raise UserError(f"{path}: row {number} has no '{file_key}'.")
        yield each


def _joined(value: object) -> Any:
    if isinstance(value, bool):
        return "yes" if value else ""
    return "; ".join(map(str, value)) if isinstance(value, list) else value


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
