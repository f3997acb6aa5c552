import os
import re
import sqlite3
from contextlib import closing

import pytest

from synth.core.errors import UserError
from synth.core.layering import parse_assignments
from synth.workspace import Workspace


def test_set_wins_over_the_file_which_wins_over_the_preset(workspace):
    assert workspace.settings.generate.k == 120
    with (workspace.root / "psnoc.toml").open("a") as file:
        file.write("\n[generate]\nk = 7\nseed = 3\n")
    overrides = parse_assignments(("generate.seed=4", "generate.recipe=paper"))
    generate = Workspace.open(workspace.root, overrides).settings.generate
    assert (generate.k, generate.seed, generate.recipe) == (7, 4, "paper")


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("generate.recipie=paper", "Did you mean 'generate.recipe'"),
        ("generate.k=0", "'generate.k': Input should be greater than 0"),
        ("generate.k", "has no value"),
        ("preset=huge", "'huge' is not a preset"),
    ],
)
def test_a_wrong_setting_is_named(workspace, assignment, message):
    with pytest.raises(UserError, match=message):
        _ = Workspace.open(workspace.root, parse_assignments((assignment,))).settings


def test_a_workspace_is_found_from_below_and_a_newer_one_is_refused(workspace, monkeypatch):
    (workspace.root / "deep/er").mkdir(parents=True)
    monkeypatch.chdir(workspace.root / "deep/er")
    assert Workspace.open().root == workspace.root
    path = workspace.root / "psnoc.toml"
    path.write_text(path.read_text().replace("format = 2", "format = 3"))
    with pytest.raises(UserError, match="has format 3"):
        _ = Workspace.open().settings


OLD_FILE = """# Mes réglages
format = 1
edition = 2
step3.label_bonus = 2 # helped once

[data]
coco = "photos"  # on the server

[generate]
version = 2
# few, for speed
k = 7
filters = false  # to see the worst

[step2]
rate = 0.1
"""


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_an_older_file_is_migrated_and_keeps_the_users_text(workspace, encoding, line_end):
    path = workspace.root / "psnoc.toml"
    path.write_text(OLD_FILE, encoding, newline=line_end)
    path.chmod(0o600)
    values = Workspace.open(workspace.root).user_settings
    assert {key: value for key, value in values.items() if value} == {
        "preset": "small",
        "data": {"coco": "photos"},
        "generate": {"k": 7},
        "step2": {"rate": 0.1},
    }
    migrated = path.read_bytes()
    assert migrated.startswith("# Mes réglages".encode(encoding)) and path.stat().st_mode & 0o777 == 0o600
    assert all(comment.encode() in migrated for comment in re.findall("# [a-z].*", OLD_FILE))
    assert b"format = 2" in migrated and b"edition" not in migrated
    assert Workspace.open(workspace.root).user_settings.get("generate") == {"k": 7}
    assert path.read_bytes() == migrated


@pytest.mark.parametrize(
    "text",
    [
        'step3 = { hint = "missed", contrast = 0.3, alpha = 2 }',
        'step3.hint = "missed"\nformat = 1\nstep3.contrast = 0.3\nstep3.alpha = 2',
        '[step3]\ncontrast = 0.3\nhint = "missed"\nmissed_repeats = true\nalpha = 2',
    ],
)
def test_removed_keys_go_however_their_table_is_written(tmp_path, text):
    (tmp_path / "psnoc.toml").write_text(text)
    for _ in range(2):
        assert Workspace.open(tmp_path).user_settings == {"step3": {"hint": True, "alpha": 2}}


def test_an_older_workspace_that_is_read_only_opens(store, tmp_path, monkeypatch):
    root = tmp_path / "ws"
    root.mkdir()
    (root / "psnoc.toml").write_text(OLD_FILE, "utf-8")
    with store.database.reading() as connection, closing(sqlite3.connect(root / "pairs.sqlite")) as copy:
        connection.backup(copy)
        copy.executescript("ALTER TABLE sets DROP COLUMN paintable; PRAGMA user_version = 2")
    before = {path: path.read_bytes() for path in root.iterdir()}
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not hold root back
    workspace = Workspace.open(root)
    assert workspace.user_settings["generate"] == {"k": 7}
    assert len(workspace.pairs.curated()) == 4 and workspace.pairs.sets()[0].paintable
    with pytest.raises(UserError, match="read-only"):
        workspace.pairs.accept(["a"])
    assert {path: path.read_bytes() for path in root.iterdir()} == before
