"""The encoder that the [features] settings describe."""

from dataclasses import dataclass
from pathlib import Path

import torch

from captioner.features import weight_files
from captioner.features.encoder import Encoder, Extractor, Regions
from captioner.features.settings import FeatureSettings, extractor_key, fingerprint_on_disk
from synth.core.errors import Remedy, UserError
from synth.core.hardware import compute_dtype
from synth.core.pretrained import Pretrained, hub_name


@dataclass(frozen=True)
class RegionEncoder(Encoder):
    settings: FeatureSettings  # pinned

    @property
    def name(self) -> str:
        return extractor_key(self.settings)

    def extractor(self, device: torch.device, root: Path) -> Extractor:
        settings = self.settings
        if settings.extractor == "imported":
            raise UserError(
                f"The features '{self.name}' were imported, so psnoc cannot compute them for a new photo.",
                Remedy(
                    "Use `captioner eval` for the photos that have them, or train with one of psnoc's extractors.",
                    "own-features",
                ),
            )
        if settings.fingerprint and settings.fingerprint != fingerprint_on_disk(settings, root):
            path = settings.weights if settings.extractor == "detectron2" else settings.model
            raise UserError(
                f"{weight_files.located(root, path or '')} and its config are not those that gave the features "
                f"'{self.name}'. Put the original files back."
            )
        if settings.extractor == "detectron2":
            from captioner.features.detectron import FasterRcnnRegions

            return FasterRcnnRegions(settings, device, root)
        source, dtype = self.source(root), compute_dtype(device, self.precision)
        if settings.extractor == "detr":
            from captioner.features.detr import DetrRegions

            return DetrRegions(source, settings, device, dtype)
        from captioner.features.backbone import GridBackbone

        return GridBackbone(source, settings, device, dtype)

    def source(self, root: Path) -> Pretrained:
        """The model of a backbone or of DETR."""
        folder = weight_files.located(root, self.settings.model)
        name = str(folder) if folder.is_dir() else hub_name(self.settings.model)
        return Pretrained(name, "features.model", recorded=self.revisions)

    def photos_at_once(self, device: torch.device) -> int:
        # A detector takes one photo at a time, and seconds for each on a CPU.
        size = 64 if device.type != "cpu" else 8 if self.settings.extractor == "backbone" else 1
        return 0 if self.settings.extractor == "imported" else size

    def global_regions(self, regions: Regions) -> Regions:
        return regions[:1] if self.settings.extractor == "backbone" else regions  # its first is the whole photo
