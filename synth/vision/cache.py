"""Keeps each model in memory once it is loaded, for as long as the process lives."""

from collections.abc import Callable
from threading import RLock
from typing import Any, ParamSpec, TypeVar

from synth.core.pretrained import Pretrained

P = ParamSpec("P")
T = TypeVar("T")

_models: dict[object, Any] = {}
_lock = RLock()


def loaded(load: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """`load(...)`, or what it gave before. A `Pretrained` among `args` counts by its name and its revision."""

    def key() -> object:
        return (
            load,
            repr([(each.name, each.revision) if isinstance(each, Pretrained) else each for each in args]),
            repr(kwargs),
        )

    with _lock:
        if key() not in _models:
            model = load(*args, **kwargs)
            _models[key()] = model  # asked again, since a model that had to be fetched has a revision only now
        found: T = _models[key()]
        return found
