"""The table that step I fixes for a pretrained captioner."""

from typing import Any

from pydantic import Field, PositiveInt

from captioner.settings import Settings
from synth.core.layering import Section


class VlmTable(Section):
    model: str = Field("HuggingFaceTB/SmolVLM-256M-Instruct", min_length=1)  # a name on the hub, or a folder
    prompt: str = Field("Describe this photo in one sentence.", min_length=1, max_length=1000)
    # Options of the model's image processor; one that it lacks is passed over. Tiles would cost up to 17 times as much.
    picture: dict[str, Any] = Field(default_factory=lambda: {"do_image_splitting": False})
    rank: PositiveInt = 16
    alpha: PositiveInt = 32
    layers: tuple[str, ...] = Field(("q_proj", "v_proj", "o_proj", "down_proj"), min_length=1)  # that LoRA adapts
    max_tokens: int = Field(32, ge=4, le=200)


class VlmSettings(Settings):
    vlm: VlmTable = VlmTable()
