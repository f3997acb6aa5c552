"""Up-Down as a family."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save

from captioner.families.model import Model, NovelForms
from captioner.families.updown.network import UpDown
from captioner.families.updown.settings import ModelSettings, UpDownSettings, VectorSettings
from captioner.families.updown.vectors import glove_path
from captioner.families.updown.vocabulary import Vocabulary
from captioner.families.updown.words import first_words, more_words
from captioner.features.extraction import revisions_for
from captioner.features.regions import RegionEncoder
from captioner.features.settings import FeatureSettings, extractor_key, pinned
from synth.core.atomic import write_bytes
from synth.core.hardware import Precision, compute_dtype
from synth.core.layering import Section
from synth.core.pretrained import Pretrained, Revisions
from synth.words.tokens import caption_words


@dataclass(kw_only=True)
class UpDownModel(Model):
    family, schema, weights_file = "updown", UpDownSettings, "model.safetensors"

    network: UpDown
    tokenizer: Vocabulary
    encoder: RegionEncoder
    vectors: VectorSettings

    @classmethod
    def encoder_for(cls, settings: UpDownSettings, root: Path, recorded: Revisions | None = None) -> RegionEncoder:
        features = pinned(settings.features, root)
        return RegionEncoder(features, revisions=revisions_for(root, extractor_key(features), recorded))

    @classmethod
    def check(cls, settings: UpDownSettings, root: Path, device: torch.device) -> None:
        if settings.vectors.source == "glove":
            glove_path(settings.vectors, root)

    @classmethod
    def begin(
        cls,
        settings: Any,
        root: Path,
        captions: Iterable[str],
        novel: NovelForms,
        width: int,
        device: torch.device,
        recorded: Revisions | None = None,
    ) -> Self:
        encoder = cls.encoder_for(settings, root, recorded)
        vocabulary, vectors = first_words(
            map(caption_words, captions), novel, settings.vectors, root, encoder.revisions
        )
        torch.manual_seed(settings.train.seed)
        network = UpDown(settings.model, width, vectors).to(device)
        model = cls._of(network, vocabulary, encoder, settings.vectors, settings.train.precision)
        sources = []
        if settings.vectors.source == "embeddings":
            sources.append(Pretrained(settings.vectors.model, recorded=encoder.revisions))
        if settings.features.extractor in ("backbone", "detr"):
            sources.append(encoder.source(root))
        for source in sources:
            source.pin_in(root)
            model.pretrained |= source.revisions()
        return model

    def add_names(self, novel: NovelForms, settings: UpDownSettings, root: Path) -> None:
        """No weight depends on the vocabulary, so none is trained again."""
        file = settings.vectors.file or self.vectors.file  # it may have moved
        source = self.vectors.model_copy(update={"file": file})
        found = more_words(self.tokenizer, self.network.vectors, novel, source, root, self.pretrained)
        self.tokenizer = Vocabulary([*self.tokenizer.words, *found])
        self.network.vectors = torch.vstack([self.network.vectors, *(each.to(self.device) for each in found.values())])

    def fixed_settings(self) -> dict[str, Section]:
        return {"features": self.encoder.settings, "vectors": self.vectors, "model": self.network.settings}

    def signature(self) -> dict[str, str]:
        return {"vectors": "glove" if self.vectors.source == "glove" else self.vectors.model}

    def write(self, folder: Path) -> dict[str, Any]:
        write_bytes(folder / self.weights_file, save(self.network.state_dict()))
        tables = {name: table.model_dump(mode="json") for name, table in self.fixed_settings().items()}
        return {**tables, "region_width": self.width, "words": self.tokenizer.words}

    @classmethod
    def read(cls, folder: Path, stored: dict[str, Any], device: torch.device, precision: Precision, root: Path) -> Self:
        weights = {name: each.to(device, copy=True) for name, each in load_file(folder / cls.weights_file).items()}
        with torch.device("meta"):  # skips the random initialisation
            vectors = torch.empty(len(stored["words"]), weights["vectors"].shape[1])
            network = UpDown(ModelSettings(**stored["model"]), stored["region_width"], vectors)
        network.load_state_dict(weights, assign=True)
        features = FeatureSettings(**stored["features"])
        encoder = RegionEncoder(features, revisions=revisions_for(root, extractor_key(features), stored["pretrained"]))
        return cls._of(network, Vocabulary(stored["words"]), encoder, VectorSettings(**stored["vectors"]), precision)

    @classmethod
    def _of(
        cls, network: UpDown, words: Vocabulary, encoder: RegionEncoder, vectors: VectorSettings, precision: Precision
    ) -> Self:
        device = network.vectors.device
        network.compute_dtype = compute_dtype(device, precision)
        sizes: dict[str, Any] = {"width": network.region_width, "max_tokens": network.settings.max_words}
        return cls(network=network, tokenizer=words, encoder=encoder, vectors=vectors, device=device, **sizes)
