"""How settings are put together: a preset, then `psnoc.toml`, then `--set key=value`."""

import difflib
import json
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from synth.core.errors import UserError, refuse_newer_format
from synth.core.text_files import read_text

MOST_LEVELS = 20  # of tables and lists within each other


class Section(BaseModel):
    """A frozen table of settings."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    may_change: ClassVar[tuple[str, ...]] = ()  # the keys that may still change after step I has fixed the table


S = TypeVar("S", bound=Section)


def read_toml(path: Path, supported_format: int) -> dict[str, Any]:
    """A file that users edit, less its `format` key."""
    try:
        values = _parsed(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}. Correct the file.") from None
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to hold settings. Correct the file.") from None
    if not isinstance(version := values.pop("format", supported_format), int):
        raise UserError(f"{path}: 'format' must be a whole number. Restore `format = {supported_format}`.")
    refuse_newer_format(path, version, supported_format)
    return values


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn ("step3.alpha=2",) into {"step3": {"alpha": 2}}. A value that is not TOML is a string."""
    tables: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise UserError(f"--set {assignment} has no value. Write it as --set key=value.")
        try:
            value = _parsed(f"value = {text}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            value = text
        for part in reversed(key.strip().split(".", MOST_LEVELS)):
            value = {part: value}
        tables = merged(tables, value)
    return tables


def as_assignments(tables: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """The inverse of `parse_assignments`."""
    for key, value in tables.items():
        if isinstance(value, Mapping):
            yield from as_assignments(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={json.dumps(value, ensure_ascii=False)}"


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_tables = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            result[key] = merged(result[key], value) if both_tables else value
    return result


def validated(schema: type[S], values: Mapping[str, Any], source: str, *table: str) -> S:
    """`table` names where `values` stand in the file."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(map(str, (*table, *fault["loc"])))
            if fault["type"] == "extra_forbidden":
                nearest = difflib.get_close_matches(
                    key, [".".join((*table, each)) for each in _keys(schema)], n=1, cutoff=0
                )
                faults.append(f"'{key}' is not a setting. Did you mean '{nearest[0]}'?")
            else:
                faults.append(f"'{key}': {fault['msg']}.")
        raise UserError(f"In {source}: {' '.join(faults)}") from None


def _parsed(text: str) -> dict[str, Any]:
    """tomllib reads a dotted key of any depth, which would overflow the stack of whatever walks the tables."""
    level: list[Any] = [values := tomllib.loads(text)]
    for _ in range(MOST_LEVELS):
        nested = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [child for children in nested for child in children]
    if level:
        raise RecursionError
    return values


def _keys(schema: type[BaseModel]) -> Iterator[str]:
    for name, field in schema.model_fields.items():
        yield name
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from (f"{name}.{key}" for key in _keys(field.annotation))
