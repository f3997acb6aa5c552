"""Lets a package name its public API without importing it, so that `import synth` and `--help` stay quick."""

import importlib
from collections.abc import Callable, Mapping


def lazy_exports(package: str, modules: Mapping[str, str]) -> tuple[list[str], Callable[[str], object]]:
    """A package's `__all__`, and a `__getattr__` that finds each name in its module."""

    def find(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        return getattr(importlib.import_module(modules[name]), name)

    return list(modules), find
