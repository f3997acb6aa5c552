"""Captions with a row for each: Flickr8k's and Flickr30k's files, an imagefolder's metadata, and any like them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from synth.core.errors import UserError
from synth.data.folders import SUFFIXES
from synth.data.readers.folder import Folder, Gathering, split_named
from synth.data.text_files import json_lines, read_text

TABLES = (
    *("metadata.jsonl", "metadata.csv", "captions.txt", "captions.csv", "captions.tsv", "captions.jsonl"),
    *("results.csv", "flickr8k.token.txt", "results_20130124.token"),
)
SPLIT_LISTS = {f"flickr_8k.{word}images.txt": split_named(word) for word in ("train", "dev", "test")}
FILE_COLUMNS = ("file_name", "file", "filename", "image", "image_name", "image_path")
CAPTION_COLUMNS = ("caption", "captions", "text", "comment", "sentence")


def find(folder: Folder) -> list[str]:
    """A results.csv may as well be a detector's training log."""
    tables = [file for file in folder.named(*TABLES) if file.count("/") < 3]
    tables = [
        file
        for file in tables
        if not file.endswith("results.csv") or "image" in read_text(folder.root / file)[:200].lower()
    ]
    return tables and tables + folder.named(*SPLIT_LISTS)


def read(files: list[str], found: Gathering) -> None:
    seen = set()  # Flickr30k comes with the same table twice
    for file in files:
        path = found.folder.root / file
        if split := SPLIT_LISTS.get(path.name.lower()):
            photos = (found.folder.photo_called(name, file) for name in read_text(path).split())
            found.splits.update(dict.fromkeys(filter(None, photos), split))
            continue
        own = set()
        for row in _rows(path):
            name, texts = _cell(row, FILE_COLUMNS, path), _cell(row, CAPTION_COLUMNS, path)
            if (photo := found.photo_called(re.sub(r"#\d+$", "", str(name).strip()), file)) and photo not in seen:
                own.add(photo)
                for text in texts if isinstance(texts, list) else [texts]:
                    found.caption(photo, "" if text is None else str(text))
                if split := split_named(str(row.get("split", ""))):
                    found.splits[photo] = split
        seen |= own


def _cell(row: Mapping[str, Any], columns: tuple[str, ...], path: Path) -> Any:
    if (column := next((each for each in columns if each in row), None)) is None:
        raise UserError(f"{path} has no column {' or '.join(columns[:3])}, only {', '.join(row):.200}. Rename one.")
    return row[column]


def _begins_table(line: str) -> bool:
    cells = [cell.strip().strip('"').partition("#")[0].lower() for cell in re.split("[,;|\t]", line)]
    return any(cell in FILE_COLUMNS or cell.endswith(SUFFIXES) for cell in cells)


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    if path.suffix.lower() == ".jsonl":
        for row in json_lines(path):
            if not isinstance(row, dict):
                raise UserError(f'{path} has a line that is no object. Write each as {{"file_name": …, "text": …}}.')
            yield {key.strip().lower(): value for key, value in row.items()}
        return
    lines = list(io.StringIO(read_text(path).lstrip(), newline=""))
    # A spreadsheet may have a title, or "sep=;", above the headings.
    lines = lines[next((place for place, line in enumerate(lines[:10]) if _begins_table(line)), 0) :]
    first = lines[0] if lines else ""
    separator = found[0] if (found := re.search("[,;|\t]", first)) else ","
    # Flickr's own files quote nothing, so a quotation mark in them belongs to the caption.
    bare = separator == "|" or re.search(r"#\d+\t", first)
    reader = csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
    )
    try:
        rows = [cells for cells in reader if any(map(str.strip, cells))]
    except csv.Error as error:
        raise UserError(f"{path}, line {reader.line_num}: {error}. Check its quotation marks.") from None
    headless = not rows or rows[0][0].partition("#")[0].strip().lower().endswith(SUFFIXES)
    columns = ["file", "caption"] if headless else [cell.strip().lower() for cell in rows.pop(0)]
    for cells in rows:
        if columns[-1] in CAPTION_COLUMNS:
            if separator == "|" and len(cells) == len(columns) - 1:  # one row of Flickr30k lacks its last bar
                cells[-1:] = cells[-1].split(maxsplit=1)
            cells[len(columns) - 1 :] = [f"{separator} ".join(cells[len(columns) - 1 :]).rstrip(f"{separator} ")]
        elif any(map(str.strip, cells[len(columns) :])):
            raise UserError(
                f"{path}: the row of {cells[0]:.80} has more cells than there are headings. Quote its caption."
            )
        yield dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
