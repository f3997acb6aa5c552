"""The objects. Each is drawn 100 units wide and faces right."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from random import Random

from PIL import Image, ImageOps

from synth.demo.pen import Pen, shade

INK = "#26262e"
CREAM = "#fff8ea"
GLASS = "#d3ecf7"
PAINTS = {"red": "#d9463e", "blue": "#3473c4", "yellow": "#f2b92c", "green": "#2f9463"}


def _pizza(pen: Pen, colour: str, rng: Random) -> None:
    pen.oval("#b9772f", 50, 36, 49, 29)
    pen.oval("#e3a653", 50, 31, 49, 30)
    pen.oval("#cf452b", 50, 31, 43, 25)
    pen.oval("#f9d565", 50, 31, 40, 23)
    turn = rng.uniform(0, math.pi)
    for cut in range(4):
        across, down = 43 * math.cos(turn + cut * math.pi / 4), 25 * math.sin(turn + cut * math.pi / 4)
        pen.line("#d9962f", 0.9, 50 - across, 31 - down, 50 + across, 31 + down)
    for place in range(16):
        angle, reach = turn + (place + 0.5) * math.pi / 4, 0.73 if place < 8 else rng.uniform(0.3, 0.45)
        x, y = 50 + 40 * reach * math.cos(angle), 31 + 23 * reach * math.sin(angle)
        if place < 8 or place % 3 == 0:
            pen.oval(colour, x, y, 5.4, 3.6)
        else:
            pen.oval("#4c9141", x, y, 2.6, 1.4)


def _cake(pen: Pen, colour: str, rng: Random) -> None:
    pen.oval(shade(colour, 0.85), 50, 58, 49, 15)
    pen.box(shade(colour, 0.85), 1, 44, 99, 58)
    pen.oval(CREAM, 50, 44, 49, 15)
    pen.oval(shade(colour, 0.85), 50, 40, 49, 15)
    pen.box(shade(colour, 0.85), 1, 21, 99, 40)
    pen.oval(colour, 50, 21, 49, 16)
    berry = rng.choice(["#d2283c", "#4a4a9c"])
    for place in range(8):
        x, y = 50 + 37 * math.cos(place * math.pi / 4 + 0.4), 20 + 11 * math.sin(place * math.pi / 4 + 0.4)
        pen.oval(CREAM, x, y, 6, 4)
        pen.oval(berry, x, y - 4, 3.6)


def _sandwich(pen: Pen, colour: str, rng: Random) -> None:
    pen.box(shade(colour, 0.9), 4, 46, 96, 63, 8)
    pen.box(rng.choice(["#e8908c", "#8a4a2f"]), 1, 40, 99, 49, 4)
    pen.shape("#f9c939", 5, 37, 95, 37, 92, 42, 76, 42, 66, 53, 55, 42, 36, 42, 27, 50, 18, 42, 7, 42)
    for x in (8, 37, 66):
        pen.box("#dc3f30", x, 30, x + 27, 39, 3)
    for x in range(8, 99, 12):
        pen.oval("#5fb043", x, 29, 7.5, 5)
    pen.oval(colour, 50, 17, 45, 16)
    pen.box(colour, 4, 14, 96, 28, 6)
    for x in (26, 44, 62):
        pen.line(shade(colour, 1.25), 3, x, 16, x + 9, 8)


def _cup(pen: Pen, colour: str, rng: Random) -> None:
    pen.ring(shade(colour, 0.85), 76, 46, 23, 9)
    pen.box(colour, 1, 12, 74, 91, 18)
    pen.box(colour, 1, 12, 74, 50)
    pen.box(CREAM, 1, 44, 74, 44 + rng.uniform(5, 14))
    pen.oval(shade(colour, 1.2), 37.5, 12, 36.5, 11)
    pen.oval("#5b3722", 37.5, 13, 31, 7.5)


def _legs(pen: Pen, colour: str, width: float, top: float, bottom: float, hips: tuple[int, ...], rng: Random) -> None:
    for place, x in enumerate(hips):
        foot = x + rng.uniform(-2.5, 2.5)
        pen.line(shade(colour, 0.88 if place % 2 else 1), width, x, top, foot, bottom - width / 2)
        pen.box(shade(colour, 0.35), foot - width / 2, bottom - 4, foot + width / 2, bottom, 1)


def _zebra(pen: Pen, colour: str, rng: Random) -> None:
    _legs(pen, colour, 6, 46, 81, (17, 26, 62, 53), rng)
    pen.box(colour, 10, 28, 70, 57, 14)
    pen.shape(colour, 52, 31, 73, 8, 85, 18, 69, 48)
    pen.line(colour, 13, 79, 15, 91, 26)
    body = pen.outline()
    for x in range(14, 60, 7):
        lean = rng.uniform(-1, 1) + (x - 38) / 7
        pen.shape(INK, x, 26, x + 4.4, 26, x + 3 + lean, 42, x + lean * 1.5, 56, x + lean - 0.6, 42)
    for step in range(4):
        pen.line(INK, 2.8, 57 + step * 4.6, 26 - step * 5, 68 + step * 3.8, 43 - step * 6.6)
    for y in (60, 66, 72):
        pen.line(INK, 2.4, 5, y, 70, y)
    pen.line(INK, 1.8, 89, 15, 84, 24)
    pen.trim(body)
    pen.line(INK, 4.5, 54, 28, 72, 8)
    pen.line(INK, 2.4, 11, 36, 4, 44, 3, 56)
    pen.shape(INK, 74, 11, 76, 0, 81, 10)
    pen.oval(INK, 93, 28, 5.8)
    pen.oval(INK, 82, 14, 1.6)


def _cow(pen: Pen, colour: str, rng: Random) -> None:
    pen.oval("#f0a9a6", 33, 51, 7, 6)
    _legs(pen, colour, 7.5, 42, 73, (14, 24, 66, 56), rng)
    pen.box(colour, 8, 14, 78, 52, 12)
    body = pen.outline()
    for x, y in ((22, 20), (42, 40), (60, 19)):
        pen.oval(CREAM, x + rng.uniform(-3, 3), y + rng.uniform(-3, 3), rng.uniform(7, 11), rng.uniform(6, 10))
    pen.trim(body)
    pen.line(colour, 2.4, 10, 21, 3, 30, 3, 44)
    pen.oval(INK, 3, 46, 2.4, 4)
    pen.line("#eadbb4", 3, 74, 2, 76, 8, 88, 8, 90, 2)
    pen.oval(shade(colour, 0.75), 82, 14, 17, 4)
    pen.box(shade(colour, 1.15), 71, 6, 93, 36, 8)
    pen.oval("#f0a9a6", 82, 33, 11.5, 8)
    for x in (77, 87):
        pen.oval(CREAM, x, 18, 2.8)
        pen.oval(INK, x, 18, 1.6)
        pen.oval("#a8605e", x, 33, 1.6)


def _giraffe(pen: Pen, colour: str, rng: Random) -> None:
    _legs(pen, colour, 6, 80, 129, (16, 26, 58, 48), rng)
    pen.box(colour, 9, 62, 66, 92, 14)
    pen.shape(colour, 42, 66, 68, 14, 80, 20, 66, 80)
    body = pen.outline()
    for row, y in enumerate(range(28, 92, 10)):
        for x in range(10 + row % 2 * 6, 80, 12):
            pen.oval("#99561f", x + rng.uniform(-1, 1), y + rng.uniform(-1, 1), 4.2, 3.6)
    pen.trim(body)
    pen.line("#99561f", 2.6, 44, 62, 67, 16)
    pen.line("#99561f", 2.4, 11, 70, 4, 80, 3, 96)
    pen.line("#99561f", 3, 71, 2, 74, 14, 78, 14, 79, 2)
    pen.line(colour, 14, 76, 16, 87, 20)
    pen.oval(shade(colour, 0.8), 93, 22, 6)
    pen.oval(INK, 80, 15, 1.8)


def _elephant(pen: Pen, colour: str, rng: Random) -> None:
    _legs(pen, colour, 12, 44, 75, (16, 28, 62, 50), rng)
    pen.box(colour, 7, 6, 72, 56, 22)
    pen.line(colour, 2.4, 9, 26, 3, 35, 2, 47)
    pen.oval(colour, 76, 21, 18, 19)
    pen.line(colour, 9.5, 87, 22, 91, 38, 90, 51)
    pen.line(colour, 7, 90, 51, 91, 60, 95, 63)
    pen.oval(shade(colour, 0.8), 61, 23, 13, 19)
    pen.line(CREAM, 3, 80, 35, 86, 42, 97, 42)
    pen.oval(INK, 83, 17, 1.8)


def _wheels(pen: Pen, y: float, radius: float, *places: float) -> None:
    for x in places:
        pen.oval(INK, x, y, radius)
        pen.oval("#cfd3da", x, y, radius / 2)


def _truck(pen: Pen, colour: str, rng: Random) -> None:
    pen.box("#474b57", 2, 40, 97, 49, 2)
    pen.box(colour, 1, 1, 66, 42, 3)
    pen.box(CREAM, 1, 26, 66, 26 + rng.uniform(3, 8))
    pen.shape(shade(colour, 0.88), 68, 12, 88, 12, 98, 29, 98, 46, 68, 46)
    pen.shape(GLASS, 73, 16, 86, 16, 93, 29, 73, 29)
    pen.box("#ffe9a3", 94, 34, 99, 39, 1)
    _wheels(pen, 50, 9, 15, 35, 82)


def _car(pen: Pen, colour: str, rng: Random) -> None:
    back = rng.uniform(14, 28)
    pen.shape(colour, back - 11, 20, back, 1, 62, 1, 78, 20)
    pen.box(colour, 1, 17, 99, 38, 8)
    pen.shape(GLASS, back - 4, 18, back + 3, 5, 43, 5, 43, 18)
    pen.shape(GLASS, 47, 18, 47, 5, 60, 5, 71, 18)
    pen.oval("#ffe9a3", 95, 25, 3.5, 3)
    _wheels(pen, 38, 9, 22, 77)


@dataclass(frozen=True)
class Figure:
    coco_id: int
    plural: str
    height: int  # in units
    paint: Callable[[Pen, str, Random], None]
    looks: Mapping[str, str]  # the words that describe it, which may be none, and the colour that they stand for

    def draw(self, width: int, look: str, rng: Random) -> Image.Image:
        """An RGBA picture about `width` pixels wide, facing either way."""
        pen = Pen((width, math.ceil(width * (self.height + 1) / 100)), width / 100)
        self.paint(pen, shade(self.looks[look], rng.uniform(0.94, 1.04)), rng)
        picture = pen.finish()
        return ImageOps.mirror(picture) if rng.random() < 0.5 else picture


FIGURES = {
    "car": Figure(3, "cars", 47, _car, PAINTS),
    "truck": Figure(8, "trucks", 59, _truck, PAINTS),
    "cow": Figure(21, "cows", 73, _cow, {"brown": "#95562f", "black and white": "#3a3840"}),
    "elephant": Figure(22, "elephants", 75, _elephant, {"gray": "#9199a6", "brown": "#9a8573"}),
    "zebra": Figure(24, "zebras", 81, _zebra, {"": "#f6f4ee"}),
    "giraffe": Figure(25, "giraffes", 129, _giraffe, {"": "#f0b548", "tall": "#e9a43e"}),
    "cup": Figure(47, "cups", 91, _cup, PAINTS),
    "sandwich": Figure(54, "sandwiches", 63, _sandwich, {"": "#e2ad62", "toasted": "#bd7f3c"}),
    "pizza": Figure(59, "pizzas", 65, _pizza, {"": "#dd5a34", "pepperoni": "#b32c26"}),
    "cake": Figure(61, "cakes", 73, _cake, {"pink": "#f59bb8", "chocolate": "#7a4a32", "blue": "#8fc4ee"}),
}
