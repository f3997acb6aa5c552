"""A loss on the choice that a search makes: a photo's likeliest caption that names well, against the likeliest other.

SCST and imitation raise the chance of naming an object, but spread it over many sentences. One short sentence without
the object, such as "A man playing tennis", can still beat each of them.
"""

import torch
from torch import Tensor
from torch.nn import functional

LEAD = 4.0  # in log-probability; wide, since blending takes part of it back


def shortfall(scores: Tensor, photos: Tensor, naming: Tensor) -> Tensor:
    """The sum over the photos. Each caption has a log-probability, a photo, and the reward's naming term."""
    total = scores.new_zeros(())
    for photo in photos.unique():
        own = photos == photo
        best = own & (naming == naming[own].max())
        if not torch.equal(own, best):
            total = total + functional.softplus(scores[own & ~best].max() + LEAD - scores[best].max())
    return total
