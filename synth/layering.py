"""How settings are put together: a preset, then `psnoc.toml`, then `--set key=value`."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from synth.errors import UserError


class Section(BaseModel):
    """A frozen table of settings."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


S = TypeVar("S", bound=Section)


def parse_assignments(assignments: tuple[str, ...]) -> dict[str, Any]:
    """Turn ("step3.alpha=2",) into {"step3": {"alpha": 2}}. A value that is not TOML is a string."""
    tables: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise UserError(f"--set {assignment} has no value. Write it as --set key=value.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        for part in reversed(key.strip().split(".")):
            value = {part: value}
        tables = merged(tables, value)
    return tables


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_tables = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            result[key] = merged(result[key], value) if both_tables else value
    return result


def validated(schema: type[S], values: Mapping[str, Any], source: str) -> S:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(map(str, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                nearest = difflib.get_close_matches(key, list(_keys(schema)), n=1, cutoff=0)
                faults.append(f"'{key}' is not a setting. Did you mean '{nearest[0]}'?")
            else:
                faults.append(f"'{key}': {fault['msg']}.")
        raise UserError(f"In {source}: {' '.join(faults)}") from None


def _keys(schema: type[BaseModel]) -> Iterator[str]:
    for name, field in schema.model_fields.items():
        yield name
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from (f"{name}.{key}" for key in _keys(field.annotation))
