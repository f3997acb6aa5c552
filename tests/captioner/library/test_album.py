"""A folder as the app reads it, and the captions that the user edits there."""

import json
import shutil
from pathlib import Path

import pytest

from captioner import Captioner
from captioner.engines.engine import Caption
from captioner.index.store import Index
from captioner.library import album as album_module
from captioner.library.album import Album
from synth import UserError
from synth.workspace import make_if_absent, nearest_root
from tests.captioner.library.conftest import caption, draw, table


def read(album):
    album.rescan()
    with Index.opened(nearest_root()) as index:
        return {Path(each.file).name: each for each in album.photos(index, Captioner().describer)}


def edit(file, text):
    with Index.opened(nearest_root()) as index:
        index.save_edit(index.digest(file), text)


def test_an_album_follows_the_folder_and_the_index_without_captioning(engine):
    album = Album(Path("pics").resolve())
    assert [(each.caption, each.is_due) for each in read(album).values()] == [("", True)] * 3
    Path("pics/broken.png").write_text("not a photo")
    caption("pics", status=1)
    photos = read(album)
    assert [each.caption for each in photos.values()] == [*map(engine.caption_of, (1, 2)), "", engine.caption_of(3)]
    assert photos["broken.png"].last.problem.startswith("This file is not a photo")
    assert not any(each.is_due or each.outdated for each in photos.values())

    draw("pics/a.png", 9)
    Path("pics/b.png").rename("pics/z.png")
    Path("pics/broken.png").unlink()
    engine.fingerprint = "two"
    assert {file: (each.caption, each.outdated) for file, each in read(album).items()} == {
        "a.png": ("", False),
        "z.png": ("Shade 2, by model one.", True),
        "c.png": ("Shade 3, by model one.", True),
    }
    engine.fingerprint = "one"
    assert not read(album)["c.png"].outdated and engine.seen == 3


def test_captions_can_be_read_while_the_engine_is_away(engine, monkeypatch):
    def away(_):
        raise UserError("The server does not answer.")

    caption("pics")
    monkeypatch.setattr(type(engine), "fingerprint", property(away), raising=False)
    shown = read(Album(Path("pics")))["a.png"]
    assert (shown.caption, shown.outdated) == ("Shade 1, by model one.", False)


def test_a_folder_with_too_many_photos_is_refused(engine, monkeypatch):
    monkeypatch.setattr(album_module, "MOST_PHOTOS", 2)
    with pytest.raises(UserError, match="has over 2 photos"):
        read(Album(Path("pics")))


def test_an_edit_is_what_every_output_gets_until_it_is_taken_back(engine):
    engine.caption = lambda photos, _: [Caption(engine.caption_of(each[0, 0, 0]), doubtful=True) for each in photos]
    caption("pics", "--out", "c.csv")
    caption("pics", "--txt")
    assert read(album := Album(Path("pics")))["a.png"].is_doubtful
    edit("pics/a.png", "Mine.")
    assert not read(album)["a.png"].is_doubtful

    Path("pics/a.png").rename("pics/trip/moved.png")
    engine.fingerprint = "two"
    caption("pics", "--out", "c.csv")
    caption("pics", "--txt")
    assert table()[0] == ("pics/trip/moved.png", "Mine.") and Path("pics/trip/moved.txt").read_text() == "Mine.\n"
    assert json.loads(caption("pics/trip/moved.png", "--json").stdout)[0]["caption"] == "Mine."
    assert [each.doubtful for each in Captioner().describe("pics/trip")] == [True, False]

    edit("pics/trip/moved.png", None)
    caption("pics", "--txt")
    assert Path("pics/trip/moved.txt").read_text() == "Shade 1, by model two.\n"


def test_the_latest_edit_counts_inside_and_outside_a_workspace(engine, tmp_path, user_data):
    def said():
        return Captioner().caption("pics/a.png")

    make_if_absent(tmp_path)
    edit("pics/a.png", "Inside.")
    Path("psnoc.toml").rename("away.toml")
    assert said() == "Inside."
    edit("pics/a.png", None)
    Path("away.toml").rename("psnoc.toml")
    assert said() == engine.caption_of(1)
    edit("pics/a.png", "Again.")
    shutil.rmtree(user_data)  # as on the machine to which the workspace has moved
    assert said() == "Again."


@pytest.mark.parametrize(("seconds", "largest"), [(float("inf"), 8), (1e-9, 1)])
def test_batches_stay_within_their_time(engine, seconds, largest):
    for shade in range(10, 50):
        draw(f"many/{shade}.png", shade)
    sizes, write = [], engine.caption
    engine.caption = lambda photos, requests: sizes.append(len(photos)) or write(photos, requests)
    with Index.opened(None) as index:
        assert len([*Captioner().describer(index).described([*map(str, Path("many").iterdir())], (), seconds)]) == 40
    assert max(sizes) == largest
