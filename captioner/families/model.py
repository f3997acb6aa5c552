"""A captioner with all that it needs to caption elsewhere. Each family is a subclass."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import torch

from captioner.families.probes import Probes
from captioner.families.protocol import Decoder, Tokenizer
from captioner.features.encoder import Encoder, Regions
from captioner.features.extraction import features_of
from captioner.settings import BatchSettings, DecodingSettings, Settings
from synth.core.errors import Remedy, UserError
from synth.core.hardware import Precision
from synth.core.layering import Section
from synth.core.pretrained import Revisions
from synth.data.records import Photo, PhotoId

NovelForms = Mapping[str, tuple[str, ...]]  # an object's first form is its plain name


@dataclass(kw_only=True)
class Model(ABC):
    """Wherever a method takes `settings`, they are an instance of `schema`, and their paths count from `root`."""

    family: ClassVar[str]
    schema: ClassVar[type[Settings]]
    weights_file: ClassVar[str]
    libraries: ClassVar[tuple[str, ...]] = ()  # whose versions a run records, beside those that all families use
    writes_sentences: ClassVar[bool] = False  # whole sentences: none is cut off, and a name keeps its capitals

    network: Decoder
    tokenizer: Tokenizer
    encoder: Encoder
    device: torch.device
    width: int  # of a region
    max_tokens: int  # of a caption

    novel: dict[str, tuple[str, ...]] = field(default_factory=dict)
    decoding: DecodingSettings = field(default_factory=DecodingSettings)
    batches: BatchSettings = field(default_factory=BatchSettings)  # suit the machine, so not stored
    precision: Precision = "auto"  # not stored either
    strips_endings: bool = False
    read_held_out_captions: bool = False  # in this step or an earlier one
    pretrained: dict[str, list[str]] = field(default_factory=dict)  # the revisions of the pretrained models in it
    findings: list[str] = field(default_factory=list)  # what validation measured, for its card

    @property
    def running_encoder(self) -> Encoder:
        """Its encoder, at the precision in use on this device."""
        return self.encoder.at_precision(self.device, self.precision)

    def regions_of(self, photos: Sequence[Photo], root: Path) -> dict[PhotoId, Regions]:
        """From the workspace's store, which computes what it lacks. Photos that cannot be read are left out."""
        table, rows = features_of(photos, root, self.running_encoder, self.device, self.width, self.batches.encode)
        return {photo.id: table[row] for photo, row in zip(photos, rows, strict=True) if row is not None}

    @classmethod
    @abstractmethod
    def encoder_for(cls, settings: Any, root: Path, recorded: Revisions | None = None) -> Encoder:
        """At the `recorded` revision of its pretrained model, or else at the workspace's."""

    @classmethod  # noqa: B027
    def check(cls, settings: Any, root: Path, device: torch.device) -> None:
        """Refuse now what `begin` would refuse, so that a mistake need not wait for the features."""

    @classmethod
    @abstractmethod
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
        """The model that step I starts from, given the paired captions. A resumed step passes its `pretrained`."""

    @classmethod
    def untrained(cls, settings: Any, root: Path, device: torch.device) -> Self:
        """The model that captions with no training."""
        raise UserError(f"A model of the family '{cls.family}' says nothing until it is trained.")

    @abstractmethod
    def add_names(self, novel: NovelForms, settings: Any, root: Path) -> None:
        """Make it able to say these forms."""

    def prepare_to_learn(  # noqa: B027
        self, forms: Iterable[str], examples: Sequence[tuple[Regions, str]], paired: Sequence[str]
    ) -> None:
        """Runs before step II, to add tokens for `forms`. `examples` are the pairs' regions, each with a caption."""

    def decode_by(self, decoding: DecodingSettings) -> None:
        self.decoding = decoding

    def keep_own_style(self) -> None:  # noqa: B027
        """In place of step I, where there are no captions to learn a style from."""

    @property
    def probes(self) -> Probes | None:
        return None

    def fit_probes(self, names: Sequence[str], photos: Sequence[Regions], labels: torch.Tensor) -> None:
        """Give each kind a probe, and a vector through which the decoder reads it. From now on, only those train."""
        raise UserError(
            f"The family '{self.family}' has no probes.",
            Remedy("Leave out train.probes, or pass --family vlm.", "new-run"),
        )

    def unsteered(self) -> AbstractContextManager[None]:
        """Within the block the probes have no effect."""
        return nullcontext()

    def asked(self, question: str) -> AbstractContextManager[None]:
        """Within the block its prompt, if it has one, is this question."""
        return nullcontext()

    def answer_freely(self, prompt: str) -> None:
        """From now on it answers this prompt, in as many sentences as it likes."""
        raise UserError(
            f"A model of the family '{self.family}' reads no prompt.",
            Remedy("Leave out --prompt, or pass --step base."),
        )

    def asked_to_mention(self, names: Sequence[str]) -> AbstractContextManager[None]:
        """Within the block its prompt, if it has one, asks for these novel objects."""
        return nullcontext()

    @abstractmethod
    def fixed_settings(self) -> dict[str, Section]:
        """The family's own tables, as step I had them."""

    @abstractmethod
    def signature(self) -> dict[str, str]:
        """The pretrained parts to name beside its scores."""

    @abstractmethod
    def write(self, folder: Path) -> dict[str, Any]:
        """Write the weights, and return what `read` needs beside them, as JSON."""

    def write_merged(self, folder: Path, root: Path, out: Path) -> str:
        """Write the model that was read from `folder` as one that transformers loads by itself. Returns its prompt."""
        raise UserError(f"{folder} is of the family '{self.family}', which only psnoc can run. Copy that folder.")

    @classmethod
    @abstractmethod
    def read(
        cls, folder: Path, stored: dict[str, Any], device: torch.device, precision: Precision, root: Path
    ) -> Self: ...

    def parameters_in(self, folder: Path, stored: dict[str, Any], root: Path) -> list[torch.Tensor]:
        """The parameters of an earlier step's model, in the same order as this one's."""
        return [*self.read(folder, stored, self.device, self.precision, root).network.parameters()]
