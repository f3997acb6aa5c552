"""Which source photos may be altered."""

import re

from synth.data.records import Photo

# "NoDerivs", "No Derivative Works", "CC BY-NC-ND 4.0", ".../licenses/by-nd/2.0/"
_NO_DERIVATIVES = re.compile(r"no[\s_-]*deriv|(?<![a-z])(?:cc)?by[\s_-]+(?:nc[\s_-]+)?nd(?![a-z])", re.IGNORECASE)


def forbids_derivatives(photo: Photo) -> bool:
    """Whether the licence's name or address says "no derivatives". A photo with no licence does not."""
    return any(_NO_DERIVATIVES.search(text) for text in (photo.license, photo.license_url) if text)
