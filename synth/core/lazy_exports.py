"""Lets a package name its public API without importing it, so that `import synth` and `--help` stay quick."""

import ast
import importlib
from collections.abc import Callable
from pathlib import Path


def lazy_exports(package: str, file: str) -> tuple[list[str], Callable[[str], object]]:
    """A package's `__all__` and `__getattr__`, for the names that `file` imports under `if TYPE_CHECKING`."""
    [block] = (node for node in ast.parse(Path(file).read_bytes()).body if isinstance(node, ast.If))
    imports = (line for line in block.body if isinstance(line, ast.ImportFrom))
    modules = {alias.name: str(line.module) for line in imports for alias in line.names}

    def find(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        return getattr(importlib.import_module(modules[name]), name)

    return sorted(modules), find
