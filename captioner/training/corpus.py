"""Everything that a step reads from the workspace, with its row in the feature table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import torch

from captioner.features.encoder import Encoder
from captioner.features.extraction import Source, features_of
from captioner.settings import Settings
from captioner.training.choosing import captioned_photos, chosen_pairs, kept_photos, partial_photos, validation_photos
from synth.core.errors import Remedy, UserError
from synth.data.catalog import Catalog
from synth.data.records import PhotoId
from synth.pairs.store import PairStore


@dataclass(frozen=True)
class Captioned:
    id: PhotoId
    row: int  # in the feature table
    captions: Sequence[str]


@dataclass(frozen=True)
class Labelled:
    id: PhotoId
    row: int
    labels: frozenset[str]
    to_name: tuple[str, ...]  # those of them that a caption should name, the most important first


class Corpus:
    """All features are loaded here, so that an unreadable photo shows before the first iteration."""

    def __init__(
        self,
        catalog: Catalog,
        store: PairStore,
        step: str,
        set_name: str | None,
        settings: Settings,
        encoder: Encoder,
        device: torch.device,
        width: int | None = None,
        known: Collection[str] = (),
    ) -> None:
        """The objects in `known` get no pairs."""
        self.catalog, most = catalog, settings.photos
        paired, captions_of = captioned_photos(catalog, settings, step)
        pseudo_labelled = step.startswith("step3") and settings.step3.pseudo_labels != "none"
        needs_partial = pseudo_labelled or (settings.train.probes and step != "step1")
        labels = catalog.labels("partial") if needs_partial else {}
        pairs = chosen_pairs(catalog, store, set_name, settings, known) if step == "step2" else []
        # No good pair may be possible for an added kind, and step III can teach it alone.
        if step == "step2" and not (pairs or catalog.added() or (known and store.curated(set_name))):
            raise UserError(
                "There are no curated pairs to train on.",
                Remedy("Run `synth generate`, or check the flags and curation.policy.", "generate"),
            )
        if pairs:
            _refuse_pairs_from_outside_training(catalog, store, set_name)
        groups: list[Sequence[Source]] = [
            paired,
            partial := partial_photos(catalog, most.partial) if labels else [],
            val := validation_photos(catalog, most.val),
            kept := kept_photos(catalog, most.val) if step != "step1" else [],
            [pair.image for pair in pairs],
        ]
        self.features, rows = features_of(
            [each for group in groups for each in group], catalog.root, encoder, device, width, settings.batches.encode
        )
        remaining = iter(rows)
        paired_rows, partial_rows, self.val_rows, self.kept_rows = (
            {photo.id: row for photo in photos if (row := next(remaining)) is not None}
            for photos in (paired, partial, val, kept)
        )
        self.paired = [Captioned(key, row, captions_of[key]) for key, row in paired_rows.items()]
        chosen = {photo.id for photo in paired}
        self.other_captions = [texts for key, texts in captions_of.items() if texts and key not in chosen]
        to_name = catalog.constraints("partial") if labels else {}
        self.partial = [Labelled(key, row, labels[key], to_name[key]) for key, row in partial_rows.items()]
        self.synthetic = [
            # A reviewer may have typed the real name into a caption.
            Captioned(pair.id, row, [*map(catalog.renaming.caption, pair.captions)])
            for pair in pairs
            if (row := next(remaining)) is not None
        ]

        if not paired_rows and (paired or not catalog.generated_captions()):
            raise UserError("No paired photo with a caption could be read.", Remedy("Run `synth check`.", "read-data"))
        if val and not self.val_rows:
            raise UserError(
                f"None of the {len(val):,} validation photos could be read.", Remedy("Run `synth check`.", "read-data")
            )
        if pairs and not self.synthetic:
            raise UserError(
                "None of the pairs' images could be read.",
                Remedy("Run `synth generate` to paint them again.", "generate"),
            )
        if needs_partial and not partial_rows:
            raise UserError("Step III needs partial photos with a box of a novel object, and there are none.")


def _refuse_pairs_from_outside_training(catalog: Catalog, store: PairStore, set_name: str | None) -> None:
    """After a new split, an old pair may carry captions or pixels that are now held out."""
    hosts, partial = ({photo.id for photo in catalog.photos(part)} for part in ("paired", "partial"))
    novel = catalog.novel()
    for reviewed in store.curated_pairs(set_name):
        pair = reviewed.pair
        donors = partial if pair.novel in novel else hosts
        if pair.host_id not in hosts or any(paste.donor_id not in donors for paste in pair.pastes):
            raise UserError(
                f"Pair {pair.id} was made from a photo that is no longer a training photo of its kind.",
                Remedy("Run `synth generate` again, so that the pairs follow the split.", "generate"),
            )
