"""Captions with a row for each: Flickr8k's and Flickr30k's files, an imagefolder's metadata, and any like them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from synth.core.errors import UserError
from synth.core.text_files import json_lines, read_text
from synth.data.problems import Problems
from synth.data.readers.folder import CocoBuilder, Folder, split_named
from synth.data.tables import CAPTION_COLUMNS, FILE_COLUMNS, parse_table

TABLES = (
    *("metadata.jsonl", "metadata.csv", "captions.txt", "captions.csv", "captions.tsv", "captions.jsonl"),
    *("results.csv", "flickr8k.token.txt", "results_20130124.token"),
)
SPLIT_LISTS = {f"flickr_8k.{word}images.txt": split_named(word) for word in ("train", "dev", "test")}


def find(folder: Folder) -> list[str]:
    tables = [file for file in _tables(folder) if not _is_psnocs(folder.root / file)]
    return tables and tables + folder.named(*SPLIT_LISTS)


def find_psnocs(folder: Folder) -> list[str]:
    """Those from `captioner caption`, which must not push aside captions that people wrote."""
    return [file for file in _tables(folder) if _is_psnocs(folder.root / file)]


def _tables(folder: Folder) -> list[str]:
    """A results.csv may as well be a detector's training log."""
    tables = (file for file in folder.named(*TABLES) if file.count("/") < 3)
    return [file for file in tables if not file.endswith("results.csv") or b"image" in _start(folder.root / file)]


def _is_psnocs(path: Path) -> bool:
    pairs = rb'\b(names|confidence)["\s]*[,;|\t:].*\b(?!\1)(names|confidence)\b'
    return re.search(pairs, _start(path)) is not None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2000).replace(b"\0", b"").lower()


def read(files: list[str], found: CocoBuilder) -> None:
    earlier: set[tuple[str, str]] = set()  # Flickr's sets come with the same captions twice
    for file in files:
        path = found.folder.root / file
        if split := SPLIT_LISTS.get(path.name.lower()):
            photos = (found.folder.photo_called(name, file) for name in read_text(path).split())
            found.splits.update(dict.fromkeys(filter(None, photos), split))
            continue
        own = set()
        for name, texts, split in _entries(path, found.problems):
            if photo := found.photo_called(re.sub(r"#\d+$", "", name), file):
                for text in texts:
                    if (entry := (photo, "".join(text.split()))) not in earlier:
                        own.add(entry)
                        found.caption(photo, text)
                if split:
                    found.splits[photo] = split
        earlier |= own


def _entries(path: Path, problems: Problems) -> Iterator[tuple[str, list[str], str | None]]:
    """Each row's photo, captions and split."""
    rows = list(_rows(path))
    present = list(dict.fromkeys(column for row in rows for column in row))
    file_column, text_column = (
        next((each for each in named if each in present), "") for named in (FILE_COLUMNS, CAPTION_COLUMNS)
    )
    if rows and not (file_column and text_column):
        wanted = " or ".join((CAPTION_COLUMNS if file_column else FILE_COLUMNS)[:3])
        problems.warning(
            "unreadable-file", f"Passed over {path}: it has no column {wanted}, only {', '.join(present):.200}."
        )
        return
    for row in rows:
        name, cell = str(row.get(file_column, "")).strip(), row.get(text_column)
        texts = [str(each or "") for each in (cell if cell and isinstance(cell, list) else [cell])]
        if name.strip("`") or any(texts):  # a table that was pasted from a chat ends with its fence
            yield name, texts, split_named(str(row.get("split", "")))


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    if path.suffix.lower() == ".jsonl":
        for row in json_lines(read_text(path), path):
            if not isinstance(row, dict):
                raise UserError(f'{path} has a line that is no object. Write each as {{"file_name": …, "text": …}}.')
            yield {key.strip().lower(): value for key, value in row.items()}
        return
    table = parse_table(read_text(path), path)
    columns, separator = table.columns, table.separator
    for cells in table.rows():
        if columns[-1] in CAPTION_COLUMNS:
            if separator == "|" and len(cells) == len(columns) - 1:  # one row of Flickr30k lacks its last bar
                cells[-1:] = cells[-1].split(maxsplit=1)
            cells[len(columns) - 1 :] = [f"{separator} ".join(cells[len(columns) - 1 :]).rstrip(f"{separator} ")]
        elif any(map(str.strip, cells[len(columns) :])):
            raise UserError(
                f"{path}: the row of {cells[0]:.80} has more cells than there are headings. Quote its caption."
            )
        row = dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
        yield row | ({"file": row[table.file_column]} if table.file_column else {})
