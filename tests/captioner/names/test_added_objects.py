"""`names`, `rename` and `forget` also serve objects from `synth add`."""

import numpy as np
import pytest
from PIL import Image

import captioner
import synth


@pytest.fixture
def root(workspace, tmp_path):
    (folder := tmp_path / "melons").mkdir()
    for number in range(3):
        pixels = np.zeros((160, 200, 4), np.uint8)
        pixels[30:130, 20:180] = (200, 40 * number, 0, 255)
        Image.fromarray(pixels).save(folder / f"{number}.png")
    synth.add_object(workspace, "melon", folder, candidates=["cake"])
    synth.generate(synth.Workspace.open(workspace.root), k=2, recipe="paper", workers=1)
    return workspace.root


def paired_objects(root):
    return {each.novel for each in synth.Workspace.open(root).pairs.curated()}


def test_a_forgotten_object_returns_with_its_verdicts(root, tmp_path):
    workspace = synth.Workspace.open(root)
    assert [(each.name, each.photos, each.source) for each in captioner.list_names(workspace)] == [("melon", 3, "add")]
    flagged = next(each.id for each in workspace.pairs.curated() if each.novel == "melon")
    workspace.pairs.flag([flagged], "other")
    captioner.forget_name(workspace, "Melon")
    workspace = synth.Workspace.open(root)
    assert (captioner.list_names(workspace), workspace.catalog.novel()) == ([], ("pizza", "zebra"))
    assert paired_objects(root) == {"pizza", "zebra"}
    assert not [photo for photo in workspace.catalog.photos("partial") if isinstance(photo.id, str)]

    synth.add_object(workspace, "melon", tmp_path / "melons", candidates=["cake"])
    synth.generate(workspace := synth.Workspace.open(root), k=2, recipe="paper", workers=1)
    assert {each.pair.id: each.status for each in workspace.pairs.pairs()}[flagged] == "flagged"


def test_a_renamed_object_keeps_its_photos_and_candidates(root):
    with pytest.raises(synth.UserError, match="already"):
        captioner.rename_name(synth.Workspace.open(root), "melon", "Pizzas")
    assert captioner.rename_name(synth.Workspace.open(root), "melon", "Kiwano").name == "kiwano"
    workspace = synth.Workspace.open(root)
    assert len(workspace.catalog.boxes_of("kiwano", "partial")) == 3
    synth.generate(workspace, k=2, recipe="paper", workers=1)
    assert paired_objects(root) == {"pizza", "zebra", "kiwano"}
