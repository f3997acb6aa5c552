import json
from pathlib import Path

import pytest

from synth.core.errors import UserError
from synth.publishing.destination import UNFINISHED, replacing

OLD = {"images/a.jpg": "a", "images/b.jpg": "b", "index.json": "a b"}
NEW = {"images/b.jpg": "B", "images/c.jpg": "c", "index.json": "b c"}


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def publish(out, files, shared=False):
    with replacing(out.parent, out, ".manifest", shared=shared) as folder:
        put(folder, files)


def held(out):
    files = (path for path in out.rglob("*") if path.is_file() and path.name != ".manifest")
    return {path.relative_to(out).as_posix(): path.read_text() for path in files}


@pytest.fixture
def out(tmp_path):
    publish(tmp_path / "out", OLD)
    return tmp_path / "out"


def test_only_our_own_files_are_replaced(out):
    users = {"notes.txt": "mine", "images/mine.jpg": "mine", ".git/HEAD": "mine"}
    put(out, users)
    publish(out, NEW)
    assert held(out) == NEW | users


@pytest.mark.parametrize(
    ("name", "message"),
    [("index.json", "has changed"), ("images/a.jpg", "has changed"), ("images/c.jpg", "in the way")],
)
def test_a_file_of_the_users_stops_everything(out, name, message):
    put(out, {name: "mine"})
    with pytest.raises(UserError, match=message):
        publish(out, NEW)
    assert held(out) == OLD | {name: "mine"}


@pytest.mark.parametrize(("name", "shared"), [(".git/HEAD", False), ("Thumbs.db", False), ("notes.txt", True)])
def test_a_first_write_goes_beside_hidden_files_or_into_a_shared_folder(tmp_path, name, shared):
    put(tmp_path / "out", {name: "mine"})
    publish(tmp_path / "out", NEW, shared)
    assert held(tmp_path / "out") == NEW | {name: "mine"}


def test_a_file_is_no_destination(tmp_path):
    put(tmp_path, {"out": "mine"})
    with pytest.raises(UserError, match="is a file"):
        publish(tmp_path / "out", NEW)


@pytest.mark.parametrize(("text", "message"), [('{"format": 2}', "Upgrade psnoc"), ("{", "damaged")])
def test_an_unreadable_manifest_is_refused(out, text, message):
    put(out, {".manifest": text})
    with pytest.raises(UserError, match=message):
        publish(out, NEW)
    assert held(out) == OLD


def test_pictures_moved_elsewhere_and_linked_back_are_not_deleted(out):
    elsewhere = (out / "images").rename(out.parent / "elsewhere")
    (out / "images").symlink_to(elsewhere)
    with pytest.raises(UserError, match="has changed"):
        publish(out, NEW)
    assert held(elsewhere) == {"a.jpg": "a", "b.jpg": "b"}


def test_what_a_killed_run_left_is_cleared(out):
    put(out / UNFINISHED, {"images/half.jpg": ""})
    publish(out, NEW)
    assert held(out) == NEW


def test_a_second_writer_is_refused(out):
    with replacing(out.parent, out, ".manifest", shared=False) as folder:
        put(folder, NEW)
        with pytest.raises(UserError, match="Wait for it"):
            publish(out, OLD)
    assert held(out) == NEW


@pytest.mark.parametrize("moves", range(5))
def test_a_swap_cut_short_is_finished_by_the_same_command(out, monkeypatch, moves):
    replace, allowed = Path.replace, iter(range(moves))

    def failing(path, target):
        if next(allowed, None) is None:
            raise OSError("No space left on device")
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises((OSError, UserError), match=r"No space|disk is full"):
        patch.setattr(Path, "replace", failing)
        publish(out, NEW)
    assert held(out) == OLD or "index.json" not in held(out)
    publish(out, NEW)
    assert held(out) == NEW
    assert set(json.loads((out / ".manifest").read_text())["files"]) == set(NEW)
