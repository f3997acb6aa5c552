"""The one reader of CSV and its relatives, as spreadsheets save them and people type them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from synth.core.errors import UserError
from synth.data.folders import SUFFIXES

FILE_COLUMNS = ("file_name", "file", "filename", "image", "image_name", "image_path", "photo")
CAPTION_COLUMNS = ("caption", "captions", "text", "comment", "sentence")
SEPARATORS = ",;\t|"
MOST_TITLE_LINES = 50


class Record(NamedTuple):
    cells: list[str]
    text: str  # as it stands in the file, with its line ending


@dataclass
class Table:
    title: str  # all that stands above the headings, such as Excel's "sep=;"
    headings: Record | None
    columns: list[str]  # in lower case, with "_" for a space; a table without headings has "file" and "caption"
    records: list[Record]  # blank lines too, so that the parts add up to the file
    separator: str

    def column(self, names: tuple[str, ...]) -> str | None:
        return next((name for name in names if name in self.columns), None)


def parse_table(text: str, path: Path) -> Table:
    lines = io.StringIO(text, newline="").readlines()
    starts = [(place, separator) for place in range(min(len(lines), MOST_TITLE_LINES)) for separator in SEPARATORS]
    place, separator = max(starts, key=lambda start: _rank(lines[start[0]], start[1]), default=(0, ","))
    # Flickr's own files quote nothing, so a quotation mark in them belongs to the caption.
    unquoted = separator == "|" or bool(lines and re.search(r"#\d+\t", lines[place]))
    records = list(_records(lines, place, separator, unquoted, path))
    filled = [record.cells for record in records if any(map(str.strip, record.cells))]
    if filled and not _names_a_photo(filled[0][0]):
        headings = records.pop(0)
        return Table("".join(lines[:place]), headings, [*map(_column_name, headings.cells)], records, separator)
    numbered = bool(filled) and all(len(cells) > 2 and cells[1].strip().isdecimal() for cells in filled)
    return Table("".join(lines[:place]), None, ["file", *["number"] * numbered, "caption"], records, separator)


def _rank(line: str, separator: str) -> int:
    """How surely a table with this separator begins at this line. A title may well hold the word "image"."""
    cells = [cell.strip().strip('"') for cell in line.split(separator)]
    columns = {*map(_column_name, cells)}
    if columns & {*FILE_COLUMNS} and columns & {*CAPTION_COLUMNS}:
        return 5
    if columns & {*FILE_COLUMNS} and sum(map(bool, cells)) > 1:
        return 4
    if _names_a_photo(cells[0]) or (line.startswith('"') and _names_a_photo(line.split('"' + separator)[0])):
        return 3 if len(cells) > 1 else 1
    return 2 if columns & {*FILE_COLUMNS} else 0 if line.strip() else -1


def _records(lines: list[str], start: int, separator: str, unquoted: bool, path: Path) -> Iterator[Record]:
    quoting: Literal[0, 3] = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting)
    end = start
    while end < len(lines):
        begin = end
        try:
            cells = next(reader)
        except csv.Error as error:
            # A line typed by hand may open its caption with a quoted word, as in: "Stop" sign on a road
            if start + reader.line_num > begin + 1 or not re.search(rf'"[^"]+" *[^"{separator}\s]', lines[begin]):
                raise UserError(f"{path}, line {begin + 1}: {error}. Check its quotation marks.") from None
            cells = [cell.lstrip(" ") for cell in lines[begin].rstrip("\r\n").split(separator)]
        end = start + reader.line_num
        yield Record(cells, "".join(lines[begin:end]))


def _column_name(heading: str) -> str:
    return "_".join(heading.lower().split())


def _names_a_photo(cell: str) -> bool:
    return re.sub(r"#\d+$", "", cell.strip()).lower().endswith(SUFFIXES)
