"""Photometric changes to a cut-out, by albumentations. The caller gives each amount, so nothing here is random."""

import os
from functools import cache
from typing import Any

import numpy as np
from cv2.typing import MatLike


@cache
def load_albumentations() -> Any:
    """Imported on first use, since it brings torch with it."""
    os.environ.setdefault("NO_ALBUMENTATIONS_UPDATE", "1")  # or importing it asks the network for a newer release
    import albumentations

    return albumentations


def with_gamma(pixels: MatLike, gamma: float) -> MatLike:
    library = load_albumentations()
    # On bytes its table rounds down, which would darken the result.
    steps = [library.ToFloat(), library.RandomGamma((100 * gamma, 100 * gamma), p=1), library.FromFloat()]
    return np.asarray(library.Compose(steps)(image=pixels)["image"])


def in_grey(pixels: MatLike) -> MatLike:
    return np.asarray(load_albumentations().ToGray(p=1)(image=pixels)["image"])


def with_gains(pixels: MatLike, gains: MatLike) -> MatLike:
    """Multiply each colour channel by its own gain."""
    functional = load_albumentations().augmentations.pixel.functional
    return np.asarray(functional.linear_transformation_rgb(pixels, np.diag(gains)))
