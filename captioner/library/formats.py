"""The files that hold many captions. Each has a row for each photo, and a user may have edited it or added columns."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from captioner.library.descriptions import Description
from synth.core.errors import UserError
from synth.core.text_files import read_text

Row = dict[str, Any]

# A spreadsheet would run a cell that begins like this. Behind an apostrophe it stays text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_COCO_NAME = re.compile(r"(?:COCO_\w+_)?(\d{12})")


@dataclass(frozen=True)
class Format:
    row_of: Callable[[Description], Row]
    parse: Callable[[str], Iterable[Row]]
    write: Callable[[IO[str], Sequence[str], Iterable[Row]], None]  # with all the columns
    file_key: str = "file"
    caption_key: str = "caption"
    stays_inside: bool = False  # its paths must lead down from its own folder

    def read(self, path: Path) -> Iterator[Row]:
        try:
            for number, row in enumerate(self.parse(read_text(path)), 1):
                if not isinstance(row, dict) or not isinstance(row.get(self.file_key), str):
                    raise ValueError(f"row {number} has no '{self.file_key}'")
                yield row
        except (ValueError, TypeError, csv.Error) as error:
            raise UserError(
                f"{path} is there already, and is not a file of captions that psnoc can add to: {error}. "
                "It is untouched. Choose another --out, or move it away."
            ) from None


def format_of(path: Path) -> Format:
    if (found := _FORMATS.get(path.name.lower()) or _FORMATS.get(path.suffix.lower())) is None:
        raise UserError(f"{path} has no suffix that psnoc writes. Use .csv, .jsonl or .json, or pass --txt.")
    return found


def _parse_csv(text: str) -> Iterator[Row]:
    # A spreadsheet saves with the separator of its user's language, which Excel may announce.
    text = re.sub(r"\Asep=.[\r\n]+", "", text)
    separator = max(",;\t", key=re.split("[\r\n]", text, maxsplit=1)[0].count)
    reader = csv.DictReader(
        io.StringIO(text, newline=""), delimiter=separator, restval="", skipinitialspace=True, strict=True
    )
    ours = Description("").row()
    reader.fieldnames = [key if (key := each.strip().lower()) in ours else each for each in reader.fieldnames or ()]
    if text.strip() and "file" not in reader.fieldnames:
        raise ValueError("its first line has no heading 'file'")
    if len({*reader.fieldnames}) < len(reader.fieldnames):
        raise ValueError("two columns have the same heading")
    for row in reader:
        if None in row:
            raise ValueError(f"line {reader.line_num} has more cells than there are headings")
        if any(map(str.strip, row.values())):
            yield row


def _csv_row(description: Description) -> Row:
    cells = {
        "caption": description.caption,
        "names": "; ".join(description.names),
        "confidence": "; ".join(map(str, description.confidence)),
    }
    file = "./" + description.file if _FORMULA.match(description.file) else description.file
    return {"file": file} | {key: "'" + cell if _FORMULA.match(cell) else cell for key, cell in cells.items()}


def _write_csv(file: IO[str], columns: Sequence[str], rows: Iterable[Row]) -> None:
    writer = csv.DictWriter(file, columns)
    writer.writeheader()
    writer.writerows(rows)


def _parse_lines(text: str) -> Iterator[Row]:
    if text.lstrip().startswith("["):
        raise ValueError("it holds a JSON list, not JSON lines")
    return (json.loads(line) for line in io.StringIO(text, newline=None) if line.strip())


def _write_lines(file: IO[str], _: Sequence[str], rows: Iterable[Row]) -> None:
    file.writelines(json.dumps(row) + "\n" for row in rows)


def write_array(file: IO[str], _: Sequence[str], rows: Iterable[Row]) -> None:
    separator = "["
    for row in rows:
        file.write(f"{separator}\n{json.dumps(row)}")
        separator = ","
    file.write("[]\n" if separator == "[" else "\n]\n")


def _coco_row(description: Description) -> Row:
    number = _COCO_NAME.fullmatch(Path(description.file).stem)
    return {"image_id": int(number[1]) if number else description.file, **description.row()}


def _imagefolder_row(description: Description) -> Row:
    row = description.row()
    return {"file_name": row.pop("file"), "text": row.pop("caption"), **row}


_FORMATS = {
    "metadata.jsonl": Format(_imagefolder_row, _parse_lines, _write_lines, "file_name", "text", stays_inside=True),
    ".csv": Format(_csv_row, _parse_csv, _write_csv),
    ".jsonl": Format(Description.row, _parse_lines, _write_lines),
    ".json": Format(_coco_row, lambda text: json.loads(text.strip() or "[]"), write_array),
}
