"""The settings that every family has."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

import synth.settings
from synth.core.layering import Section, merged, validated

Variant = Literal["sol1", "sol2", "xe"]
DEFAULT_FAMILY = "updown"  # also that of a model or a run which names none
PRETRAINED_FAMILY = "vlm"  # the one that captions before any training


class TrainSettings(Section):
    family: str = DEFAULT_FAMILY
    seed: NonNegativeInt = 0
    optimizer: Literal["sgd", "adamw"]
    momentum: float = Field(0.9, ge=0, lt=1)
    weight_decay: NonNegativeFloat
    gradient_norm: PositiveFloat = 12.5
    warmup: NonNegativeInt = 0
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    save_every: PositiveInt  # iterations between the saves that a killed run resumes from
    all_captions: bool = False  # for baselines: train on the held-out captions too
    start_competes: bool = False  # the checkpoint rule may keep the model that a step starts from


class Schedule(Section):
    iterations: PositiveInt  # in each round
    rate: PositiveFloat
    batch: PositiveInt
    validations: PositiveInt  # in each round


class Step2Settings(Schedule):
    synthetic_share: float | None = Field(None, gt=0, lt=1)  # of each batch; unset, it is their share of the captions
    most_pairs: dict[str, NonNegativeInt] = Field(default_factory=dict)  # by novel object; of others, all are used
    pairs_first: Literal["planned", "least-noisy"] = "planned"  # which pairs `most_pairs` keeps
    # An object gets no pairs if the model names it in this share of its partial photos already.
    known_recall: float | None = Field(None, gt=0, le=1)
    most_passes: PositiveFloat | None = None  # over the pairs; with few of them, the step ends that much sooner


class Step3Settings(Schedule):
    variant: Variant = "sol2"
    rounds: PositiveInt = 4
    decay: float = Field(gt=0, le=1)
    partial_share: float | None = Field(None, gt=0, lt=1)  # of each batch; unset, it is their share of the photos
    balance: float = Field(0, ge=0, le=1)  # 0 draws partial photos evenly, and 1 draws objects evenly
    pseudo_labels: Literal["both", "cbs", "none"] = "both"  # none leaves the partial photos out
    hint: bool | Literal["missed"] = False  # the prompt for a constrained pseudo-label asks for the labels too
    label_words: NonNegativeInt = 0  # the least length of a pseudo-label, where it is above decoding.min_words
    label_bonus: NonNegativeFloat = 0  # stands for decoding.word_bonus in pseudo-labels, where it is higher
    alpha: NonNegativeFloat = 1
    pseudo_weight: NonNegativeFloat = 1  # of CIDEr-D against pseudo-labels, which a model can match word for word
    neighbours: NonNegativeInt = 0  # similar paired photos whose captions join a partial photo's pseudo-labels
    samples: int = Field(5, ge=2)
    imitation: NonNegativeFloat = 0  # the weight, beside SCST, of cross-entropy on captions and constrained labels
    contrast: NonNegativeFloat = 0  # the weight of the lead that captions which name the labels must have over others
    missed_repeats: PositiveInt = 1  # how much oftener a partial photo is drawn if its free pseudo-label misses a label
    temperature: float = Field(1, gt=0, le=2)  # of the samples
    baseline: Literal["others", "greedy"] = "others"
    blend: float = Field(0, ge=0, lt=1)  # the share of step I's weights in each checkpoint
    smoothing: float = Field(0, ge=0, lt=1)  # the share of the checkpoint before it in each checkpoint


class DecodingSettings(Section):
    beam: int = Field(5, ge=1, le=100)
    repeat_penalty: NonNegativeFloat = 0
    min_words: NonNegativeInt = 0
    word_bonus: NonNegativeFloat = 0


class PhotoSettings(Section):
    """The most photos that training encodes and uses. Unset, it uses all."""

    paired: PositiveInt | None = None
    partial: PositiveInt | None = None  # of each novel object
    val: PositiveInt | None = None  # out-of-domain, and as many in-domain
    pairs: PositiveInt | None = None  # of each novel object


class BatchSettings(Section):
    """Photos at once. They change the memory and the speed, and not what is computed. Unset, they suit the device."""

    encode: PositiveInt | None = None
    decode: PositiveInt | None = None
    gradient: PositiveInt | None = None  # within an update of a pretrained model; unset, it is the whole batch


class NameSettings(Section):
    threshold: float = Field(0.76, gt=0, le=1)  # the likeness at which a taught name is said

    @classmethod
    def of(cls, *layers: Mapping[str, Any]) -> Self:
        """No preset has this table, so reading it loads no family."""
        return validated(cls, merged(*layers).get("names", {}), "psnoc.toml or --set", "names")


class CaptioningSettings(Section):
    model: str = Field("HuggingFaceTB/SmolVLM-256M-Instruct", min_length=1)  # captions where no step is trained


class Settings(synth.settings.Settings):
    """A family adds its own tables."""

    train: TrainSettings
    step1: Schedule
    step2: Step2Settings
    step3: Step3Settings
    decoding: DecodingSettings = DecodingSettings()
    photos: PhotoSettings = PhotoSettings()
    batches: BatchSettings = BatchSettings()
    names: NameSettings = NameSettings()
    captioning: CaptioningSettings = CaptioningSettings()
