"""Files on their way from and to the user's own machine."""

import secrets
from collections import deque
from typing import NamedTuple

from synth.core.errors import UserError
from synth.data.folders import SUFFIXES

DOWNLOADS = "downloads"
MOST_MEGABYTES = 25  # for one photo

_offered: deque[tuple[str, str, bytes]] = deque(maxlen=3)  # a browser fetches each at once


class Upload(NamedTuple):
    place: str  # which of the page's drop zones took it
    file: str  # with its folders, if it came in a dropped one
    data: bytes


def limits(photos: int) -> dict[str, object]:
    """What a drop zone takes."""
    return {"photos": photos, "megabytes": MOST_MEGABYTES, "suffixes": SUFFIXES}


def refuse_too_large(file: str, size: int) -> None:
    if size > MOST_MEGABYTES * 10**6:
        raise UserError(f"{file} is over {MOST_MEGABYTES} MB, the limit for one photo.")


def offer(name: str, data: bytes) -> str:
    """Returns the address from which a browser can fetch it."""
    _offered.append((key := secrets.token_hex(12), name, data))
    return f"{DOWNLOADS}/{key}"


def offered(key: str) -> tuple[str, bytes] | None:
    return next(((name, data) for each, name, data in tuple(_offered) if each == key), None)
