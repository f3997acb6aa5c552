"""Reading and editing `psnoc.toml`, with the migrations that bring an older one up to date."""

import os
import shutil
import sqlite3
import tomllib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock

from synth.core.atomic import atomic_path
from synth.core.errors import UserError
from synth.core.layering import read_toml
from synth.core.text_files import decoded, read_bytes, read_text
from synth.settings import preset_for

FORMAT = 2


def read_settings(path: Path) -> dict[str, Any]:
    """The file's values, less `format`. An older file is migrated: on disk if it may be written, else in memory."""
    values = read_toml(path, FORMAT)
    if tomllib.loads(read_text(path)).get("format", 1) == FORMAT:
        return values
    if os.access(path, os.W_OK):
        with suppress(OSError, UserError), editing(path):
            pass
    values = _migrated(read_text(path), path.parent).unwrap()
    del values["format"]
    return values


@contextmanager
def editing(path: Path) -> Iterator[tomlkit.TOMLDocument]:
    """Yield the file, migrated, and save what the block changes. Comments, encoding and permissions stay."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        text, encoding = decoded(read_bytes(path), path) if path.exists() else ("", "utf-8")
        yield (document := _migrated(text or f"format = {FORMAT}\n", path.parent))
        if (edited := tomlkit.dumps(document)) != text:
            try:
                data = edited.encode(encoding)
            except UnicodeEncodeError:
                data = edited.encode()
            with atomic_path(path.resolve()) as unfinished:
                unfinished.write_bytes(data)
                if path.exists():
                    shutil.copymode(path, unfinished)


def _migrated(text: str, root: Path) -> tomlkit.TOMLDocument:
    document = tomlkit.parse(text)
    for number in range(max(1, document.get("format", 1)) + 1, FORMAT + 1):
        document = _MIGRATIONS[number](document, root)
        document["format"] = number
    return document


def _drop_editions(document: tomlkit.TOMLDocument, root: Path) -> tomlkit.TOMLDocument:
    """Also record the preset, which the first release chose anew on every run."""
    removed = {
        "generate": ("version", "filters", "reserve_candidates"),
        "train": ("momentum",),
        "step3": ("baseline", "contrast", "missed_repeats", "label_bonus"),
    }
    notes = []
    for name, keys in {"": ("edition",), **removed}.items():
        table: Any = document.get(name) if name else document
        for key in keys:
            if isinstance(table, dict) and key in table:
                item = table.item(key) if hasattr(table, "item") else tomlkit.item(table[key])
                if name or item.trivia.comment:
                    line = f"{name}.{key} = {item.as_string()} {item.trivia.comment}".strip(". ")
                    notes.append(f"# No longer a setting: {' '.join(line.split())}")
                del table[key]
    if isinstance(step3 := document.get("step3"), dict) and step3.get("hint") == "missed":
        step3["hint"] = True
    if "data" in document and "preset" not in document and (catalog := root / "catalog.sqlite").is_file():
        with suppress(sqlite3.Error), closing(sqlite3.connect(catalog)) as connection:
            (paired,) = connection.execute("SELECT count(*) FROM photos WHERE part = 'paired'").fetchone()
            document["preset"] = preset_for(paired)
    text = tomlkit.dumps(document)
    line_end = "\r\n" if "\r\n" in text else "\n"
    return tomlkit.parse(line_end.join([text, *notes, ""])) if notes else document


# For each format, what makes it from the one before.
_MIGRATIONS = {2: _drop_editions}
