"""The places that objects stand in, each with the phrases that are true of it."""

from random import Random

from synth.demo.pen import Pen, shade

WIDTH, HEIGHT = 320, 240


def table(pen: Pen, rng: Random) -> list[str]:
    pen.box(rng.choice(["#f4e6cf", "#d9ebe3", "#f6dcd3", "#dde4f3"]), 0, 0, WIDTH, HEIGHT)
    edge = rng.randint(68, 88)
    phrases = ["on a table"]
    if rng.random() < 0.5:
        x = rng.randint(15, 215)
        pen.box("#ffffff", x, -8, x + 90, edge - 14, 4)
        for pane in (x + 5, x + 47):
            pen.box("#aedcf3", pane, 0, pane + 38, edge - 20)
        phrases.append("on a table near a window")
    if rng.random() < 0.5:
        wood = shade("#bd8a5c", rng.uniform(0.72, 1.05))
        pen.box(wood, 0, edge, WIDTH, HEIGHT)
        for y in range(edge, HEIGHT, 32):
            pen.box(shade(wood, 0.88), 0, y, WIDTH, y + 1.5)
        return [*phrases, "on a wooden table", "on top of a wooden table"]
    name, cloth = rng.choice([("blue", "#6f9fd3"), ("green", "#6db596"), ("purple", "#9f8bc9")])
    pen.box(cloth, 0, edge, WIDTH, HEIGHT)
    for x in range(rng.randint(-30, 0), WIDTH, 40):
        pen.box(shade(cloth, 1.1), x, edge, x + 14, HEIGHT)
    return [*phrases, f"on a {name} table", "on a striped tablecloth"]


def field(pen: Pen, rng: Random) -> list[str]:
    ground, phrases = rng.choice(
        [
            ("#8cc463", ["in a grassy field", "in a green field", "in the grass"]),
            ("#dcc57e", ["in a dry field", "in the dry grass"]),
        ]
    )
    horizon = _sky(pen, rng)
    if hilly := rng.random() < 0.5:
        _hills(pen, horizon, rng)
    pen.box(shade(ground, rng.uniform(0.92, 1.05)), 0, horizon, WIDTH, HEIGHT)
    if hilly:
        phrases.append("in a field near some hills")
    else:
        for x in (rng.randint(15, 70), rng.randint(250, 305)):
            pen.box("#7d5a3c", x - 3, horizon - 30, x + 3, horizon + 6)
            pen.oval("#4c9a5b", x, horizon - 40, 25, 21)
            pen.oval("#63b06a", x - 6, horizon - 47, 15, 12)
        phrases.append("in a field near some trees")
    for _ in range(16):
        x, y = rng.randint(0, WIDTH), rng.randint(horizon + 12, HEIGHT)
        pen.line(shade(ground, 0.8), 1.3, x - 3, y - 5, x, y, x + 3, y - 6)
    return [*phrases, "in a field"]


def road(pen: Pen, rng: Random) -> list[str]:
    horizon = _sky(pen, rng)
    if rng.random() < 0.5:
        for x in range(rng.randint(-30, 0), WIDTH, 58):
            top = rng.randint(12, 60)
            pen.box(rng.choice(["#d9a58b", "#b4bccd", "#e6d0a5", "#a9c2bd"]), x, top, x + 52, horizon)
            for y in range(top + 8, horizon - 12, 18):
                for window in (x + 9, x + 31):
                    pen.box("#f6f4ea", window, y, window + 12, y + 10)
        verge, phrases = "#cfcdc8", ["on a city street", "on a street near some buildings"]
    else:
        _hills(pen, horizon, rng)
        verge, phrases = "#8cc463", ["on a country road", "on a road near some hills"]
    pen.box(verge, 0, horizon, WIDTH, HEIGHT)
    pen.box("#757a86", 0, horizon + 18, WIDTH, HEIGHT - 6)
    for x in range(rng.randint(-40, 0), WIDTH, 64):
        pen.box("#f3efdf", x, 182, x + 34, 186)
    return [*phrases, "on a road"]


def plate(pen: Pen, x: float, y: float, radius: float) -> None:
    pen.oval("#cfd2da", x, y + 3, radius, radius * 0.56)
    pen.oval("#ffffff", x, y, radius, radius * 0.56)
    pen.oval("#eef0f4", x, y, radius * 0.8, radius * 0.44)


def _sky(pen: Pen, rng: Random) -> int:
    """Draw the sky, and return the height of the horizon."""
    pen.box(rng.choice(["#b5e0f5", "#9fd2f0", "#fbe0c0"]), 0, 0, WIDTH, HEIGHT)
    pen.oval("#fff1b0", rng.randint(20, 300), rng.randint(18, 40), 14)
    for _ in range(rng.randint(1, 3)):
        x, y = rng.randint(0, WIDTH), rng.randint(18, 55)
        pen.box("#ffffff", x - 26, y, x + 26, y + 13, 6)
        pen.oval("#ffffff", x - 3, y + 1, 14, 10)
    return rng.randint(96, 120)


def _hills(pen: Pen, horizon: int, rng: Random) -> None:
    for colour, x in (("#93b9b4", rng.randint(20, 120)), ("#7aaa9a", rng.randint(200, 300))):
        pen.oval(colour, x, horizon + 12, rng.randint(100, 150), rng.randint(42, 66))
