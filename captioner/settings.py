"""The settings that every family has."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

import synth.settings
from synth.core.layering import Section, merged, validated

Variant = Literal["sol1", "sol2", "xe"]
PAPER_FAMILY = "updown"
PRETRAINED_FAMILY = "vlm"  # the one that captions before any training
DEFAULT_FAMILY = PRETRAINED_FAMILY


def asked_family(user_settings: Mapping[str, Any]) -> str | None:
    table = user_settings.get("train")
    return str(table["family"]) if isinstance(table, dict) and "family" in table else None


def implied_family(*layers: Mapping[str, Any]) -> str | None:
    """The family that the first of these layers to point to one is meant for: by its tables, or by preset `paper`."""
    for layer in layers:
        tables = layer.keys() & synth.settings.FAMILY_TABLES
        if len(families := {PRETRAINED_FAMILY if table == "vlm" else PAPER_FAMILY for table in tables}) == 1:
            return families.pop()
        if layer.get("preset") == "paper":
            return PAPER_FAMILY
    return None


class TrainSettings(Section):
    family: str = DEFAULT_FAMILY
    seed: NonNegativeInt = 0
    optimizer: Literal["sgd", "adamw"]
    weight_decay: NonNegativeFloat
    gradient_norm: PositiveFloat = 12.5  # gradients are clipped to it
    warmup: NonNegativeInt = 0  # iterations over which the learning rate rises
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    save_every: PositiveInt  # iterations between the saves that a killed run resumes from
    all_captions: bool = False  # for baselines: train on the held-out captions too
    start_competes: bool = False  # keep the starting model if no checkpoint beats it on validation
    # Steps II and III-xe teach each object through a linear probe. By default, they do if all come from `synth add`.
    probes: bool = False


class Schedule(Section):
    iterations: PositiveInt  # in each round
    rate: PositiveFloat  # the learning rate
    batch: PositiveInt  # with train.probes, for each kind
    validations: PositiveInt  # in each round


class Step1Settings(Schedule):
    most_passes: PositiveFloat | None = None  # epochs over the photos, since a small library is soon memorised


class Step2Settings(Schedule):
    synthetic_share: float | None = Field(None, gt=0, lt=1)  # of each batch; unset, it is their share of the captions
    most_pairs: dict[str, NonNegativeInt] = Field(default_factory=dict)  # by novel object; of others, all are used
    pairs_first: Literal["planned", "least-noisy"] = "planned"  # which pairs `most_pairs` keeps
    # An object gets no pairs if the model already names it in this share of its partial photos: they would do harm.
    known_recall: float | None = Field(None, gt=0, le=1)
    most_passes: PositiveFloat | None = None  # epochs over the pairs, since a few pairs are soon memorised


class Step3Settings(Schedule):
    variant: Variant = "sol2"
    rounds: PositiveInt = 4
    decay: float = Field(gt=0, le=1)  # multiplies the learning rate each round
    partial_share: float | None = Field(None, gt=0, lt=1)  # of each batch; unset, it is their share of the photos
    balance: float = Field(0, ge=0, le=1)  # 0 draws partial photos evenly, and 1 draws objects evenly
    pseudo_labels: Literal["both", "cbs", "none"] = "both"  # none leaves the partial photos out
    # Ask for the labels in the prompt too. Without that, CBS forces them into a sentence about something else.
    hint: bool = False
    # A pseudo-label's minimum length. Beam search favours short captions, so a model that imitates its own grows terse.
    label_words: NonNegativeInt = 0
    alpha: NonNegativeFloat = 1  # the weight of the reward's naming term
    # A model can match its own pseudo-labels word for word, which on small data swamps the rest of the reward. So that
    # CIDEr-D can be weighted down, and the captions of the most similar paired photos can join the references.
    pseudo_weight: NonNegativeFloat = 1
    neighbours: NonNegativeInt = 0
    samples: int = Field(5, ge=2)  # captions sampled for each photo
    temperature: float = Field(1, gt=0, le=2)  # below 1, the samples stay near what beam search would find
    imitation: NonNegativeFloat = 0  # the weight, beside SCST, of cross-entropy on captions and constrained labels
    # The share of step I's weights in a checkpoint. It undoes the habit of naming novel objects that are not there.
    blend: float = Field(0, ge=0, lt=1)
    smoothing: float = Field(0, ge=0, lt=1)  # the share of the previous checkpoint, which averages out SCST's noise


class DecodingSettings(Section):
    beam: int = Field(5, ge=1, le=100)
    repeat_penalty: NonNegativeFloat = 0  # taken off a word's log-probability for each time that it was said before
    min_words: NonNegativeInt = 0
    word_bonus: NonNegativeFloat = 0  # for each token; unlike `min_words`, it adds only what the model is sure of


class PhotoSettings(Section):
    """The most photos that training encodes and uses. Unset, it uses all."""

    paired: PositiveInt | None = None
    partial: PositiveInt | None = None  # of each novel object
    val: PositiveInt | None = None  # out-of-domain, and as many in-domain
    pairs: PositiveInt | None = None  # of each novel object


class BatchSettings(Section):
    """Batch sizes in photos. They change memory and speed, but no result. Unset, they suit the device."""

    encode: PositiveInt | None = None
    decode: PositiveInt | None = None
    gradient: PositiveInt | None = None  # within an update of a pretrained model; unset, the whole batch if it fits


class NameSettings(Section):
    threshold: float = Field(0.76, gt=0, le=1)  # the similarity from which a taught name is used

    @classmethod
    def of(cls, *layers: Mapping[str, Any]) -> Self:
        """No preset has this table, so reading it loads no family."""
        return validated(cls, merged(*layers).get("names", {}), "psnoc.toml or --set", "names")


class CaptioningSettings(Section):
    model: str = Field("HuggingFaceTB/SmolVLM-500M-Instruct", min_length=1)  # captions where no step is trained
    judge: str = Field("google/siglip-base-patch16-224", min_length=1)  # checks that model's captions, unless "none"
    prompt: str = ""  # as --prompt
    server: str = ""  # as --server. In psnoc.toml, it must be on this machine.
    server_model: str = ""  # unset, the server's only one
    requests: int = Field(4, ge=1, le=256)  # that a server gets at a time
    timeout: PositiveFloat = 120  # the seconds for which a server may give no answer
    longest_side: int = Field(768, ge=64)  # in pixels, of a photo for --model NAME or a server

    @classmethod
    def of(cls, *layers: Mapping[str, Any]) -> Self:
        return validated(cls, merged(*layers).get("captioning", {}), "psnoc.toml or --set", "captioning")


class Settings(synth.settings.Settings):
    """A family adds its own tables."""

    train: TrainSettings
    step1: Step1Settings
    step2: Step2Settings
    step3: Step3Settings
    decoding: DecodingSettings = DecodingSettings()
    photos: PhotoSettings = PhotoSettings()
    batches: BatchSettings = BatchSettings()
    names: NameSettings = NameSettings()
    captioning: CaptioningSettings = CaptioningSettings()
