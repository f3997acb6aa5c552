"""With real pretrained weights."""

from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from captioner.features.regions import RegionEncoder
from captioner.features.selection import confidence_after_nms, most_confident_regions
from captioner.features.settings import FeatureSettings, extractor_key
from synth.core.errors import UserError
from synth.data.photos import read_photo

pytestmark = pytest.mark.slow
CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setattr("synth.core.hardware.has_fast_bf16", lambda _: False)


@pytest.fixture(scope="module")
def photo(drawn_data):
    path = min(path for path in drawn_data.coco.rglob("*") if path.suffix in (".jpg", ".png"))
    return np.array(Image.fromarray(read_photo(path)).resize((224, 224)))


def extractor(**settings):
    return RegionEncoder(FeatureSettings(**settings)).extractor(CPU, Path())


@pytest.mark.parametrize(
    ("model", "size", "width"),
    [
        ("facebook/dinov2-small", 112, 384),
        ("google/vit-base-patch16-224", 96, 768),
        ("microsoft/resnet-50", 320, 2048),
        ("resnet18", 320, 512),
    ],
)
def test_a_backbones_cells_lie_where_they_do_in_the_photo(photo, model, size, width):
    marked = photo.copy()
    marked[10:70, 154:214] = np.random.default_rng(0).integers(256, size=(60, 60, 3))
    plain, changed = np.float32(extractor(model=model, size=size, grid=2).regions([photo, marked]))
    assert plain.shape == (5, width)
    assert np.linalg.norm(plain - changed, axis=1)[1:].argmax() == 1  # the top right


def test_a_timm_backbone_gives_timms_own_pooled_features(photo):
    import timm

    network = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network) | {"crop_pct": 1})
    expected = network(prepare(Image.fromarray(photo))[None])[0].detach().numpy()
    assert extractor(model="timm/resnet18.a1_in1k").regions([photo])[0][0] == pytest.approx(expected, abs=0.01)


def test_a_vit_sees_pixels_as_its_own_processor_gives_them(photo):
    from transformers import AutoImageProcessor

    name = "google/vit-base-patch16-224"  # its mean and deviation are not ImageNet's
    backbone = extractor(model=name)
    expected = backbone.network(**AutoImageProcessor.from_pretrained(name)(photo, return_tensors="pt"))[0][0, 0]
    assert backbone.regions([photo])[0][0] == pytest.approx(expected.detach().numpy(), abs=0.01)


@pytest.mark.parametrize(
    ("architecture", "width"), [("vit_tiny_patch16_224", 192), ("swin_tiny_patch4_window7_224", 768)]
)
def test_timm_transformers_from_a_folder_at_another_size(photo, tmp_path, architecture, width):
    import timm

    timm.models.save_for_hf(timm.create_model(architecture), tmp_path / "model", safe_serialization=True)
    backbone = RegionEncoder(FeatureSettings(model="model", size=128)).extractor(CPU, tmp_path)
    assert backbone.regions([photo])[0].shape == (17, width)


def test_a_checkpoint_that_lacks_weights_is_refused(tmp_path):
    from transformers import ViTConfig, ViTModel

    sizes = {"hidden_size": 12, "intermediate_size": 12}
    ViTModel(ViTConfig(num_hidden_layers=1, **sizes)).save_pretrained(tmp_path)
    ViTConfig(num_hidden_layers=2, **sizes).save_pretrained(tmp_path)
    with pytest.raises(UserError, match="lacks 16 of its weights"):
        extractor(model=str(tmp_path))


@pytest.mark.parametrize(
    ("model", "message"),
    [("distilbert/distilbert-base-uncased", "is not a backbone"), ("resnet18.absent", "timm has no weights")],
)
def test_what_is_no_backbone_is_refused(model, message):
    with pytest.raises(UserError, match=message):
        extractor(model=model)


def test_detr_gives_the_regions_of_its_own_detections_surest_first(shared):
    from transformers import AutoImageProcessor

    photo = read_photo(min((shared / "coco-sample").rglob("*.jpg")))
    photo = np.array(Image.fromarray(photo).resize((320, 256)))  # so that the two ways of resizing play no part
    detr = extractor(extractor="detr", size=256, threshold=0.5, min_regions=1)
    processor = AutoImageProcessor.from_pretrained(
        detr.settings.model, size={"shortest_edge": 256, "longest_edge": 427}
    )
    with torch.no_grad():
        output = detr.network(**processor(photo, return_tensors="pt"))
        [expected] = processor.post_process_object_detection(output, threshold=0.5)
        logits = detr.network.class_labels_classifier(torch.from_numpy(detr.regions([photo])[0]).float())
    scores = logits.softmax(dim=1)[:, :-1].amax(dim=1).tolist()
    assert scores == pytest.approx(sorted(expected["scores"].tolist(), reverse=True), abs=0.005)


def test_detr_takes_photos_of_any_shape(photo):
    regions = extractor(extractor="detr", size=96, threshold=1).regions([photo, photo[:2], photo[:, :40]])
    assert [each.shape for each in regions] == [(10, 256)] * 3


@pytest.mark.parametrize(("threshold", "kept"), [(0.95, [3, 1]), (0.25, [3, 1, 4]), (0, [3, 1, 4, 2])])
def test_the_number_of_regions_stays_between_its_bounds(threshold, kept):
    settings = FeatureSettings(threshold=threshold, min_regions=2, max_regions=4)
    regions = most_confident_regions(torch.arange(5.0)[:, None], torch.tensor([0.1, 0.8, 0.2, 0.9, 0.3]), settings)
    assert regions[:, 0].tolist() == kept


@pytest.mark.parametrize("count", [0, 1, 40])
def test_suppression_equals_torchvisions_in_each_class(count):
    from torchvision.ops import nms

    generator = torch.Generator().manual_seed(0)
    corners, probabilities = torch.rand(count, 2, generator=generator), torch.rand(count, 3, generator=generator)
    boxes, expected = torch.cat([corners, corners + 0.5], dim=1), torch.zeros(count)
    for scores in probabilities.T:
        kept = nms(boxes, scores.contiguous(), 0.3)
        expected[kept] = torch.maximum(expected[kept], scores[kept])
    assert torch.equal(confidence_after_nms(boxes, probabilities), expected)


def test_settings_that_give_other_features_give_other_keys():
    detr = [{"extractor": "detr", **change} for change in ({}, {"size": 400}, {"threshold": 0.3}, {"max_regions": 36})]
    imported = [{"extractor": "imported", "name": name} for name in "ab"]
    keys = [extractor_key(FeatureSettings(**each)) for each in [{}, {"grid": 3}, {"size": 112}, *detr, *imported]]
    assert len(set(keys)) == len(keys)
    assert keys[0] == "facebook_dinov2-small-224px-grid4"  # workspaces hold features under it
