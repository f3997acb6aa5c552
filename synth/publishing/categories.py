"""The classes of an export, named and numbered as in the user's own annotations, so that the two can be merged."""

from typing import Any, NamedTuple

import msgspec

from synth.core.text_files import read_text
from synth.data.coco import id_or_none
from synth.data.readers.table import COCO, files_in
from synth.publishing.curated_set import CuratedSet


class Category(NamedTuple):
    id: int
    name: str


class _Classes(msgspec.Struct):
    categories: list[dict[str, Any]] | None = None


def categories_of(curated: CuratedSet) -> dict[str, Category]:
    """By the lexicon's name. A class that has no whole number of its own, such as an added one, gets a new one."""
    names: dict[str, str] = {}
    numbers: dict[str, int] = {}
    data = curated.catalog.sources.coco
    for path in files_in(data, {COCO} & {*curated.catalog.formats}) if data else ():
        try:
            listed = msgspec.json.decode(read_text(path), type=_Classes).categories or []
        except (msgspec.DecodeError, RecursionError):
            continue  # no COCO file, so `synth init` took no classes from it either
        for entry in listed:
            if entry.get("name") is None:
                continue
            name, number = curated.catalog.lexicon.canonical(str(entry["name"])), id_or_none(entry.get("id"))
            names.setdefault(name, str(entry["name"]).strip())
            if isinstance(number, int) and number not in numbers.values():
                numbers.setdefault(name, number)
    for name in sorted({box.category for kept in curated.pairs for box in kept.pair.boxes}.union(names)):
        numbers.setdefault(name, max(numbers.values(), default=0) + 1)
    names.update(curated.catalog.renaming.words)
    return {name: Category(number, names.get(name, name)) for name, number in numbers.items()}
