"""Both families' steps, teaching and captioning, on a stand-in for each kind of GPU."""

from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import captioner
from captioner.decoding.captions import describe
from captioner.families.registry import load_model
from captioner.features.regions import RegionEncoder
from captioner.features.settings import FeatureSettings
from synth.core.pretrained import Pretrained
from synth.data.records import Rect
from synth.vision.detector import Detector
from synth.vision.matching import Matcher
from synth.vision.segmenter import Segmenter
from tests.stand_in_device import stand_in

pytestmark = pytest.mark.slow
CPU = torch.device("cpu")
KINDS = ["cuda", "mps"]
BRIEF = {
    "photos": {"paired": 12, "partial": 3, "val": 2, "pairs": 4},
    "step1": {"iterations": 2, "batch": 4, "validations": 1},
    "step2": {"iterations": 2, "batch": 4, "validations": 1},
    "step3": {"iterations": 1, "batch": 4, "validations": 1, "rounds": 2},
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("family", "fixture"), [("updown", "trained"), ("vlm", "tuned")])
def test_three_steps_train_and_their_model_captions_as_on_a_cpu(kind, family, fixture, request, photo_files, photos):
    workspace = request.getfixturevalue(fixture).overridden(BRIEF)
    with stand_in(kind) as device:
        folder = captioner.train(workspace, run=kind, family=family)
        assert "backward" in device.used and folder.parent.name.startswith("step3")
        model = captioner.Captioner(folder, workspace=workspace)
        captions = model.caption_all(photo_files[:2])
        assert "zebra" in model.caption(photo_files[2], must="zebra").lower()
    on_cpu = load_model(folder, CPU, "fp32", workspace.root)  # a second Captioner would answer from the index
    assert captions == describe(on_cpu, on_cpu.running_encoder.extractor(CPU, workspace.root).regions(photos[:2]))


@pytest.mark.parametrize("kind", KINDS)
def test_a_name_is_taught_and_said(kind, tuned, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    box = max(tuned.catalog.boxes_of("zebra", "partial"), key=lambda box: box.rect.area)
    with Image.open(tuned.catalog.photo(box.photo_id).path) as photo:
        photo.save(folder / "a.png")
    workspace = tuned.overridden({"train": {"precision": "fp32"}})
    with stand_in(kind) as device:
        assert captioner.teach("Mochi", folder, kind="zebra", workspace=tuned.root).photos == 1
        assert "conv2d" in device.used
        assert "Mochi" in captioner.Captioner.for_workspace(workspace).caption(folder / "a.png")


def test_a_grid_of_seven_is_pooled_to_four_on_mps(photos):
    settings = FeatureSettings(size=98, grid=4)
    [expected] = RegionEncoder(settings).extractor(CPU, Path()).regions(photos[:1])
    with stand_in("mps"):
        [regions] = RegionEncoder(settings).extractor(torch.device("mps"), Path()).regions(photos[:1])
    assert regions.shape == (17, 384)
    np.testing.assert_allclose(regions, expected, atol=0.5)  # the CPU may compute in bf16


def test_the_models_that_make_pairs_run_on_mps(photos, tmp_path):
    with stand_in("mps"):
        found = Detector("google/owlvit-base-patch32", None).find(photos[0], {"thing": ["thing"]}, 0)
        mask, _ = Segmenter(Pretrained("facebook/sam2.1-hiera-tiny"), None).outline(photos[0], Rect(10, 10, 60, 60))
        odds = Matcher("google/siglip-base-patch16-224", None, tmp_path).log_odds(Image.fromarray(photos[0]), ["a"])
    assert found["thing"] and mask.any() and np.isfinite(odds).all()
