"""One scene: its picture, the mask of each object, and captions that are true of it."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from synth.demo import backdrops
from synth.demo.backdrops import HEIGHT, WIDTH
from synth.demo.figures import FIGURES
from synth.demo.pen import Pen

CAPTIONS_PER_PHOTO = 5
TALLEST = 185  # pixels


@dataclass(frozen=True)
class Setting:
    backdrop: Callable[[Pen, Random], list[str]]
    verbs: tuple[str, ...]
    companion: str | None = None  # an object that sometimes stands beside the subject
    plates: bool = False


MEAL = Setting(backdrops.table, ("sitting",), "cup", plates=True)
FIELD = Setting(backdrops.field, ("standing", "walking"))
ROAD = Setting(backdrops.road, ("driving",))
SETTINGS = {
    **dict.fromkeys(("cake", "sandwich", "pizza"), MEAL),
    **dict.fromkeys(("cow", "elephant", "giraffe", "zebra"), FIELD),
    "cup": Setting(backdrops.table, ("sitting",)),
    "car": ROAD,
    "truck": Setting(backdrops.road, ("driving",), "car"),
}


@dataclass(frozen=True)
class Scene:
    picture: Image.Image
    masks: list[tuple[str, NDArray[np.bool_]]]
    captions: list[str]


def compose(subject: str, rng: Random) -> Scene:
    setting = SETTINGS[subject]
    pen = Pen((WIDTH, HEIGHT), opaque=True)
    places = setting.backdrop(pen, rng)
    count = 2 if rng.random() < 0.25 else 1
    companion = setting.companion if count == 1 and rng.random() < 0.35 else None
    plated = setting.plates and rng.random() < 0.6
    look = rng.choice(list(FIGURES[subject].looks))

    cast = [(subject, look)] * count
    if companion:
        cast.append((companion, rng.choice(list(FIGURES[companion].looks))))
    lanes = [(0, 220), (220, 100)] if companion else [(WIDTH // count * n, WIDTH // count) for n in range(count)]
    if rng.random() < 0.5:
        lanes = [(WIDTH - left - room, room) for left, room in lanes]
    sprites = []
    for (name, its_look), lane in zip(cast, lanes, strict=True):
        sprite, corner = _place(name, its_look, lane, rng)
        if plated and name == subject:
            middle = corner[0] + sprite.width / 2, corner[1] + sprite.height - sprite.width * 0.25
            backdrops.plate(pen, *middle, sprite.width * 0.6)
        sprites.append((name, sprite, corner))

    picture = pen.finish()
    masks = []
    for name, sprite, corner in sprites:
        picture.paste(sprite, corner, sprite)
        cover = Image.new("L", picture.size)
        cover.paste(sprite.getchannel("A"), corner)
        masks.append((name, np.asarray(cover) >= 128))

    endings = list(places)
    if plated:
        plate, white_plate = ("a plate", "a white plate") if count == 1 else ("plates", "white plates")
        endings += [f"on {white_plate}", f"on {plate}", f"on {plate} on a table"]
    if companion:
        endings += [f"next to a {companion}", f"{places[0]} next to {_phrase(*cast[-1], 1)}"]
    return Scene(picture, masks, _captions(subject, look, count, setting.verbs, endings, rng))


def _place(name: str, look: str, lane: tuple[int, int], rng: Random) -> tuple[Image.Image, tuple[int, int]]:
    """Draw an object and find it a corner. Each has its own upright lane of the picture, so none hides another."""
    left, room = lane
    figure = FIGURES[name]
    widest = min(room * 0.8, 120 if name == "cup" else 195, TALLEST * 100 / figure.height)
    sprite = figure.draw(round(widest * rng.uniform(0.76, 1)), look, rng)
    margin = sprite.width // 9
    x = rng.randint(left + margin, left + room - sprite.width - margin)
    return sprite, (x, rng.randint(max(190, sprite.height + 6), 222) - sprite.height)


def _phrase(name: str, look: str, count: int) -> str:
    words = f"{look} {name if count == 1 else FIGURES[name].plural}".strip()
    return f"{'two' if count == 2 else 'an' if words[0] in 'aeiou' else 'a'} {words}"


def _captions(name: str, look: str, count: int, verbs: tuple[str, ...], endings: list[str], rng: Random) -> list[str]:
    be = "is" if count == 1 else "are"
    captions: list[str] = []
    while len(captions) < CAPTIONS_PER_PHOTO:
        thing, verb, ending = _phrase(name, rng.choice([look, ""]), count), rng.choice(verbs), rng.choice(endings)
        forms = (
            f"{thing} {ending}.",
            f"{thing} {verb} {ending}.",
            f"{thing} {be} {verb} {ending}.",
            f"there {be} {thing} {ending}.",
        )
        caption = rng.choices(forms, weights=(3, 4, 2, 1))[0].capitalize()
        if caption not in captions:
            captions.append(caption)
    return captions
