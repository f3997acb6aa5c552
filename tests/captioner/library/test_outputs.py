"""Text files for training sets, and the mark on a doubtful caption."""

import csv
import json
from pathlib import Path

import pytest

from captioner.engines.engine import Caption
from tests.captioner.library.conftest import caption, counts, edit

pytestmark = pytest.mark.usefixtures("engine")


def test_a_prefix_can_change_without_a_new_caption_and_an_edit_stays(engine):
    assert counts("pics", "--txt", "--prefix", "ohwx,", "--suffix", "caption") == (3, 0, 0)
    assert Path("pics/a.caption").read_text() == f"ohwx, {engine.caption_of(1)}\n" and not Path("pics/a.txt").exists()
    edit("pics/b.caption", "Shade", "Mine")
    assert (counts("pics", "--txt", "--prefix", "sks ", "--suffix", ".caption"), engine.seen) == ((2, 0, 1), 3)
    assert Path("pics/a.caption").read_text() == f"sks {engine.caption_of(1)}\n"


@pytest.mark.parametrize("suffix", [".png", ".x.JPG", ".xmp", ".nef", "", "../a", ".a/b"])
def test_a_suffix_that_could_harm_a_photo_is_refused(suffix):
    before = sorted(Path().rglob("*"))
    assert "caption" in caption("pics", "--txt", "--suffix", suffix, "--overwrite", status=1).stderr
    assert sorted(Path().rglob("*")) == before


def test_a_prefix_needs_text_files():
    assert "Add --txt" in caption("pics", "--out", "c.csv", "--prefix", "ohwx", status=1).stderr


def test_texts_that_are_renamed_with_their_photos_stay_with_them(engine):
    caption("pics", "--txt")
    for name in "ab":
        Path(f"pics/{name}.txt").write_text(f"Was {name}")
    caption("pics", "--txt")
    for suffix in (".png", ".txt"):
        for old, new in ("ax", "ba", "xb"):
            Path(f"pics/{old}{suffix}").rename(f"pics/{new}{suffix}")
    caption("pics", "--txt")
    assert Path("pics/a.txt").read_text() == "Was b"


@pytest.fixture
def doubting(engine):
    """It doubts the first photo's caption."""
    engine.caption = lambda photos, _: [Caption(engine.caption_of(p[0, 0, 0]), bool(p[0, 0, 0] == 1)) for p in photos]


@pytest.mark.usefixtures("doubting")
def test_a_doubtful_caption_is_marked():
    assert [line.endswith(" [doubtful]") for line in caption("pics").stdout.splitlines()[:3]] == [True, False, False]
    assert json.loads(caption("pics", "--out", "c.json", "--json").stdout)["doubtful"] == 1
    for text in (caption("pics", "--json").stdout, Path("c.json").read_text()):
        assert [row["doubtful"] for row in json.loads(text)] == [True, False, False]
    caption("pics", "--out", "c.csv")
    assert [row["doubtful"] for row in csv.DictReader(Path("c.csv").read_text().splitlines())] == ["yes", "", ""]
    assert counts("pics", "--out", "c.csv") == (0, 3, 0)


@pytest.mark.usefixtures("doubting")
def test_a_table_without_the_column_keeps_its_form():
    Path("c.csv").write_text("file,caption,names,confidence\n")
    assert "Doubtful" in caption("pics", "--out", "c.csv").stdout
    assert {len(row) for row in csv.reader(Path("c.csv").read_text().splitlines())} == {4}
