import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [("synth", {"captioner", "review_app"}), ("captioner", {"review_app"}), ("review_app", {"sqlite3"})],
)
def test_packages_import_only_downwards(package, forbidden):
    imports = {(name, path.name) for path in (ROOT / package).rglob("*.py") for name in imported_packages(path)}
    assert any(name == "synth" for name, _ in imports)
    assert [(name, file) for name, file in imports if name in forbidden] == []


@pytest.mark.parametrize("package", ["synth", "captioner"])
def test_every_public_name_loads_and_is_documented(package):
    module, page = __import__(package), (ROOT / "docs/python.md").read_text(encoding="utf-8")
    for name in module.__all__:
        assert callable(getattr(module, name))
        assert f"`{package}.{name}" in page
