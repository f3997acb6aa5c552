"""The header of a JPEG XL file (ISO/IEC 18181). imagecodecs gives the pixels, but not their size or colours."""

from collections.abc import Iterator
from typing import NamedTuple

from synth.data.colour import D65, LINEAR, PRIMARIES, SRGB_CURVE, SRGB_PRIMARIES, ColourSpace

CODESTREAM, CONTAINER = b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"
_RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}
_WHITES = {10: (1 / 3, 1 / 3), 11: (0.314, 0.351)}
_CUSTOM = 2
_HEADER_BYTES = 1 << 16


class Header(NamedTuple):
    size: tuple[int, int]  # as stored
    orientation: int = 1  # as in EXIF
    depth: int = 8  # bits
    has_alpha: bool = False
    colours: ColourSpace = ColourSpace()  # of the decoded pixels
    holds_jpeg: bool = False  # a JPEG that was packed without loss, and can be had back with its profile


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def take(self, count: int = 1) -> int:
        self._rest, value = self._rest >> count, self._rest & ((1 << count) - 1)
        return value

    def number(self, *forms: int | tuple[int, int]) -> int:
        """Two bits choose among four forms: a constant, or an offset and a count of bits."""
        form = forms[self.take(2)]
        return form if isinstance(form, int) else form[0] + self.take(form[1])

    def enum(self) -> int:
        return self.number(0, 1, (2, 4), (18, 6))


def read_header(data: bytes) -> Header:
    boxes = [*_boxes(data)] if data.startswith(CONTAINER) else [(b"jxlc", data[:_HEADER_BYTES])]
    stream = b"".join(body[4 * (kind == b"jxlp") :] for kind, body in boxes if kind in (b"jxlc", b"jxlp"))
    if not stream.startswith(CODESTREAM):
        raise ValueError("it has no JPEG XL picture")
    bits = _Bits(stream[2:_HEADER_BYTES])
    header = Header(_size(bits), holds_jpeg=any(kind == b"jbrd" for kind, _ in boxes))
    if bits.take():  # all else has its default
        return header
    orientation = _orientation(bits) if bits.take() else 1
    depth, _ = _depth(bits), bits.take()
    has_alpha = any([_is_alpha(bits) for _ in range(bits.number(0, 1, (2, 4), (1, 12)))])  # noqa: C419
    return header._replace(orientation=orientation, depth=depth, has_alpha=has_alpha, colours=_colours(bits))


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each box's kind, and the start of its content."""
    place = 0
    while place + 8 <= len(data):
        size, start = int.from_bytes(data[place : place + 4]) or len(data), place + 8
        if size == 1:
            size, start = int.from_bytes(data[start : start + 8]), start + 8
        yield data[place + 4 : place + 8], data[start : min(place + size, start + _HEADER_BYTES)]
        place += max(size, 8)


def _size(bits: _Bits) -> tuple[int, int]:
    in_eighths = bits.take()

    def side() -> int:
        return 8 * (1 + bits.take(5)) if in_eighths else bits.number((1, 9), (1, 13), (1, 18), (1, 30))

    height, ratio = side(), _RATIOS.get(bits.take(3))
    return (height * ratio[0] // ratio[1] if ratio else side()), height


def _orientation(bits: _Bits) -> int:
    """Also passes the size for display, the preview's size and the animation's timing."""
    orientation = 1 + bits.take(3)
    if bits.take():
        _size(bits)
    if bits.take():
        forms = (16, 32, (1, 5), (33, 9)) if bits.take() else ((1, 6), (65, 8), (321, 10), (1345, 12))
        bits.number(*forms)
        if not bits.take(3):
            bits.number(*forms)
    if bits.take():
        bits.number(100, 1001, (1, 10), (1, 30))
        bits.number(1, 1001, (1, 8), (1, 10))
        bits.number(0, (0, 3), (0, 16), (0, 32))
        bits.take()
    return orientation


def _depth(bits: _Bits) -> int:
    if not bits.take():
        return bits.number(8, 10, 12, (1, 6))
    depth, _exponent = bits.number(32, 16, 24, (1, 6)), bits.take(4)
    return depth


def _is_alpha(bits: _Bits) -> bool:
    """Reads one extra channel's description."""
    if bits.take():
        return True
    kind, _, _shift = bits.enum(), _depth(bits), bits.number(0, 3, 4, (1, 3))
    bits.take(8 * bits.number(0, (0, 4), (16, 5), (48, 10)))  # its name
    bits.take({0: 1, 2: 64}.get(kind, 0))  # whether alpha is premultiplied; a spot colour
    if kind == 5:
        bits.number(1, (0, 2), (3, 4), (19, 8))
    return kind == 0


def _colours(bits: _Bits) -> ColourSpace:
    def coordinates(count: int) -> tuple[float, ...]:
        packed = (bits.number((0, 19), (1 << 19, 19), (1 << 20, 20), (1 << 21, 21)) for _ in range(count))
        return tuple(((each >> 1) ^ -(each & 1)) / 1e6 for each in packed)

    is_lossy, is_srgb = bits.take(), bits.take()
    if is_srgb:
        return ColourSpace()
    has_profile, model = bits.take(), bits.enum()
    if has_profile or model > 1:  # libjxl then decodes a lossy picture to linear sRGB
        return ColourSpace(curve=LINEAR if is_lossy else SRGB_CURVE)
    white = coordinates(2) if (code := bits.enum()) == _CUSTOM else _WHITES.get(code, D65)
    code = bits.enum() if model == 0 else SRGB_PRIMARIES  # else it is grey
    primaries = coordinates(6) if code == _CUSTOM else PRIMARIES.get(code, PRIMARIES[SRGB_PRIMARIES])
    if bits.take():
        return ColourSpace(primaries, gamma=1e7 / max(1, bits.take(24)), white=white)
    return ColourSpace.of_codes(SRGB_PRIMARIES, bits.enum())._replace(primaries=primaries, white=white)
