"""Against real detectron2, with seeded random weights. Run by scripts/test-detectron2.sh."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import save_file

from captioner.cli import main
from captioner.features.detectron import build_detector
from captioner.features.extraction import features_of
from captioner.features.regions import RegionEncoder
from captioner.features.settings import FeatureSettings, pinned
from captioner.features.weight_files import OUR_CONFIG
from synth.core.errors import UserError

detectron2 = pytest.importorskip("detectron2", reason="run by `make test-detectron2`")

CPU = torch.device("cpu")
ZOO = Path(detectron2.__file__).parent / "model_zoo/configs"
SMALL_PHOTOS = {"INPUT": {"MIN_SIZE_TEST": 64, "MAX_SIZE_TEST": 96}}
THIN = {"DEPTH": 50, "NUM_GROUPS": 1, "WIDTH_PER_GROUP": 2, "STEM_OUT_CHANNELS": 4, "RES2_OUT_CHANNELS": 8}
PHOTO = np.random.default_rng(0).integers(256, size=(60, 80, 3), dtype=np.uint8)


def write_config(path, base=OUR_CONFIG, **model):
    proposals = {"RPN": {"POST_NMS_TOPK_TEST": 12}, "ANCHOR_GENERATOR": {"SIZES": [[8, 16, 32]]}}
    path.write_text(json.dumps({"_BASE_": str(base), **SMALL_PHOTOS, "MODEL": proposals | model}))
    return path


def random_weights(config, seed=0):
    """Each block's branch is damped, as training does; else the values outgrow half precision."""
    torch.manual_seed(seed)
    weights = build_detector(config)[1].state_dict()
    for name, tensor in weights.items():
        if name.endswith(("conv3.norm.weight", "stem.conv1.norm.weight")):
            tensor *= 0.05
    return weights


def settings_for(folder, **changes):
    return FeatureSettings(extractor="detectron2", config=str(folder / "config.yaml"), weights="model.pth", **changes)


@pytest.fixture
def thin(tmp_path):
    weights = random_weights(write_config(tmp_path / "config.yaml", RESNETS=THIN))
    torch.save({"model": weights, "iteration": 9}, tmp_path / "model.pth")
    return weights


def test_our_config_gives_2048_wide_regions_from_a_resnext_152(tmp_path):
    weights = random_weights(write_config(tmp_path / "config.yaml"))
    assert weights["backbone.res4.35.conv2.weight"].shape == (1024, 1024 // 32, 3, 3)
    assert weights["roi_heads.box_predictor.cls_score.weight"].shape == (1601, 2048)
    # What a Visual Genome checkpoint holds besides.
    weights["roi_heads.attribute_predictor.fc.weight"] = torch.zeros(2)
    weights["proposal_generator.anchor_generator.cell_anchors.0"] = torch.zeros(15, 4)
    torch.save({"model": weights}, tmp_path / "model.pth")
    [regions] = RegionEncoder(settings_for(tmp_path)).extractor(CPU, tmp_path).regions([PHOTO])
    assert (regions.shape, regions.dtype) == ((10, 2048), np.float16)
    assert np.isfinite(regions).all()
    assert len(np.unique(regions, axis=0)) > 1


@pytest.mark.parametrize("base", [OUR_CONFIG, ZOO / "COCO-Detection/faster_rcnn_R_50_FPN_1x.yaml"], ids=["C4", "FPN"])
def test_regions_are_what_detectron2s_own_predictor_classifies(tmp_path, base):
    from detectron2.engine import DefaultPredictor

    path = write_config(tmp_path / "config.yaml", base, RESNETS=THIN)
    torch.save({"model": random_weights(path)}, tmp_path / "model.pth")
    config = build_detector(path)[0]
    config.MODEL.WEIGHTS, config.DATASETS.TEST = str(tmp_path / "model.pth"), ()
    predictor, seen = DefaultPredictor(config), []
    predictor.model.roi_heads.box_predictor.register_forward_pre_hook(lambda _, given: seen.append(given[0]))
    predictor(PHOTO[:, :, ::-1])

    [regions] = RegionEncoder(settings_for(tmp_path, min_regions=12)).extractor(CPU, tmp_path).regions([PHOTO])
    assert sorted(regions.tolist()) == sorted(seen[0].half().tolist())


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"RESNETS": THIN | {"DEPTH": 101}}, r"does not fit .*missing: \d+, such as backbone\.res4\.6"),
        ({"RESNETS": THIN, "ROI_HEADS": {"NUM_CLASSES": 80}}, r"another shape.*\[1601, 64\] for \[81, 64\]"),
        ({"RESNETS": THIN, "ATTRIBUTE_ON": True}, r"config\.yaml is not a config .*MODEL\.ATTRIBUTE_ON"),
        ({"META_ARCHITECTURE": "RetinaNet"}, "must be a GeneralizedRCNN"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(tmp_path, thin, model, message):
    write_config(tmp_path / "config.yaml", **model)
    with pytest.raises(UserError, match=message):
        RegionEncoder(settings_for(tmp_path)).extractor(CPU, tmp_path)


def test_weights_of_a_deeper_network_are_refused(tmp_path, thin):
    deeper = write_config(tmp_path / "deeper.yaml", RESNETS=THIN | {"DEPTH": 101})
    torch.save(random_weights(deeper), tmp_path / "model.pth")
    with pytest.raises(UserError, match="left over"):
        RegionEncoder(settings_for(tmp_path)).extractor(CPU, tmp_path)


def test_safetensors_give_the_same_regions(tmp_path, thin):
    save_file(thin, tmp_path / "model.safetensors")
    both = [settings_for(tmp_path).model_copy(update={"weights": name}) for name in ("model.pth", "model.safetensors")]
    assert np.array_equal(*(RegionEncoder(settings).extractor(CPU, tmp_path).regions([PHOTO]) for settings in both))


def test_the_command_extracts_a_workspace_and_new_weights_give_new_features(tmp_path, thin, workspace):
    settings = settings_for(tmp_path).model_copy(update={"weights": "../model.pth"})
    assignments = [f"--set=features.{key}={getattr(settings, key)}" for key in ("extractor", "config", "weights")]
    arguments = ["features", "--workspace", str(workspace.root), "--json", "--device=cpu", *assignments]
    report = json.loads(CliRunner().invoke(main, arguments, catch_exceptions=False).stdout)
    assert (report["width"], report["missing"]) == (64, 0)
    assert report["ready"] > 100

    photo = workspace.catalog.photos("val")[0]
    before = features_of([photo], workspace.root, RegionEncoder(pinned(settings, workspace.root)), CPU)[0][0]
    assert np.array_equal(
        before, features_of([photo.path], workspace.root, RegionEncoder(pinned(settings, workspace.root)), CPU)[0][0]
    )  # as a pair's image
    torch.save(random_weights(tmp_path / "config.yaml", seed=1), tmp_path / "model.pth")
    assert not np.array_equal(
        before, features_of([photo], workspace.root, RegionEncoder(pinned(settings, workspace.root)), CPU)[0][0]
    )


def test_weights_that_give_nan_store_nothing_and_name_the_photo(tmp_path, thin, workspace):
    thin["roi_heads.res5.2.conv3.weight"].fill_(float("nan"))
    torch.save(thin, workspace.root / "model.pth")
    photo = workspace.catalog.photos("val")[0]
    with pytest.raises(UserError, match=f"NaN.*{photo.path.name}"):
        features_of([photo], workspace.root, RegionEncoder(pinned(settings_for(tmp_path), workspace.root)), CPU)
    assert not list(workspace.root.glob("features/*/*.npy"))
