"""DINOv2's vector for each small square of a photo. Two squares of the same kind of thing have a high dot product."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from synth.core.atomic import atomic_path
from synth.core.errors import UserError
from synth.core.pretrained import Pretrained, recorded_revisions
from synth.data.photos import read_photo
from synth.data.records import Photo
from synth.vision.cache import loaded

MODEL = "facebook/dinov2-small"
PATCHES = 576  # in a photo, whatever its shape
MOST_STRETCH = 2
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Floats = NDArray[np.float32]


class UnreadablePhoto(UserError):
    """The photo is at fault, and not the model."""


class Patches(NamedTuple):
    vectors: Floats  # (rows, columns, width), of unit length
    attention: Floats  # (rows, columns), summing to 1: where the model looks to tell what the photo is of

    @property
    def flat(self) -> Floats:
        return self.vectors.reshape(-1, self.vectors.shape[-1])


class PatchEmbedder:
    """It keeps each photo's patches in the workspace's cache, and loads the model only for a new photo."""

    def __init__(self, device: str | None, workspace_root: Path) -> None:
        self._source = Pretrained(MODEL, recorded=recorded_revisions(workspace_root))
        self._device, self._root = device, workspace_root

    def patches(self, photo: Photo) -> Patches:
        name = hashlib.sha256(f"{self._source.cache_key} {photo.id} {photo.width} {photo.height}".encode()).hexdigest()
        path = self._root / "cache" / "patches" / f"{name[:24]}.npy"
        try:
            stored = np.load(path)
        except (FileNotFoundError, ValueError, EOFError):
            stored = self._compute(photo).astype(np.float16)
            with atomic_path(path) as unfinished, unfinished.open("wb") as file:
                np.save(file, stored)
        stored = stored.astype(np.float32)
        return Patches(stored[..., :-1], stored[..., -1] / stored[..., -1].sum())

    def _compute(self, photo: Photo) -> Floats:
        """(rows, columns, width + 1), with the attention last."""
        import torch

        try:
            image = Image.fromarray(read_photo(photo))
        except UserError as error:
            raise UnreadablePhoto(str(error)) from None
        network = loaded(_dino, self._source, self._device)
        self._source.pin_in(self._root)
        stretch = float(np.clip((image.width / image.height) ** 0.5, 1 / MOST_STRETCH, MOST_STRETCH))
        columns, rows = (round(PATCHES**0.5 * each) for each in (stretch, 1 / stretch))
        patch = network.config.patch_size
        pixels = torch.from_numpy(np.array(image.resize((columns * patch, rows * patch), Image.Resampling.BICUBIC)))
        inputs = ((pixels / 255 - torch.tensor(MEAN)) / torch.tensor(DEVIATION)).permute(2, 0, 1)[None]
        with torch.inference_mode():
            outputs = network(inputs.to(network.device), output_attentions=True)
        vectors = torch.nn.functional.normalize(outputs.last_hidden_state[0, 1:])
        attention = outputs.attentions[-1][0, :, 0, 1:].mean(dim=0)  # of the class token, in the last layer
        joined: Floats = torch.cat([vectors, attention[:, None] * PATCHES], dim=1).cpu().numpy()
        return joined.reshape(rows, columns, -1)


def _dino(source: Pretrained, device: str | None) -> Any:
    from transformers import AutoModel

    from synth.core.devices import choose_device

    network = source.network(AutoModel, choose_device(device))
    network.set_attn_implementation("eager")  # the others do not give the attention
    return network
