"""A JPEG that has every pixel but no end marker, as some phones write panoramas."""

import io
import re

from synth.data.image_files import open_image

_START_OF_SCAN, _PROGRESSIVE, _END = 0xDA, 0xC2, b"\xff\xd9"
# Within the pixels' data, 0xFF comes only before these. A progressive photo has tables and further scans there too.
_STRAY_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_STRAY_IN_PROGRESSIVE = re.compile(rb"\xff[^\x00\xd0-\xd7\xff\xc4\xda\xdd]")


def closed_if_whole(data: bytes) -> bytes | None:
    """The file with an end marker added, or None if it is truncated.

    It is decoded twice, with different padding. Missing pixels are read from the padding, so the results then differ.
    """
    place, stray = 2, _STRAY_MARKER
    while place + 4 < len(data) and (marker := data[place + 1]) != _START_OF_SCAN:
        stray = _STRAY_IN_PROGRESSIVE if marker == _PROGRESSIVE else stray
        place += 2 + int.from_bytes(data[place + 2 : place + 4])
    found = stray.search(data, place + 2)
    pixels = data[: found.start() if found else None].rstrip(b"\xff")
    try:
        one, other = (open_image(io.BytesIO(pixels + filler * 256 + _END)).tobytes() for filler in (b"\x00", b"\xa5"))
    except OSError:
        return None
    return pixels + _END if one == other else None
