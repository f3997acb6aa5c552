"""The tables that step I fixes for an Up-Down model."""

from typing import Literal

from pydantic import Field, PositiveInt, field_validator

from captioner.features.settings import FeatureSettings
from captioner.settings import Settings, Step3Settings
from synth.core.layering import Section


class VectorSettings(Section):
    may_change = ("file",)
    source: Literal["embeddings", "glove"] = "embeddings"
    model: str = "distilbert/distilbert-base-uncased"
    file: str | None = None  # GloVe text; a relative path counts from the workspace
    width: PositiveInt = 300  # a model's embeddings are cut to this many principal components
    min_count: PositiveInt = 5


class ModelSettings(Section):
    hidden: PositiveInt
    attention: PositiveInt
    dropout: float = Field(0, ge=0, lt=1)
    normalize_regions: bool = False
    max_words: int = Field(20, ge=1, le=200)


class UpDownSettings(Settings):
    features: FeatureSettings = FeatureSettings()
    vectors: VectorSettings
    model: ModelSettings

    @field_validator("step3")
    @classmethod
    def _without_imitation(cls, step3: Step3Settings) -> Step3Settings:
        if step3.imitation:
            raise ValueError("imitation is for the family vlm")
        return step3
