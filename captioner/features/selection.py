"""Which of a detector's regions the captioner gets, after Anderson et al. 2018."""

import torch
from torch import Tensor

from captioner.features.encoder import Regions
from captioner.features.settings import FeatureSettings

OVERLAP = 0.3


def most_confident_regions(vectors: Tensor, confidence: Tensor, settings: FeatureSettings) -> Regions:
    """Those over the threshold, most confident first: at least `min_regions`, and at most `max_regions`."""
    count = min(max(int((confidence >= settings.threshold).sum()), settings.min_regions), settings.max_regions)
    return vectors[confidence.argsort(descending=True, stable=True)[:count]].half().cpu().numpy()


def confidence_after_nms(boxes: Tensor, probabilities: Tensor) -> Tensor:
    """Each box's best probability over the classes in which no higher-scoring box overlaps it.

    `boxes` is (boxes, 4) corners, and `probabilities` (boxes, classes). This is non-maximum suppression for all
    classes at once, because Visual Genome has 1,600 of them.
    """
    from torchvision.ops import box_iou

    overlaps = (box_iou(boxes, boxes) > OVERLAP).fill_diagonal_(False)
    suppressed = torch.zeros(probabilities.T.shape, dtype=torch.bool, device=boxes.device)  # (classes, boxes)
    for box_of_class in probabilities.argsort(dim=0, descending=True, stable=True):
        suppressed |= overlaps[box_of_class] & ~suppressed.gather(1, box_of_class[:, None])
    return probabilities.masked_fill(suppressed.T, 0).amax(dim=1)
