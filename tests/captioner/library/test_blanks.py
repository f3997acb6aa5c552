import json

import cv2
import numpy as np
import pytest
from PIL import Image

from captioner.api import Captioner
from captioner.engines.engine import Caption
from captioner.library.blanks import blank_caption
from synth.data.photos import read_photo
from tests.captioner.library.conftest import caption


def flat(colour, noise=0):
    return np.random.default_rng(0).normal(colour, noise, (480, 640, 3)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("picture", "said"),
    [
        (flat(0), "A blank black picture."),
        (flat(3, noise=2), "A blank black picture."),
        (flat(14, noise=8), "A blank black picture."),
        (flat(255), "A blank white picture."),
        (flat(128), "A blank grey picture."),
        (flat((90, 150, 230), noise=3), "A blank blue picture."),
        (flat((255, 0, 1)), "A blank red picture."),
        (flat((0, 200, 0))[:1, :1], "A blank green picture."),
        (flat(np.linspace(0, 255, 640)[:, None]), "A featureless picture."),
    ],
)
def test_a_picture_of_nothing_is_called_that(picture, said):
    assert blank_caption(picture) == said


def test_a_small_or_dim_subject_is_something():
    moon = cv2.circle(flat(3, noise=2), (400, 100), 3, (230, 230, 210), -1)
    word = cv2.putText(flat(255), "note", (300, 240), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (90, 90, 90))
    dim = cv2.rectangle(flat(4, noise=2), (200, 200), (300, 400), (24, 24, 24), -1)
    assert [*map(blank_caption, (moon, word, dim))] == [None] * 3


def test_no_real_photo_is_blank(shared):
    photos = sorted((shared / "coco-sample").rglob("*.jpg"))[::40]
    assert photos
    assert [photo for photo in photos if blank_caption(read_photo(photo))] == []


def test_the_engine_never_sees_a_blank_picture(engine):
    Image.new("RGB", (64, 48), "white").save("white.png")
    for _ in range(2):
        assert json.loads(caption("white.png", "--json").stdout)[0]["caption"] == "A blank white picture."
    assert engine.seen == 0


def test_a_doubt_is_remembered_with_its_caption(engine):
    engine.caption = lambda photos, _: [Caption("A cat.", doubtful=photo[0, 0, 0] == 2) for photo in photos]
    for _ in range(2):
        assert [each.doubtful for each in Captioner().describe("pics")] == [False, True, False]
        engine.caption = None
