"""The settings of the data side. `captioner.settings` adds its own tables to them."""

from typing import Any, Literal

from pydantic import Field, PositiveInt

from synth.core.layering import Section, merged

Preset = Literal["paper", "small", "demo"]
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
PAIRED_PHOTOS_FOR_PAPER_PRESET = 20_000
JUDGE_MODEL = "google/siglip-base-patch16-224"
EDITION = 2  # of the presets. A workspace keeps the one that it was made with, so its commands give what they gave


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
    max_noise: float = Field(0.45, ge=0, le=1)  # recipe `clean` makes no pair that it expects to be noisier
    extra_noise: float = Field(0.25, ge=0, le=1)  # how far that limit rises to meet a K that the user gave
    more_candidates: bool = True  # `clean` also uses those that the lexicon lists under this key
    reserve_candidates: bool = True  # `clean` turns to related classes once the listed candidates are used up
    donor_model: str = "resnet50.a1_in1k"  # the timm classifier with which `clean` looks at donors, or "none"
    version: Literal[1, 2] = 1  # of `clean`, for a new set. A set keeps the one that it began with
    mask_model: str = "facebook/sam2.1-hiera-tiny"  # the SAM 2 with which version 2 outlines boxes, or "none"
    judge_model: str = JUDGE_MODEL  # the SigLIP with which version 2 looks at donors and finished pairs, or "none"
    filters: bool = True  # off, `clean` takes pairs whatever their noise score, which shows how good that score is
    in_domain: tuple[str, ...] = ()  # objects that paired captions name, to be pasted like the novel ones

    def recorded(self) -> dict[str, Any]:
        """Without the keys that came with version 2, where they do nothing: older sets are known by these values."""
        idle = set() if self.natural else {"version", "mask_model", "judge_model"}
        unused = {key for key in ("filters", "in_domain") if getattr(self, key) in (True, ())}
        return self.model_dump(exclude=idle | unused)

    @property
    def natural(self) -> bool:
        return self.recipe == "clean" and self.version > 1

    @property
    def choosy(self) -> bool:
        return self.recipe == "clean" and self.filters

    @property
    def noise_limit(self) -> float:
        return self.max_noise if self.choosy else 1.0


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
    edition: Literal[1, 2] = 1
    data: DataSettings
    generate: GenerateSettings
    curation: CurationSettings = CurationSettings()
    detector: DetectorSettings = DetectorSettings()


PRESETS: dict[Preset, dict[str, Any]] = {
    "paper": {"generate": {"k": 2400}},
    "small": {"generate": {"k": 200}},
    "demo": {"generate": {"donor_model": "none", "k": 120}},
}
SECOND_EDITION: dict[Preset, dict[str, Any]] = {
    "paper": {"generate": {"version": 2, "max_noise": 0.3}},
    "small": {"generate": {"version": 2, "max_noise": 0.3, "k": 60}},
    "demo": {"generate": {"version": 2, "mask_model": "none", "judge_model": "none"}},
}


def preset_values(preset: Preset, edition: object = 2) -> dict[str, Any]:
    return merged(PRESETS[preset], SECOND_EDITION[preset] if edition == 2 else {})


def preset_for(paired_photos: int) -> Preset:
    return "paper" if paired_photos >= PAIRED_PHOTOS_FOR_PAPER_PRESET else "small"
