"""SAM 2, which finds the outline of what is in a box. Importing this module imports torch."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from synth.core.devices import choose_device
from synth.core.pretrained import Pretrained
from synth.data.records import Rect

SIDE = 256  # it is shown one object and not a whole photo, so a sixteenth of its usual pixels will do
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Segmenter:
    def __init__(self, source: Pretrained, device: str | None) -> None:
        from transformers import Sam2Config, Sam2Model

        self._device = choose_device(device)
        config = source.part(Sam2Config)
        config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
        config.prompt_encoder_config.image_size = SIDE
        self._network = source.network(Sam2Model, self._device, config=config)

    @torch.inference_mode()
    def outline(self, crop: NDArray[np.uint8], rect: Rect) -> tuple[NDArray[np.bool_], float]:
        """The mask of the object in `rect`, as large as the crop, and its predicted IoU."""
        height, width = crop.shape[:2]
        how = cv2.INTER_AREA if min(height, width) > SIDE else cv2.INTER_CUBIC
        square = torch.from_numpy(cv2.resize(crop, (SIDE, SIDE), interpolation=how)) / 255
        pixels = ((square - torch.tensor(MEAN)) / torch.tensor(DEVIATION)).permute(2, 0, 1)[None]
        corners = torch.tensor([[[rect.x, rect.y, rect.x + rect.width, rect.y + rect.height]]])
        corners = corners * SIDE / torch.tensor([width, height, width, height])
        found = self._network(pixels.to(self._device), input_boxes=corners.to(self._device), multimask_output=False)
        logits = cv2.resize(found.pred_masks[0, 0, 0].cpu().numpy(), (width, height))
        return logits > 0, float(found.iou_scores.max())
