"""A pretrained image-text-to-text model as a family."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from captioner.families.model import Model, NovelForms
from captioner.families.probes import Probes
from captioner.families.vlm.adapter import WEIGHTS_FILE, Adapter
from captioner.families.vlm.base import Base
from captioner.families.vlm.card import card, generation_options
from captioner.families.vlm.encoder import PictureEncoder
from captioner.families.vlm.merging import write_merged
from captioner.families.vlm.network import TunedDecoder
from captioner.families.vlm.new_words import add_words
from captioner.families.vlm.probe import checked_decoder
from captioner.families.vlm.settings import VlmSettings, VlmTable
from captioner.families.vlm.steering import Steering
from captioner.families.vlm.tokenizer import SubwordTokenizer
from captioner.features.encoder import Regions
from captioner.features.extraction import revisions_for
from captioner.settings import DecodingSettings
from synth.core.atomic import write_bytes
from synth.core.hardware import Precision, compute_dtype
from synth.core.layering import Section
from synth.core.pretrained import Pretrained, Revisions

UNTUNED_MIN_TOKENS = 8  # or a base would stop at "Stop sign"
FREE_MAX_TOKENS = 200
FREE_REPEAT_PENALTY = 0.5  # a paragraph must use its words again, but a small model would loop


@dataclass(kw_only=True)
class VlmModel(Model):
    family, schema, weights_file = "vlm", VlmSettings, WEIGHTS_FILE
    libraries, writes_sentences = ("peft",), True

    network: TunedDecoder
    tokenizer: SubwordTokenizer
    encoder: PictureEncoder
    new_adapter: Callable[[], Adapter]

    @cached_property
    def adapter(self) -> Adapter:
        """A base that only captions starts sooner, and decodes faster, without one."""
        return self.new_adapter()

    @classmethod
    def encoder_for(cls, settings: VlmSettings, root: Path, recorded: Revisions | None = None) -> PictureEncoder:
        encoder = PictureEncoder.of(settings.vlm, root)
        return replace(encoder, revisions=revisions_for(root, encoder.key, recorded))

    @classmethod
    def check(cls, settings: VlmSettings, root: Path, device: torch.device) -> None:
        _ = cls._fresh(settings, root, device).adapter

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
        model = cls._fresh(settings, root, device, recorded)
        _ = model.adapter
        return model

    @classmethod
    def untrained(cls, settings: VlmSettings, root: Path, device: torch.device) -> Self:
        model = cls._fresh(settings, root, device)
        model.keep_own_style()
        model.decode_by(settings.decoding)
        return model

    @classmethod
    def _fresh(cls, settings: VlmSettings, root: Path, device: torch.device, recorded: Revisions | None = None) -> Self:
        torch.manual_seed(settings.train.seed)
        encoder = cls.encoder_for(settings, root, recorded)
        model = cls._on(encoder, root, device, settings.train.precision, checked_decoder)
        Pretrained(settings.vlm.model, recorded=model.pretrained).pin_in(root)
        return model

    def keep_own_style(self) -> None:
        self.network.ban_untuned_phrases()
        self.decode_by(self.decoding)

    def decode_by(self, decoding: DecodingSettings) -> None:
        least = decoding.min_words or UNTUNED_MIN_TOKENS * self.network.untuned
        self.decoding = decoding.model_copy(update={"min_words": least})

    @property
    def probes(self) -> Probes | None:
        return steering.probes if (steering := self.network.lm.steering) else None

    def fit_probes(self, names: Sequence[str], photos: Sequence[Regions], labels: torch.Tensor) -> None:
        lm, probes = self.network.lm, Probes.fit(names, photos, labels, self.adapter.connector_bias)
        size = float(np.sqrt(np.mean([np.square(photo, dtype=np.float32).mean() for photo in photos])))
        lm.layers.requires_grad_(False)  # LoRA would learn to say the name without the probe
        lm.steering = Steering.following(lm.steering, probes, size, lm.device)

    @contextmanager
    def unsteered(self) -> Iterator[None]:
        lm = self.network.lm
        steering, lm.steering = lm.steering, None
        try:
            yield
        finally:
            lm.steering = steering

    def add_names(self, novel: NovelForms, settings: Any, root: Path) -> None:
        """Subwords can spell any name."""

    def prepare_to_learn(
        self, forms: Iterable[str], examples: Sequence[tuple[Regions, str]], paired: Sequence[str]
    ) -> None:
        steered = self.probes is not None
        with self.unsteered():
            add_words(self.network, forms, examples, paired, steered)

    def asked(self, question: str) -> AbstractContextManager[None]:
        return self.network.asked(question)

    def answer_freely(self, prompt: str) -> None:
        self.network.answer_freely(prompt)
        self.max_tokens = max(self.max_tokens, FREE_MAX_TOKENS)
        penalty = min(self.decoding.repeat_penalty, FREE_REPEAT_PENALTY)
        self.decoding = self.decoding.model_copy(update={"min_words": 1, "repeat_penalty": penalty})

    def asked_to_mention(self, names: Sequence[str]) -> AbstractContextManager[None]:
        objects = " and the ".join(self.novel[name][0] for name in names)
        return self.asked(f"{self.encoder.table.prompt.rstrip('.?! ')}, and mention the {objects}.")

    def fixed_settings(self) -> dict[str, Section]:
        return {"vlm": self.encoder.table}

    def signature(self) -> dict[str, str]:
        return {"base": self.encoder.table.model}

    def write(self, folder: Path) -> dict[str, Any]:
        self.adapter.write(folder)
        write_bytes(folder / "README.md", self._card().encode())
        table = self.encoder.table.model_dump(mode="json")
        learnt = {"words": self.tokenizer.words, "kinds": self.probes.names if self.probes else []}
        return {"vlm": table, "fingerprint": self.encoder.fingerprint, "untuned": self.network.untuned, **learnt}

    def write_merged(self, folder: Path, root: Path, out: Path) -> str:
        base, tokenizer = self.encoder.base(root), self.tokenizer
        SubwordTokenizer(base.processor.tokenizer, base.template).add(tokenizer.words)
        write_merged(base, folder, tokenizer.base_size + len(tokenizer.words), self._generation_options(), out)
        return self.encoder.table.prompt

    @classmethod
    def read(cls, folder: Path, stored: dict[str, Any], device: torch.device, precision: Precision, root: Path) -> Self:
        encoder = PictureEncoder(VlmTable(**stored["vlm"]), stored["fingerprint"])
        encoder = replace(encoder, revisions=revisions_for(root, encoder.key, stored["pretrained"]))
        model = cls._on(encoder, root, device, precision, TunedDecoder)
        model.adapter.read(folder, stored["words"], stored["kinds"])
        if stored["untuned"]:
            model.network.ban_untuned_phrases()
        return model

    def parameters_in(self, folder: Path, stored: dict[str, Any], root: Path) -> list[torch.Tensor]:
        """Without a second copy of the base."""
        return self.adapter.lora_weights_in(folder)

    @classmethod
    def _on(
        cls,
        encoder: PictureEncoder,
        root: Path,
        device: torch.device,
        precision: Precision,
        decoder_of: Callable[[Base, Any], TunedDecoder],
    ) -> Self:
        base = encoder.base(root)
        network = base.network(device, compute_dtype(device, precision))
        decoder = decoder_of(base, network)
        return cls(
            network=decoder,
            tokenizer=decoder.tokenizer,
            encoder=replace(encoder, revisions=base.source.revisions(), loaded=network),
            new_adapter=partial(Adapter, base, network, decoder),
            device=device,
            width=decoder.lm.embeddings.weight.shape[1],
            max_tokens=encoder.table.max_tokens,
            pretrained=base.source.revisions(),
        )

    def _generation_options(self) -> dict[str, Any]:
        return generation_options(self.network, self.encoder.table, self.decoding)

    def _card(self) -> str:
        table, warning = self.encoder.table, ["Training read captions that name the novel objects."]
        revision = self.encoder.revisions.get(table.model, [None])[-1]
        findings = [*self.findings, *warning * self.read_held_out_captions]
        if self.probes and self.findings:
            findings.append("psnoc checked each name against its probe. Without psnoc, expect more false mentions.")
        return card(self.network, table, revision, self._generation_options(), findings)
