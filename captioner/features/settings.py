"""Which extractor turns a photo into regions, and under which name its features are stored."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from captioner.features import weight_files
from synth.core.layering import Section

MOST_REGIONS = 1000
DETR_DEFAULTS = {"model": "facebook/detr-resnet-50", "size": 800}


class FeatureSettings(Section):
    """Relative paths count from the workspace."""

    extractor: Literal["backbone", "detr", "detectron2", "imported"] = "backbone"
    model: str = "facebook/dinov2-small"  # a name on the Hugging Face hub, or a folder
    size: int = Field(224, ge=32, le=2048)  # a backbone's square, or the shorter side for DETR
    grid: int = Field(4, ge=1, le=31)  # a backbone's regions are the whole photo and the cells of this grid
    config: str | None = None  # detectron2's YAML; unset, our ResNeXt-152
    weights: str | None = None  # detectron2's checkpoint
    threshold: float = Field(0.2, ge=0, le=1)  # a detector keeps the regions with this confidence or more,
    min_regions: int = Field(10, ge=1, le=MOST_REGIONS)  # but at least this many
    max_regions: int = Field(100, ge=1, le=MOST_REGIONS)  # and at most this many
    name: str = Field("default", pattern=r"^[\w.-]{1,60}$")  # tells one extractor's imported features from another's
    fingerprint: str | None = Field(None, pattern=r"^[0-9a-f]{16}$")  # of weights on disk; `pinned` fills it in

    @model_validator(mode="before")
    @classmethod
    def _with_defaults_of_extractor(cls, values: Any) -> Any:
        return DETR_DEFAULTS | values if isinstance(values, dict) and values.get("extractor") == "detr" else values

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_regions > self.max_regions:
            raise ValueError("min_regions is above max_regions")
        if self.extractor == "detectron2" and self.weights is None:
            raise ValueError("the detectron2 extractor needs features.weights, a checkpoint file")
        if self.extractor == "backbone" and (self.weights or self.config):
            raise ValueError('weights and config are for detectron2; set features.extractor = "detectron2"')
        return self


def pinned(settings: FeatureSettings, root: Path) -> FeatureSettings:
    """Tie the settings to the content of any weights on disk, since a path says nothing of what a file holds."""
    return (
        settings
        if settings.fingerprint
        else settings.model_copy(update={"fingerprint": fingerprint_on_disk(settings, root)})
    )


def extractor_key(settings: FeatureSettings) -> str:
    """Names the folder of these features. Settings that give other features give another key, once pinned."""
    weights = settings.fingerprint or settings.model
    kept = f"{settings.min_regions}to{settings.max_regions}-over{settings.threshold}"
    keys = {
        "backbone": f"{weights}-{settings.size}px-grid{settings.grid}",
        "detr": f"detr-{weights}-{settings.size}px-{kept}",
        "detectron2": f"detectron2-{settings.fingerprint or settings.weights}-{kept}",
        "imported": f"imported-{settings.name}",
    }
    return re.sub(r"[^\w.-]+", "_", keys[settings.extractor])


def fingerprint_on_disk(settings: FeatureSettings, root: Path) -> str | None:
    if settings.extractor == "detectron2":
        config = weight_files.read_config(weight_files.config_path(root, settings.config))
        return weight_files.fingerprint([weight_files.located(root, settings.weights or "")], config)
    if settings.extractor != "imported" and (folder := weight_files.located(root, settings.model)).is_dir():
        return weight_files.fingerprint(sorted([*folder.glob("*.safetensors"), *folder.glob("*.json")]))
    return None
