"""A network with all that it needs to caption elsewhere, and its folder of safetensors and JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from captioner.features.extractor import FeatureSettings
from captioner.model.updown import UpDown
from captioner.settings import DecodingSettings, ModelSettings, VectorSettings
from captioner.words.vocabulary import Vocabulary
from synth.atomic import write_bytes, write_json
from synth.errors import UserError, refuse_newer_format

FORMAT = 1
DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "model.safetensors"


class _Version(BaseModel):
    format: int


class _Description(_Version):
    model: ModelSettings
    features: FeatureSettings
    vectors: VectorSettings
    region_width: int
    decoding: DecodingSettings
    strips_endings: bool
    read_held_out_captions: bool
    novel: dict[str, tuple[str, ...]]
    words: tuple[str, ...]


@dataclass
class Model:
    network: UpDown
    vocabulary: Vocabulary
    features: FeatureSettings
    vectors: VectorSettings
    novel: dict[str, tuple[str, ...]]  # each novel object's forms
    decoding: DecodingSettings
    strips_endings: bool = False
    read_held_out_captions: bool = False  # in this step or an earlier one

    @property
    def device(self) -> torch.device:
        return self.network.vectors.device

    def save(self, folder: Path) -> None:
        write_bytes(folder / WEIGHTS_FILE, save(self.network.state_dict()))
        description = _Description(
            format=FORMAT,
            model=self.network.settings,
            features=self.features,
            vectors=self.vectors,
            region_width=self.network.region_width,
            decoding=self.decoding,
            strips_endings=self.strips_endings,
            read_held_out_captions=self.read_held_out_captions,
            novel=self.novel,
            words=self.vocabulary.words,
        )
        write_json(folder / DESCRIPTION_FILE, description.model_dump(mode="json"))

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Self:
        for name in (DESCRIPTION_FILE, WEIGHTS_FILE):
            if not (folder / name).is_file():
                raise UserError(
                    f"{folder} has no {name}. Name a model's folder, such as runs/default/step3-sol2/model."
                )
        text = (folder / DESCRIPTION_FILE).read_bytes()
        try:
            refuse_newer_format(folder, _Version.model_validate_json(text).format, FORMAT)
            stored = _Description.model_validate_json(text)
            weights = load_file(folder / WEIGHTS_FILE)
            with torch.device("meta"):  # no time is spent on a random start
                vectors = torch.empty(len(stored.words), weights["vectors"].shape[1])
                network = UpDown(stored.model, stored.region_width, vectors)
            network.load_state_dict(
                {name: tensor.to(device, copy=True) for name, tensor in weights.items()}, assign=True
            )
        except (ValidationError, SafetensorError, KeyError, RuntimeError) as error:
            cause = " ".join(str(error).split())[:200]
            raise UserError(f"The model in {folder} is damaged ({cause}). Copy the whole folder again.") from None
        vocabulary = Vocabulary(stored.words)
        return cls(
            network.eval(),
            vocabulary,
            stored.features,
            stored.vectors,
            stored.novel,
            stored.decoding,
            stored.strips_endings,
            stored.read_held_out_captions,
        )
