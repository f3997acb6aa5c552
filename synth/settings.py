"""The settings of the data side. `captioner.settings` adds its own tables to them."""

from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from synth.core.layering import Section

Preset = Literal["paper", "large", "small", "demo"]
ProtocolName = Literal["default", "dcc", "renamed"]
Recipe = Literal["paper", "clean"]
Licenses = Literal["any", "derivatives"]

PAPER_NOVEL_OBJECTS = ("bottle", "bus", "couch", "microwave", "pizza", "racket", "suitcase", "zebra")
FAMILY_TABLES = ("features", "vectors", "model", "vlm")
CAPTIONER_TABLES = (
    *FAMILY_TABLES,
    "train",
    "step1",
    "step2",
    "step3",
    "decoding",
    "photos",
    "batches",
    "names",
    "captioning",
)
PAIRED_PHOTOS_FOR_LARGE_PRESET = 20_000
JUDGE_MODEL = "google/siglip-base-patch16-224"


class DataSettings(Section):
    """What `synth init` was given. Relative paths count from the workspace."""

    coco: str
    splits: str | None = None
    novel: tuple[str, ...] = PAPER_NOVEL_OBJECTS
    protocol: ProtocolName = "default"
    seed: int = 0


class GenerateSettings(Section):
    k: PositiveInt
    recipe: Recipe = "clean"
    seed: int = 0
    licenses: Licenses = "any"
    max_noise: float = Field(0.3, ge=0, le=1)  # recipe `clean` makes no pair with a higher noise score
    extra_noise: float = Field(0.35, ge=0, le=1)  # how far that limit rises to meet a K that the user gave
    # `clean` also replaces less alike classes. On coco-sample the extra hosts raised validation F1 by about 8.
    more_candidates: bool = True
    donor_model: str = "resnet50.a1_in1k"  # the timm classifier that scores donors, or "none"
    mask_model: str = "facebook/sam2.1-hiera-tiny"  # the SAM 2 with which `clean` outlines boxes, or "none"
    judge_model: str = JUDGE_MODEL  # the SigLIP with which `clean` scores donors and finished pairs, or "none"
    judge_each: NonNegativeInt = 60  # the judge sees so many of an object's pairs, and then rates hosts and donors
    in_domain: tuple[str, ...] = ()  # objects that paired captions name, to be pasted like the novel ones


class CurationSettings(Section):
    """Which pairs are trained on and exported. A flagged pair never is."""

    policy: Literal["all-but-flagged", "accepted-only", "under-threshold"] = "all-but-flagged"
    threshold: float = Field(0.5, ge=0, le=1)
    target_noise: float = Field(0.05, gt=0, lt=1)  # the audit calls it safe to stop under this rate


class DetectorSettings(Section):
    """The open-vocabulary detector, which supplies the boxes that the user's data lacks."""

    model: str = "google/owlvit-base-patch32"
    threshold: float = Field(0.1, gt=0, lt=1)
    photos_per_class: PositiveInt = 200
    device: str | None = None  # unset, a GPU if there is one


class Settings(Section):
    preset: Preset
    data: DataSettings
    generate: GenerateSettings
    curation: CurationSettings = CurationSettings()
    detector: DetectorSettings = DetectorSettings()


PRESETS: dict[Preset, dict[str, Any]] = {
    "paper": {"generate": {"k": 2400}},
    "large": {"generate": {"k": 2400}},
    "small": {"generate": {"k": 60}},
    # Pretrained models do not know drawn objects, and the demo downloads nothing.
    "demo": {
        "generate": {"k": 120, "max_noise": 0.45, "donor_model": "none", "mask_model": "none", "judge_model": "none"}
    },
}


def preset_for(paired_photos: int) -> Preset:
    return "large" if paired_photos >= PAIRED_PHOTOS_FOR_LARGE_PRESET else "small"
