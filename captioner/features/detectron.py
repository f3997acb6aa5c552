"""Faster R-CNN regions through detectron2, as in the paper."""

import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from captioner.features import weight_files
from captioner.features.encoder import Extractor, Image, Regions
from captioner.features.selection import confidence_after_nms, most_confident_regions
from captioner.features.settings import FeatureSettings
from synth.core.errors import Remedy, UserError

HEADS = ("Res5ROIHeads", "StandardROIHeads")
# Heads that give no part of a region, and buffers that older detectron2 saved and the config now determines.
UNUSED = (
    "attribute_predictor.",
    "mask_head.",
    "keypoint_head.",
    "cell_anchors.",
    "pixel_mean",
    "pixel_std",
    "num_batches_tracked",
)


class FasterRcnnRegions(Extractor):
    """A region is what the box classifier is given: res5's mean for a C4 model, else the box head's output."""

    source = None  # its weights are a file, which the fingerprint stands for

    def __init__(self, settings: FeatureSettings, device: torch.device, root: Path) -> None:
        config_path = weight_files.config_path(root, settings.config)
        weights_path = weight_files.located(root, settings.weights or "")
        self.config, network = build_detector(config_path)
        weights = read_checkpoint(weights_path)
        expected = _used(network.state_dict())
        if misfit := _misfit(weights, expected):
            raise UserError(
                f"{weights_path} does not fit {config_path}: {misfit}. "
                "Set features.config to the config that these weights were trained with."
            )
        network.load_state_dict(network.state_dict() | weights)
        self.network, self.settings = network.to(device).eval(), settings

    def prepare(self, image: Image) -> Image:
        from detectron2.data.transforms import ResizeShortestEdge

        given = self.config.INPUT
        image = np.ascontiguousarray(image[:, :, ::-1] if given.FORMAT == "BGR" else image)
        resized = ResizeShortestEdge(given.MIN_SIZE_TEST, given.MAX_SIZE_TEST, "choice").get_transform(image)
        return np.asarray(resized.apply_image(image))

    @torch.inference_mode()
    def encode(self, prepared: Sequence[Image]) -> list[Regions]:
        return [*map(self._regions, prepared)]  # padding in a batch would change a photo's features

    def _regions(self, resized: Image) -> Regions:
        pixels = torch.from_numpy(resized.astype(np.float32)).permute(2, 0, 1)
        batch = self.network.preprocess_image([{"image": pixels}])
        maps = self.network.backbone(batch.tensor)
        boxes = self.network.proposal_generator(batch, maps)[0][0].proposal_boxes
        heads = self.network.roi_heads
        levels = [maps[name] for name in self.config.MODEL.ROI_HEADS.IN_FEATURES]
        if self.config.MODEL.ROI_HEADS.NAME == "Res5ROIHeads":
            vectors = heads.res5(heads.pooler(levels, [boxes])).mean(dim=(2, 3))
        else:
            vectors = heads.box_head(heads.box_pooler(levels, [boxes])).flatten(1)
        probabilities = heads.box_predictor(vectors)[0].softmax(dim=1)[:, :-1]  # the last class is the background
        return most_confident_regions(vectors, confidence_after_nms(boxes.tensor, probabilities), self.settings)


def build_detector(config_path: Path) -> tuple[Any, Any]:
    """The full config, and its network on the CPU with untrained weights."""
    try:
        from detectron2.config import CfgNode, get_cfg
        from detectron2.modeling import build_model
    except ImportError as error:
        raise UserError(
            f"The detectron2 extractor cannot run: {error}.",
            Remedy(
                "Run `captioner features` where detectron2 is installed (see docs/features.md), "
                'or set features.extractor = "detr", which needs nothing more.',
                "own-features",
            ),
        ) from None
    config = get_cfg()
    try:
        config.merge_from_other_cfg(CfgNode(weight_files.read_config(config_path)))
        model = config.MODEL
        if model.META_ARCHITECTURE != "GeneralizedRCNN" or model.ROI_HEADS.NAME not in HEADS or model.LOAD_PROPOSALS:
            raise ValueError(f"it must be a GeneralizedRCNN with its own proposals, and {' or '.join(HEADS)}")
        if config.INPUT.FORMAT not in ("BGR", "RGB"):
            raise ValueError("INPUT.FORMAT must be BGR or RGB")
        model.DEVICE, model.MASK_ON, model.KEYPOINT_ON = "cpu", False, False
        return config, build_model(config)
    except (KeyError, ValueError, AssertionError, TypeError, AttributeError) as error:
        raise UserError(f"{config_path} is not a config for a stock Faster R-CNN: {error}. Correct it.") from None


def read_checkpoint(path: Path) -> dict[str, Tensor]:
    """Tensors alone are read. detectron2's own loader runs pickles, and only logs weights that do not fit."""
    try:
        saved = load_file(path) if path.suffix == ".safetensors" else torch.load(path, "cpu", weights_only=True)
    except (pickle.UnpicklingError, SafetensorError, RuntimeError, EOFError, OSError, ValueError, LookupError):
        raise UserError(
            f"{path} is cut short, or holds more than tensors, as .pkl files do; psnoc never runs a pickle. "
            "Download it again, or save its tensors as .safetensors (see docs/features.md)."
        ) from None
    weights = saved.get("model", saved) if isinstance(saved, Mapping) else None
    if not isinstance(weights, Mapping) or not all(isinstance(value, Tensor) for value in weights.values()):
        raise UserError(f"{path} holds no detectron2 weights. Set features.weights to a Faster R-CNN checkpoint.")
    return _used({str(name).removeprefix("module."): tensor for name, tensor in weights.items()})


def _used(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in weights.items() if not any(part in name for part in UNUSED)}


def _misfit(weights: Mapping[str, Tensor], expected: Mapping[str, Tensor]) -> str:
    faults = {
        "missing": [name for name in expected if name not in weights],
        "left over": [name for name in weights if name not in expected],
        "of another shape": [
            f"{name}, {list(tensor.shape)} for {list(expected[name].shape)}"
            for name, tensor in weights.items()
            if name in expected and tensor.shape != expected[name].shape
        ],
    }
    return "; ".join(f"tensors {fault}: {len(names)}, such as {names[0]}" for fault, names in faults.items() if names)
