import numpy as np
import pytest
from PIL import Image, ImageDraw

from synth.core.pretrained import Pretrained
from synth.vision.cutouts import Cutout
from synth.vision.segmenter import Segmenter


def disc(colour, ground, size=(200, 200), box=(50, 50, 150, 150)):
    image, mask = Image.new("RGB", size, ground), Image.new("1", size)
    ImageDraw.Draw(image).ellipse(box, colour)
    ImageDraw.Draw(mask).ellipse(box, 1)
    return Cutout(np.asarray(image), np.asarray(mask))


def test_only_the_things_own_colours_count():
    red, red_elsewhere, blue = disc("red", "green"), disc("red", "white"), disc("blue", "green")
    assert red.colours() @ red_elsewhere.colours() > 0.99 and red.colours() @ blue.colours() < 0.01
    assert red.picture() == red_elsewhere.picture()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "box"), [((200, 200), (0, 0, 200, 200)), ((1600, 1200), (700, 0, 1600, 901)), ((300, 90), (5, 9, 45, 49))]
)
def test_a_thing_is_cut_out_wherever_its_box_lies(size, box):
    image = Image.fromarray(disc("red", "green", size, box).pixels)
    pixels, mask = Cutout.of(image, box, Segmenter(Pretrained("facebook/sam2.1-hiera-tiny"), "cpu"))
    assert mask.mean() == pytest.approx(np.pi / 4, abs=0.08)
    assert (pixels[mask][:, 0] > 200).mean() > 0.9
