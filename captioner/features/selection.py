"""Which of a detector's regions the captioner gets, after Anderson et al. 2018."""

import torch
from torch import Tensor

from captioner.features.extractor import FeatureSettings, Regions

OVERLAP = 0.3
CANDIDATES = 20_000


def surest_regions(vectors: Tensor, confidence: Tensor, settings: FeatureSettings) -> Regions:
    """Those over the threshold, surest first, but no fewer than `min_regions` and no more than `max_regions`."""
    count = min(max(int((confidence >= settings.threshold).sum()), settings.min_regions), settings.max_regions)
    return vectors[confidence.argsort(descending=True, stable=True)[:count]].half().cpu().numpy()


def confidence_after_suppression(boxes: Tensor, probabilities: Tensor) -> Tensor:
    """Each box's best probability over the classes in which no surer box overlaps it.

    `boxes` is (boxes, 4) corners, and `probabilities` (boxes, classes). Only the surest CANDIDATES of all (box, class)
    take part. That leaves their outcome as it is, since a box is only ever suppressed by a surer one.
    """
    from torchvision.ops import batched_nms

    scores, cells = probabilities.flatten().topk(min(CANDIDATES, probabilities.numel()))
    box, category = cells // probabilities.shape[1], cells % probabilities.shape[1]
    kept = batched_nms(boxes[box], scores, category, OVERLAP)
    return torch.zeros_like(probabilities[:, 0]).scatter_reduce(0, box[kept], scores[kept], "amax")
