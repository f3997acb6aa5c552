"""OWL-ViT, which finds objects by name. Importing this module imports torch."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torchvision.ops import box_convert, nms

from synth.core import events
from synth.core.devices import choose_device
from synth.core.pretrained import Pretrained, Revisions, recorded_revisions
from synth.data.records import Rect
from synth.settings import DetectorSettings
from synth.vision.boxes import Boxes
from synth.vision.cache import loaded

SHARE_OF_BEST_SCORE = 0.6
MOST_OVERLAP = 0.3
MOST_BOXES = 6
SMALLEST_SIDE = 2
MOST_STRETCH = 1.6


class Detection(NamedTuple):
    rect: Rect
    score: float


class Detector:
    def __init__(
        self, model: str, device: str | None, dtype: torch.dtype = torch.float32, *, recorded: Revisions | None = None
    ) -> None:
        from transformers import OwlViTForObjectDetection, OwlViTProcessor

        events.note(f"Loading the detector, {model}")
        self._device, self.source = choose_device(device), Pretrained(model, "detector.model", recorded=recorded)
        self._processor = self.source.part(OwlViTProcessor)
        self._network = self.source.network(OwlViTForObjectDetection, self._device, dtype)
        self._vectors: dict[str, torch.Tensor] = {}

    def word_vectors(self, phrases: Sequence[str]) -> NDArray[np.float32]:
        """(phrases, width) of unit length. They were trained against photos, so things that look alike are close."""
        return self._embed(phrases).float().cpu().numpy()

    @torch.inference_mode()
    def find(
        self, pixels: NDArray[np.uint8], phrases: Mapping[str, Sequence[str]], threshold: float
    ) -> dict[str, list[Detection]]:
        """For each class in `phrases`, its boxes under any of its phrases, the surest first."""
        height, width = pixels.shape[:2]
        inputs = self._processor.image_processor(Image.fromarray(pixels), return_tensors="pt")["pixel_values"]
        grid = self._network.image_embedder(pixel_values=inputs.to(self._device))[0]  # (1, rows, columns, width)
        patches = grid.flatten(1, 2)
        corners = box_convert(self._network.box_predictor(patches, grid)[0], "cxcywh", "xyxy").clamp(0, 1)
        corners = corners.cpu() * torch.tensor([width, height, width, height])  # (patches, 4)
        found = {}
        for name, spellings in phrases.items():
            logits = self._network.class_predictor(patches, self._embed(spellings)[None])[0]  # (1, patches, phrases)
            found[name] = _distinct(corners, logits[0].amax(dim=1).sigmoid().cpu(), threshold)
        return found

    @torch.inference_mode()
    def propose(self, image: Image.Image, side: int) -> Boxes:
        """All boxes, whatever they hold. The photo keeps its aspect ratio, at about `side` × `side` pixels."""
        network, head, config = self._network, self._network.class_head, self._network.config.vision_config
        patch, full = config.patch_size, config.image_size // config.patch_size
        stretch = float(np.clip((image.width / image.height) ** 0.5, 1 / MOST_STRETCH, MOST_STRETCH))
        columns, rows = (min(full, round(side * each / patch)) for each in (stretch, 1 / stretch))
        size = {"width": columns * patch, "height": rows * patch}
        inputs = self._processor.image_processor(image, size=size, return_tensors="pt")["pixel_values"]
        places = torch.arange(full * full, device=self._device).view(full, full)[:rows, :columns].flatten()
        patches = self._patches(inputs.to(self._device, network.dtype), places)
        parts = (
            (network.box_head(patches).float() + network.box_bias.to(self._device)[places]).sigmoid(),
            head.dense0(patches),
            head.logit_shift(patches),
            head.elu(head.logit_scale(patches)) + 1,
        )
        boxes, vectors, shift, scale = (part[0].float().cpu() for part in parts)
        corners = (box_convert(boxes, "cxcywh", "xyxy") * full / torch.tensor([columns, rows] * 2)).clamp(0, 1)
        vectors = torch.nn.functional.normalize(vectors)
        return Boxes(image.size, corners.numpy(), shift.numpy(), scale.numpy(), vectors.numpy())

    def _patches(self, pixels: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
        """As if the picture lay in the corner of a full-sized one, as padded photos did in training.

        Interpolating the position embeddings to a smaller grid instead makes the boxes much worse.
        """
        tower = self._network.owlvit.vision_model
        embeddings, positions = tower.embeddings, tower.embeddings.position_embedding.weight
        tokens = embeddings.patch_embedding(pixels).flatten(2)[0].T + positions[1 + places]
        tokens = torch.cat([embeddings.class_embedding[None] + positions[:1], tokens])
        hidden = tower.post_layernorm(tower.encoder(inputs_embeds=tower.pre_layernorm(tokens[None]))[0])
        patches: torch.Tensor = self._network.layer_norm(hidden[:, 1:] * hidden[:, :1])
        return patches

    @torch.inference_mode()
    def _embed(self, phrases: Sequence[str]) -> torch.Tensor:
        if new := [phrase for phrase in dict.fromkeys(phrases) if phrase not in self._vectors]:
            prompts = [f"a photo of a {phrase}" for phrase in new]
            tokens = self._processor.tokenizer(prompts, padding=True, truncation=True, return_tensors="pt")
            tokens = tokens.to(self._device)
            tower = self._network.owlvit
            pooled = tower.text_model(input_ids=tokens["input_ids"], attention_mask=tokens["attention_mask"])[1]
            self._vectors.update(zip(new, torch.nn.functional.normalize(tower.text_projection(pooled)), strict=True))
        return torch.stack([self._vectors[phrase] for phrase in phrases])


def load_detector(settings: DetectorSettings, workspace_root: Path) -> Detector:
    revisions = Pretrained(settings.model, recorded=recorded_revisions(workspace_root)).revisions()
    detector = loaded(Detector, settings.model, settings.device, recorded=revisions)
    detector.source.pin_in(workspace_root)
    return detector


def _distinct(corners: torch.Tensor, scores: torch.Tensor, threshold: float) -> list[Detection]:
    """Drop weak boxes, and those that mostly repeat a surer one or a part of it."""
    sure = scores >= max(threshold, SHARE_OF_BEST_SCORE * float(scores.max()))
    corners, scores = corners[sure], scores[sure]
    kept: list[Detection] = []
    for index in nms(corners, scores, MOST_OVERLAP).tolist():
        # Whole pixels, so that rounding on other hardware seldom changes the id of a pair.
        left, top, right, bottom = corners[index].round().tolist()
        rect = Rect(left, top, right - left, bottom - top)
        nested = any(rect.overlap(other.rect) > 0.7 * min(rect.area, other.rect.area) for other in kept)
        if min(rect.width, rect.height) >= SMALLEST_SIDE and not nested:
            kept.append(Detection(rect, float(scores[index])))
    return kept[:MOST_BOXES]
