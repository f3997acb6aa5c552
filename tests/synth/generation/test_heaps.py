"""A heap for a heap."""

import json
import shutil
from collections import Counter

import cv2
import numpy as np
import pytest

import synth
from synth.data.additions import Additions
from synth.data.masks import mask_of
from synth.data.photos import read_photo
from synth.generation.covering import cover
from synth.generation.generate import repaint
from synth.generation.heap_captions import heap_caption, names_a_heap
from synth.generation.heap_painter import painted_over
from synth.generation.subjects import subject_of
from synth.vision.likeness import Likeness
from synth.words.lexicon import Lexicon

LEXICON = Lexicon.load()


@pytest.mark.parametrize(
    ("caption", "noun", "is_heap"),
    [
        ("A close-up shot of a bunch of plump, dark red peaches.", "peach", True),
        ("A box full of oranges sits on a table.", "orange", True),
        ("A pile of tamarind is displayed on a table.", "tamarind", True),
        ("A wicker basket filled with avocados and tomatoes.", "avocado", False),
        ("Three lemons in a bowl.", "lemon", False),
        ("A hand is holding a dark brown avocado.", "avocado", False),
        ("A man called Elvis tries to catch a teddy bear.", "teddy bear", False),
        ("A bunch of green and red vegetables.", None, False),
    ],
)
def test_what_a_caption_is_about(caption, noun, is_heap):
    subject = subject_of(caption, LEXICON)
    assert (subject and subject.noun, bool(subject and names_a_heap(subject))) == (noun, is_heap)


@pytest.mark.parametrize(
    ("source", "plural", "expected"),
    [
        ("A huge pile of yellow and green bananas is in a red crate.", "leeks", "A pile of leeks is in a crate."),
        ("Green cucumbers wrapped in plastic are on display at a market.", "figs", "Figs are on display at a market."),
        ("A bunch of avocados sits on a table.", "figs", "A bunch of figs."),
        ("A basket of plums with blue stickers sits in a store.", "figs", "A pile of figs."),
        ("A crate of plums in front of a shop.", "figs", "A crate of figs."),
        ("Oranges are piled high in a crate.", "garlic", "A lot of garlic piled high in a crate."),
    ],
)
def test_a_caption_keeps_only_what_stays_true(source, plural, expected):
    assert heap_caption(subject_of(source, LEXICON), plural, lambda holder: holder == "crate") == expected


def heap(size, centre, axes, colour):
    mask = cv2.ellipse(np.zeros(size, np.uint8), centre, axes, 0, 0, 360, 1, -1)
    return np.where(mask[..., None], np.array(colour, np.uint8), np.uint8(128)), mask


def test_copies_of_a_heap_hide_all_of_a_larger_one():
    host, old = heap((200, 300), (150, 80), (140, 60), (255, 0, 0))
    donor, new = heap((400, 400), (120, 260), (100, 110), (0, 255, 0))
    pixels, _ = painted_over(host, old, donor, new, layout := cover(old, new))
    assert len(layout.corners) > 1 and pixels[..., 0].max() <= 128
    assert (pixels[old > 0, 1] > 200).mean() > 0.95 and np.array_equal(pixels[170:], host[170:])
    assert cover(old, heap((400, 400), (200, 200), (30, 30), 0)[1]) is None


@pytest.mark.slow
def test_from_bare_folders_to_an_export(shared, tmp_path, monkeypatch):
    own, library, root = tmp_path / "own", tmp_path / "shop", tmp_path / "workspace"
    own.mkdir(), library.mkdir()
    for number in (0, 5, 6, 11):
        shutil.copy(shared / f"produce/teach/passion-fruit/{number:02}.jpg", own)
    shutil.copy(shared / "produce/teach/passion-fruit/09.jpg", library / "stray.jpg")
    (library / "stray.txt").write_text("A pile of plums.")
    for number, noun in ((6, "oranges"), (13, "avocados"), (15, "plums"), (25, "bananas")):
        shutil.copy(shared / f"produce/library/{number:02}.jpg", library)
        (library / f"{number:02}.txt").write_text(f"A pile of ripe {noun} in a store.")
    added = synth.add_object(root, "passion fruit", own, library=library)
    assert (added.heaps, [*added.library.left_out]) == (4, [library / "stray.jpg"])
    assert len({each.name for each in added.candidates} & {"orange", "avocado", "plum", "banana"}) >= 3
    (first,) = (each for each in Additions(root).photos_of("passion fruit") if each.source.name == "00.jpg")
    mask = mask_of(first.boxes[0], first.photo.width, first.photo.height)
    assert mask[200:300, 150:250].mean() > 0.8 and mask[40:160, :60].mean() < 0.05  # citrus lies on its left

    monkeypatch.setattr(Likeness, "of_seeds", None)  # nothing is searched again
    chosen = [each.name for each in added.candidates[:3]]
    assert synth.add_object(root, "passion fruit", candidates=chosen, drop=["05.jpg"]).heaps == 3
    report = synth.generate(workspace := synth.Workspace.open(root), workers=1)["passion fruit"]
    pairs = [each.pair for each in workspace.pairs.pairs()]
    assert (report["k"], report["donors"], [*Counter(pair.host_id for pair in pairs).values()]) == (16, 3, [2, 2, 2])
    assert {pair.captions[0].text for pair in pairs} == {"A pile of passion fruits in a store."}

    before = read_photo(picture := root / pairs[0].image)
    picture.unlink()
    assert repaint(workspace) == 1 and np.array_equal(read_photo(picture), before)
    workspace.pairs.flag([pairs[0].id], "other")
    synth.generate(workspace, top_up=True, workers=1)
    synth.export_pairs(workspace, tmp_path / "out")
    assert len(workspace.pairs.curated()) == 6
    assert {len(json.loads(file.read_text())["images"]) for file in (tmp_path / "out/annotations").glob("*.json")} == {
        6
    }
