import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from synth.core import events
from synth.data.folders import photos_in, unread_message
from synth.data.own_photos import photo_files
from synth.data.readers.folder import Folder

CLUTTER = [
    "@eaDir/walk.jpg/SYNOPHOTO_THUMB_M.jpg",
    "2024/#recycle/a.jpg",
    "#snapshot/GMT+01-2024.01.01/a.jpg",
    "@Recycle/a.jpg",
    "@Recently-Snapshot/a.jpg",
    ".@__thumb/a.jpg",
    "$RECYCLE.BIN/S-1-5/a.jpg",
    "System Volume Information/a.jpg",
    "__MACOSX/a.jpg",
    "._walk.jpg",
    ".Trashes/501/a.jpg",
    ".Trash-1000/files/a.jpg",
    "lost+found/a.jpg",
    "~snapshot/hourly.0/a.jpg",
    ".stversions/a.jpg",
    "Catalog Previews.lrdata/0/a.jpg",
    "Photos Library.photoslibrary/resources/derivatives/0/a.jpeg",
    "iPhoto Library.photolibrary/Thumbnails/a.jpg",
    "previews/CACHEDIR.TAG",
    "previews/a.jpg",
    "work/pairs/set/a.jpg",
]
KEPT = ["walk.jpg", "#1 dog/a.JPG", "@anna/a.heic", "Photos Library.photoslibrary/originals/0/a.jpeg", "recycle/a.png"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def test_bins_and_thumbnails_are_passed_over_by_every_command(tmp_path):
    make(*CLUTTER, *KEPT, "work/psnoc.toml")
    assert list(photos_in(["."])) == KEPT == Folder(tmp_path).photos
    assert photo_files(tmp_path, tmp_path / "work") == sorted(tmp_path / name for name in KEPT)
    assert list(photos_in(["@Recycle"])) == ["@Recycle/a.jpg"]


def test_links_are_followed_and_each_photo_comes_once_by_its_real_path():
    make("photos/2023/clock.jpg", "disk/2024/duck.jpg", "disk/one.jpg", "private.jpg")
    links = {"2024": "../disk/2024", "2023/all": "..", "up": "..", "0 best": "2023", "unplugged": "../none"}
    links |= {"a.jpg": "2023/clock.jpg", "b.jpg": "../disk/one.jpg", "dead.jpg": "none", "self.jpg": "self.jpg"}
    for name, target in links.items():
        Path("photos", name).symlink_to(target)
    Path("disk/2024/back").symlink_to("../../photos")
    os.mkfifo("photos/pipe.jpg")
    errors = []
    assert list(photos_in(["photos"], errors.append)) == [
        "photos/2023/clock.jpg",
        "photos/2024/duck.jpg",
        "photos/b.jpg",
    ]
    assert not errors
    real = ["photos/2023/clock.jpg", "disk/one.jpg", "disk/2024/duck.jpg"]
    assert list(photos_in(["photos/2024", "photos/a.jpg", "photos", "disk"])) == real


def test_overlapping_places_give_each_photo_once(tmp_path):
    make("a/1.jpg", "a/b/2.jpg", "a/b/3.jpg")
    places = ["./a/b/3.jpg", "a/b/", tmp_path / "a", "a", "a/1.jpg", "absent.jpg"]
    assert list(photos_in(places)) == ["./a/b/3.jpg", "a/b/2.jpg", f"{tmp_path}/a/1.jpg", "absent.jpg"]


@pytest.mark.parametrize(
    "pattern",
    [
        "[2019] Léa",
        "*léa",
        "old/*",
        "old/",
        "./old",
        "photos/old",
        "{top}/photos/old",
        "*.png",
        "**/b.PNG",
        "old/*/b.*",
    ],
)
def test_exclude_takes_a_name_or_a_path(pattern, tmp_path):
    make("photos/a.jpg", unicodedata.normalize("NFD", "photos/old/[2019] Léa/b.PNG"))
    assert list(photos_in(["photos"], exclude=[pattern.format(top=tmp_path)])) == ["photos/a.jpg"]
    assert len(list(photos_in(["photos"], exclude=["photos", "ol"]))) == 2


def test_pictures_that_are_not_read_are_counted_and_named(coco, tmp_path):
    make("p/a.jpg", "p/a.CR2", "p/b.cr2", "p/c.psd", "p/d.tga", "p/notes.txt", "p/raw", "p/@eaDir/e.nef")
    unread, heard = [], []
    assert list(photos_in(["p", "p"], unread=unread.append)) == ["p/a.jpg"]
    assert "4 pictures" in (message := unread_message(unread))
    assert "2 .cr2 (camera RAW), 1 .psd (image editor), 1 .tga, such as p/a.CR2" in message
    make(coco.root / "images/9.jp2")
    with events.listening(lambda event: heard.append(event.text)):
        photo_files(Path("p"), tmp_path)
        coco.init()
    assert message in heard and any("1 .jp2 (JPEG 2000)" in text for text in heard)


def test_the_walk_imports_no_image_library():
    code = "import sys, synth.data.folders; sys.exit(bool({'PIL', 'numpy', 'imagecodecs'} & {*sys.modules}))"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[3])
