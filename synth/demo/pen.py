"""Flat shapes with smooth edges."""

from collections.abc import Sequence

from PIL import Image, ImageColor, ImageDraw

SUPERSAMPLING = 3


class Pen:
    """Draws on a sheet of `size` pixels, clear unless `opaque`, in units of `scale` pixels."""

    def __init__(self, size: tuple[int, int], scale: float = 1.0, opaque: bool = False) -> None:
        self._sheet = Image.new("RGB" if opaque else "RGBA", (size[0] * SUPERSAMPLING, size[1] * SUPERSAMPLING))
        self._draw = ImageDraw.Draw(self._sheet)
        self._unit = scale * SUPERSAMPLING

    def box(self, colour: str, left: float, top: float, right: float, bottom: float, radius: float = 0) -> None:
        self._draw.rounded_rectangle(self._pixels((left, top, right, bottom)), int(radius * self._unit), colour)

    def oval(self, colour: str, x: float, y: float, across: float, down: float | None = None) -> None:
        """An ellipse about (x, y) with these radii; a circle if only one is given."""
        down = across if down is None else down
        self._draw.ellipse(self._pixels((x - across, y - down, x + across, y + down)), colour)

    def ring(self, colour: str, x: float, y: float, radius: float, width: float) -> None:
        corners = self._pixels((x - radius, y - radius, x + radius, y + radius))
        self._draw.ellipse(corners, outline=colour, width=round(width * self._unit))

    def shape(self, colour: str, *corners: float) -> None:
        self._draw.polygon(self._pixels(corners), colour)

    def line(self, colour: str, width: float, *points: float) -> None:
        self._draw.line(self._pixels(points), colour, round(width * self._unit))
        for x, y in zip(points[::2], points[1::2], strict=True):
            self.oval(colour, x, y, width / 2)

    def outline(self) -> Image.Image:
        """What is covered so far. Pass it to `trim` to keep later marks, such as stripes, inside."""
        return self._sheet.getchannel("A")

    def trim(self, outline: Image.Image) -> None:
        self._sheet.putalpha(outline)

    def finish(self) -> Image.Image:
        return self._sheet.reduce(SUPERSAMPLING)

    def _pixels(self, units: Sequence[float]) -> list[int]:
        return [round(value * self._unit) for value in units]


def shade(colour: str, factor: float) -> str:
    """The same colour, darker below 1 and lighter above."""
    return "#" + "".join(f"{min(255, round(channel * factor)):02x}" for channel in ImageColor.getrgb(colour))
