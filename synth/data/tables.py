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

FILE_COLUMNS = ("file", "file_name", "filename", "image", "image_name", "image_path", "photo", "path")
CAPTION_COLUMNS = ("caption", "captions", "text", "comment", "sentence", "description")
SEPARATORS = ",;\t|"
MOST_TITLE_LINES = 50
_BLANK, _TITLE, _ONE_PHOTO, _ONE_HEADING, _ROW, _SOME_HEADINGS, _HEADINGS = range(7)


class Record(NamedTuple):
    cells: list[str]
    text: str  # as it stands in the file, with its line ending


@dataclass
class Table:
    title: str  # all that stands above the headings, such as Excel's "sep=;"
    headings: Record | None  # None also where they were sorted in among the rows
    columns: list[str]  # in lower case, with "_" for a space; a table without headings has "file" and "caption"
    records: list[Record]  # blank lines too, so that the parts add up to the file
    separator: str
    file_column: str | None = None

    def column(self, names: tuple[str, ...]) -> str | None:
        return next((name for name in names if name in self.columns), None)

    def rows(self) -> list[list[str]]:
        """The cells of each record that is neither blank nor the headings."""
        filled = (cells for cells, _ in self.records if any(map(str.strip, cells)))
        return [cells for cells in filled if [*map(_column_name, cells)] != self.columns]


def parse_table(text: str, path: Path) -> Table:
    lines = io.StringIO(text, newline="").readlines()
    place, separator = _start(lines)
    # Flickr's own files quote nothing, so a quotation mark in them belongs to the caption.
    unquoted = bool(lines and re.search(r"#\d+\t|comment_number", lines[place]))
    records = list(_records(lines, place, separator, unquoted or (separator == "|" and path.suffix != ".csv"), path))
    table = Table("".join(lines[:place]), None, [], records, separator)
    if (rows := table.rows()) and not any(map(_names_a_photo, rows[0])):
        table.headings = records.pop(0)
        table.columns = [*map(_column_name, rows.pop(0))]
    elif headings := next((cells for cells in rows if _rank(cells) == _HEADINGS), None):
        table.columns = [*map(_column_name, headings)]
    else:
        numbered = bool(rows) and all(len(cells) > 2 and cells[1].strip().isdecimal() for cells in rows)
        table.columns = ["file", *["number"] * numbered, "caption"]
    with_photos = (
        name for name, cell in zip(table.columns, rows[0] if rows else (), strict=False) if _names_a_photo(cell)
    )
    known = ("file_name",) * path.name.lower().startswith("metadata.") + FILE_COLUMNS
    table.file_column = table.column(known) or next(with_photos, None) or None
    return table


def _start(lines: list[str]) -> tuple[int, str]:
    """The line at which the table begins, and its separator. A title may well hold the word "image"."""
    ranks: dict[tuple[int, str], int] = {}
    for place, line in enumerate(lines[:MOST_TITLE_LINES]):
        ranks |= {(place, separator): _rank(_cells(line, separator)) for separator in SEPARATORS}
        if separator := next((each for each in SEPARATORS if ranks[place, each] == _ROW), None):
            ranks = {start: rank for start, rank in ranks.items() if start[0] < place} | {(place, separator): _ROW}
            # Only a photo and its caption explain themselves. Otherwise a line as wide above them is their headings.
            above, cells = ([*filter(None, _cells(each, separator))] for each in (lines[place - 1], line))
            if place and len(above) >= len(cells) and (len(cells) > 2 or not _names_a_photo(cells[0])):
                ranks[place - 1, separator] = max(ranks[place - 1, separator], _SOME_HEADINGS)
            break
    return max(ranks, key=ranks.__getitem__, default=(0, ","))


def _rank(cells: list[str]) -> int:
    """How surely a table begins with these cells."""
    columns, is_wide = {*map(_column_name, cells)}, sum(map(bool, cells)) > 1
    has_file, has_caption = (not columns.isdisjoint(known) for known in (FILE_COLUMNS, CAPTION_COLUMNS))
    if any(map(_names_a_photo, cells)):
        return _ROW if len(cells) > 1 else _ONE_PHOTO
    if is_wide and (has_file or has_caption):
        return _HEADINGS if has_file and has_caption else _SOME_HEADINGS
    return _ONE_HEADING if has_file else _TITLE if any(map(str.strip, cells)) else _BLANK


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:10_000].rstrip("\r\n")], delimiter=separator, skipinitialspace=True), [])


def _records(lines: list[str], start: int, separator: str, unquoted: bool, path: Path) -> Iterator[Record]:
    quoting: Literal[0, 3] = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting)
    end = start
    while end < len(lines):
        begin = end
        try:
            cells = next(reader)
        except csv.Error as error:
            line, is_closed = lines[begin], start + reader.line_num == begin + 1
            if is_closed and re.search(rf'"[^"]+" *[^"{separator}\s]', line):  # as typed in: "Stop" sign on a road
                cells = [cell.lstrip(" ") for cell in line.rstrip("\r\n").split(separator)]
            elif is_closed and line.count('"') % 2 == 0:  # a space after the closing mark
                cells = _cells(line, separator)
            else:
                raise UserError(f"{path}, line {begin + 1}: {error}. Check its quotation marks.") from None
        end = start + reader.line_num
        yield Record(cells, "".join(lines[begin:end]))


def _column_name(heading: str) -> str:
    return "_".join(heading.lower().split())


def _names_a_photo(cell: str) -> bool:
    return re.sub(r"#\d+$", "", cell.strip()).lower().endswith(SUFFIXES)
