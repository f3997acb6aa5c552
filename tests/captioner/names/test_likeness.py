"""A name's own threshold, on made-up embeddings."""

from types import SimpleNamespace

import numpy as np
import pytest

from captioner.names.likeness import Gallery
from captioner.names.store import Exemplar, Name, packed


def at(degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], np.float32)


def name(kind, *photos, denied=()):
    roles = [*(("photo", each) for each in photos), *(("not", each) for each in denied)]
    return Name(name="X", kind=kind, exemplars=[Exemplar(role=role, embedding=packed(at(d))) for role, d in roles])


def confidence(taught, degrees, *others):
    return Gallery(taught, others).match(SimpleNamespace(embedding=lambda *_: at(degrees)), 0).confidence


def test_a_toy_needs_a_looser_match_than_an_animal_until_it_has_a_twin():
    strict, toy = confidence(name("dog", 0), 38), name("plush toy", 0)
    assert strict < 0.76 < confidence(toy, 38) == confidence(toy, 38, name("toy", -90))
    assert confidence(toy, 38, name("toy", -30)) == confidence(name("toy", 0, denied=[-30]), 38) == strict
    assert confidence(name("alpaca", 0), 38) == strict > confidence(name("milk carton", 0), 38)


def test_a_taught_photo_is_sure_however_odd_it_is():
    assert confidence(name("dog", 0, 5, 80), 80) == pytest.approx(1, abs=0.01)
