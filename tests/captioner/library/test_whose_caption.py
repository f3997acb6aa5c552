"""Rows follow their photos, and psnoc's captions stay psnoc's."""

import json
import multiprocessing
import os
import shutil
import signal
from pathlib import Path

import pytest

from captioner import Captioner
from synth import listening
from synth.workspace import make_if_absent
from tests.captioner.library.conftest import caption, counts, draw, edit, table

pytestmark = pytest.mark.usefixtures("engine")


def held_by_excel(*_):
    raise PermissionError(13, "Permission denied")


def test_a_folder_is_renamed_and_a_subfolder_moved(engine):
    caption(Path("pics").absolute(), "--out", "pics/c.csv")
    assert [file for file, _ in table("pics/c.csv")] == ["a.png", "b.png", "trip/c.png"]
    edit("pics/c.csv", "Shade 3", "Mine")
    Path("pics").rename("photos")
    Path("photos/trip").rename("photos/Rome")
    assert (counts(Path("photos").absolute(), "--out", "photos/c.csv"), engine.seen) == ((0, 2, 1), 3)
    assert table("photos/c.csv")[2:] == [("Rome/c.png", "Mine, by model one.")]


@pytest.mark.parametrize("given", [str, os.path.abspath])
def test_rows_outside_the_folder_follow_a_copy_to_another_disk(given, engine):
    Path("out").mkdir()
    caption(given("pics"), "--out", "out/c.csv")
    edit("out/c.csv", "Shade 1", "Mine")
    shutil.copytree("pics", "disk", copy_function=shutil.copyfile)
    shutil.rmtree("pics")
    assert (counts(given("disk"), "--out", "out/c.csv"), engine.seen) == ((0, 2, 1), 3)
    assert [Path("out", file).is_file() for file, _ in table("out/c.csv")] == [True] * 3


def test_edits_follow_photos_that_swap_their_names(engine):
    caption("pics", "--out", "c.csv")
    edit("c.csv", "Shade 1", "Mine")
    for old, new in ("ax", "ba", "xb"):
        Path(f"pics/{old}.png").rename(f"pics/{new}.png")
    for _ in range(2):
        caption("pics", "--out", "c.csv")
        assert sorted(table())[:2] == [("pics/a.png", engine.caption_of(2)), ("pics/b.png", "Mine, by model one.")]


@pytest.mark.parametrize("into", [("--out", "c.csv"), ("--txt",)])
@pytest.mark.parametrize("between", ["nothing", "a run to the screen", "a failed save"])
def test_edits_follow_photos_that_are_numbered_anew(into, between, engine, monkeypatch):
    def text_of(name):
        return Path(f"pics/{name}.txt").read_text().strip() if "--txt" in into else dict(table())[f"pics/{name}.png"]

    caption("pics", *into)
    for name, shade in (("a", 1), ("b", 2)):
        edit(f"pics/{name}.txt" if "--txt" in into else "c.csv", engine.caption_of(shade), f"Mine {shade}")
    for old, new in ("bd", "ab"):
        Path(f"pics/{old}.png").rename(f"pics/{new}.png")
    draw("pics/a.png", 9)
    if between == "a run to the screen":
        caption("pics")
    elif between == "a failed save":
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", held_by_excel)
            caption("pics", *into, status=1)
    for _ in range(2):
        caption("pics", *into)
        assert [*map(text_of, "abd")] == [engine.caption_of(9), "Mine 1", "Mine 2"]


def test_text_files_follow_photos_that_swap_their_names():
    caption("pics", "--txt")
    for name in "ab":
        Path(f"pics/{name}.txt").write_text(f"Was {name}")
    for old, new in ("ax", "ba", "xb"):
        Path(f"pics/{old}.png").rename(f"pics/{new}.png")
    caption("pics", "--txt")
    assert {path.name: path.read_text() for path in Path("pics").glob("*.txt")} == {"a.txt": "Was b", "b.txt": "Was a"}


def test_the_table_itself_moves_among_the_photos(engine):
    caption("pics", "--out", "c.csv")
    edit("c.csv", f'"{engine.caption_of(1)}"', "Rex, asleep, at home")
    Path("c.csv").rename("pics/c.csv")
    assert counts("pics", "--out", "pics/c.csv") == (0, 2, 1)
    assert len(table("pics/c.csv")) == 3 and "\na.png,Rex, asleep, at home," in Path("pics/c.csv").read_text()


def test_a_copy_gets_its_own_row_and_a_deleted_photo_keeps_its_row(engine):
    caption("pics", "--out", "c.csv")
    shutil.copy("pics/a.png", "pics/again.png")
    Path("pics/b.png").unlink()
    assert (counts("pics", "--out", "c.csv"), engine.seen, len(table())) == ((1, 2, 0), 3, 4)


def test_a_text_file_follows_its_photo(engine):
    caption("pics", "--txt")
    Path("pics/a.txt").write_text("Mine")
    for name in "ab":
        Path(f"pics/{name}.png").rename(f"pics/trip/{name}2.png")
    assert (counts("pics", "--txt"), engine.seen) == ((0, 2, 1), 3)
    assert Path("pics/trip/a2.txt").read_text() == "Mine" and not Path("pics/b.txt").exists()


def test_a_caption_copied_from_another_row_is_the_users(engine):
    caption("pics", "--out", "c.csv")
    edit("c.csv", "Shade 2", "Shade 1")
    engine.fingerprint = "two"
    assert counts("pics", "--out", "c.csv") == (2, 0, 1)


@pytest.mark.parametrize("into", [("--out", "c.csv"), ("--txt",)])
@pytest.mark.parametrize("change", ["none", "becomes a workspace", "moves to another machine", "is left"])
def test_stale_captions_are_renewed_wherever_the_run_is(change, into, engine, user_data, tmp_path, monkeypatch):
    if change in ("moves to another machine", "is left"):
        make_if_absent(tmp_path)
    caption("pics", *into)
    if change == "becomes a workspace":
        make_if_absent(tmp_path)
    elif change == "is left":
        Path("psnoc.toml").unlink()
    elif change != "none":
        shutil.rmtree(user_data)
        monkeypatch.chdir(shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}-moved")))
    assert counts("pics", *into)[2] == 0
    engine.fingerprint = "two"
    draw("pics/a.png", 9)
    assert counts("pics", *into) == (3, 0, 0)


def test_a_failed_save_leaves_the_old_captions_psnocs(engine, monkeypatch):
    caption("pics", "--out", "c.csv")
    engine.fingerprint = "two"
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", held_by_excel)
        assert "c.csv cannot be written" in caption("pics", "--out", "c.csv", status=1).stderr
    assert (counts("pics", "--out", "c.csv"), engine.seen) == ((3, 0, 0), 6)


def test_text_files_stay_psnocs_after_sigterm(engine):
    def run():
        engine.meanwhile = lambda: engine.seen == 2 and os.kill(os.getpid(), signal.SIGTERM)
        Captioner().write("pics")

    (process := multiprocessing.get_context("fork").Process(target=run)).start()
    process.join()
    assert len([*Path("pics").rglob("*.txt")]) == 2
    engine.fingerprint = "two"
    assert counts("pics", "--txt") == (3, 0, 0)


def test_a_photo_replaced_during_its_batch_is_captioned_again(engine):
    engine.meanwhile = lambda: engine.seen or draw("pics/a.png", 9)
    caption("pics", "--out", "c.csv")
    assert counts("pics", "--out", "c.csv") == (1, 2, 0)
    assert table()[0] == ("pics/a.png", engine.caption_of(9))


def test_a_photo_replaced_after_it_was_hashed_is_not_filed_under_the_old_content(engine):
    shutil.copy("pics/b.png", "b.png")
    Path("c.csv").write_text("file,caption\npics/a.png,\n")  # with a row, all are hashed first
    engine.meanwhile = lambda: engine.seen or draw("pics/b.png", 9)
    caption("pics", "--out", "c.csv")
    assert (table()[1][1], Captioner().caption("b.png")) == (engine.caption_of(9), engine.caption_of(2))


@pytest.mark.parametrize("counted", [1, 5])
def test_what_was_counted_is_saved(counted):
    def stop(event):
        if event.kind == "advance" and event.done >= counted:
            done.append(event.done)
            raise KeyboardInterrupt

    for shade in range(10, 30):
        draw(f"pics/{shade}.png", shade)
    with pytest.raises(KeyboardInterrupt), listening(stop):
        done = []
        Captioner().write("pics", "c.csv")
    assert len(table()) == done[0] < 2 * counted  # a batch at most doubles the count


def test_a_damaged_index_is_set_aside_and_the_captions_stay_psnocs(engine, tmp_path):
    make_if_absent(tmp_path)
    caption("pics", "--out", "c.csv")
    Path("index.sqlite").write_bytes(b"junk" * 999)
    assert "index.sqlite is damaged" in caption("pics", "--out", "c.csv", status=1).stderr
    engine.fingerprint = "two"
    assert counts("pics", "--out", "c.csv") == (3, 0, 0)


def test_excluded_and_unread_files():
    Path("pics/d.NEF").touch()
    result = caption("pics", "--exclude", "trip", "--exclude", "b.*", "--json")
    assert [row["file"] for row in json.loads(result.stdout)] == ["pics/a.png"]
    assert "1 .nef (camera RAW)" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("name", ["metadata.jsonl", "metadata.csv"])
def test_an_imagefolder_loads_in_datasets(name, engine, tmp_path, monkeypatch):
    import datasets

    from captioner.library.descriptions import Description

    def described(self, files, must):
        """One split has names, and the other none."""
        return (Description(each, "Rex is here.", *([["Rex"], [0.9]] if "train" in each else [])) for each in files)

    def loaded():
        for split in ("train", "test"):
            caption(f"set/{split}", "--out", f"set/{split}/{name}")
        cache = tmp_path / f"cache{len([*tmp_path.glob('cache*')])}"
        splits = datasets.load_dataset("imagefolder", data_dir="set", cache_dir=str(cache))
        return sorted((row["image"].getpixel((0, 0))[0], row["text"]) for split in splits.values() for row in split)

    monkeypatch.setattr("captioner.library.describing.Describer.described", described)
    for shade, file in enumerate(("train/a.png", "train/b.png", "train/c.png", "test/d.png")):
        draw(f"set/{file}", shade)
    assert loaded() == [(shade, "Rex is here.") for shade in range(4)]
    Path(f"set/train/{name}").write_text(Path(f"set/train/{name}").read_text().replace("is here", "is mine", 1))
    Path("set/train/a.png").rename("a.png")
    Path("set/train/b.png").unlink()
    assert [shade for shade, _ in loaded()] == [2, 3]
    Path("a.png").rename("set/train/a.png")
    assert loaded()[0] == (0, "Rex is mine.")
    assert "is not under" in caption("pics", "--out", f"set/{name}", status=1).stderr
