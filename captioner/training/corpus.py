"""Everything that a step reads from the workspace, tied to its features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch

from captioner.features.extraction import Source, features_of
from captioner.features.extractor import FeatureSettings
from captioner.settings import Settings, Step2Settings
from synth.console import track
from synth.data.held_out import held_out_captions
from synth.data.records import PhotoId
from synth.errors import UserError
from synth.pairs.records import CuratedPair
from synth.words.tokens import caption_words
from synth.workspace import Workspace


@dataclass(frozen=True)
class Captioned:
    id: PhotoId
    row: int  # in the feature table
    captions: list[list[str]]


@dataclass(frozen=True)
class Labelled:
    id: PhotoId
    row: int
    labels: frozenset[str]


class Corpus:
    """It asks for all features at once, so that a bad path shows before the first iteration."""

    def __init__(
        self,
        workspace: Workspace,
        step: str,
        set_name: str | None,
        settings: Settings,
        features: FeatureSettings,
        device: torch.device,
        width: int | None = None,
    ) -> None:
        catalog = self._catalog = workspace.catalog
        self._captions = catalog.captions("paired")
        held_out = held_out_captions(workspace) if settings.train.all_captions else []
        self._captions.update((photo.id, captions) for photo, captions in held_out)
        pseudo_labelled = step.startswith("step3") and settings.step3.pseudo_labels != "none"
        self._labels = catalog.labels("partial") if pseudo_labelled else {}
        self._pairs = _chosen_pairs(workspace, set_name, settings.step2) if step == "step2" else []
        if step == "step2" and not self._pairs:
            raise UserError(
                "There are no curated pairs to train on. Run `synth generate`, or check the flags and curation.policy."
            )
        if self._pairs:
            _refuse_pairs_from_outside_training(workspace, set_name)
        captioned = [*catalog.photos("paired"), *(photo for photo, _ in held_out)]
        groups: list[Sequence[Source]] = [
            paired := [photo for photo in captioned if self._captions.get(photo.id)],
            partial := [photo for photo in catalog.photos("partial") if photo.id in self._labels],
            val := catalog.photos("val"),
            [pair.image for pair in self._pairs],
        ]
        self.features, rows = features_of(
            [each for group in groups for each in group], workspace.root, features, device, width
        )
        remaining = iter(rows)
        self._paired_rows, self._partial_rows, self.val_rows = (
            {photo.id: row for photo in photos if (row := next(remaining)) is not None}
            for photos in (paired, partial, val)
        )
        self._pair_rows = list(remaining)

        if not self._paired_rows:
            raise UserError("No paired photo with a caption could be read. Run `synth check`.")
        if val and not self.val_rows:
            raise UserError(f"None of the {len(val):,} validation photos could be read. Run `synth check`.")
        if self._pairs and all(row is None for row in self._pair_rows):
            raise UserError("None of the pairs' images could be read. Run `synth generate` to paint them again.")
        if pseudo_labelled and not self._partial_rows:
            raise UserError("Step III needs partial photos with a box of a novel object, and there are none.")

    @cached_property
    def paired(self) -> list[Captioned]:
        rows = track(self._paired_rows.items(), "Tokenising captions")
        return [Captioned(key, row, [caption_words(text) for text in self._captions[key]]) for key, row in rows]

    @cached_property
    def synthetic(self) -> list[Captioned]:
        return [
            Captioned(pair.id, row, [caption_words(text) for text in pair.captions])
            for pair, row in zip(self._pairs, self._pair_rows, strict=True)
            if row is not None
        ]

    @cached_property
    def partial(self) -> list[Labelled]:
        return [Labelled(key, row, self._labels[key]) for key, row in self._partial_rows.items()]

    @cached_property
    def boxed(self) -> dict[PhotoId, frozenset[str]]:
        """The novel objects that paired photos show."""
        return self._catalog.labels("paired")


def _chosen_pairs(workspace: Workspace, set_name: str | None, settings: Step2Settings) -> list[CuratedPair]:
    pairs = workspace.pairs.curated(set_name)
    if not settings.most_pairs:
        return pairs
    if unknown := sorted(settings.most_pairs.keys() - set(workspace.catalog.novel())):
        raise UserError(f"step2.most_pairs names '{unknown[0]}'. Choose from {', '.join(workspace.catalog.novel())}.")
    ranked = [reviewed.pair for reviewed in workspace.pairs.curated_pairs(set_name)]
    if settings.pairs_first == "least-noisy":
        ranked.sort(key=lambda pair: pair.noise)
    surplus = {
        pair.id
        for name, most in settings.most_pairs.items()
        for pair in [pair for pair in ranked if pair.novel == name][most:]
    }
    return [pair for pair in pairs if pair.id not in surplus]


def _refuse_pairs_from_outside_training(workspace: Workspace, set_name: str | None) -> None:
    """After a new split, an old pair may carry captions or pixels that are now held out."""
    hosts, donors = ({photo.id for photo in workspace.catalog.photos(part)} for part in ("paired", "partial"))
    for reviewed in workspace.pairs.curated_pairs(set_name):
        pair = reviewed.pair
        if pair.host_id not in hosts or any(paste.donor_id not in donors for paste in pair.pastes):
            raise UserError(
                f"Pair {pair.id} was made from a photo that is no longer a training photo of its kind. "
                "Run `synth generate` again, so that the pairs follow the split."
            )
