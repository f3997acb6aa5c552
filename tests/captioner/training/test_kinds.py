from types import SimpleNamespace

import numpy as np
import pytest
import torch

from captioner.decoding.doubts import DENYING_SCORE, with_doubts
from captioner.families.probes import Probes
from captioner.training.kinds.renaming import nouns_of, renamed
from captioner.training.runs import Validation
from captioner.training.selection import why_stop
from synth.words.lexicon import Lexicon

OFFSET = torch.full((24,), 3.0)


def photos_of(kind, count, seed):
    """Each kind has a direction of its own. Kind 2 is the library."""
    noise = np.random.default_rng([kind, seed])
    return list((3 + 2 * np.eye(24)[kind] + noise.normal(0, 1, (count, 16, 24))).astype(np.float16))


@pytest.fixture(scope="module")
def probes():
    photos = [photo for kind in range(3) for photo in photos_of(kind, 16, 0)]
    return Probes.fit(["leek", "papaya"], photos, torch.eye(3).repeat_interleave(16, dim=0)[:, :2], OFFSET)


def test_a_probe_scores_new_photos_of_its_kind_high_and_an_unseen_kind_low(probes):
    def scores(kind):
        return [probes.scores(photo, "papaya").mean() for photo in photos_of(kind, 10, 1)]

    assert min(scores(1)) > 0.5 > max(*scores(0), *scores(2), *scores(7))


def test_moving_one_score_leaves_the_other(probes):
    [photo] = photos_of(0, 1, 2)
    moved = probes.with_score(photo, "papaya", 0.7).numpy()
    assert probes.scores(moved, "papaya").mean() == pytest.approx(0.7, abs=1e-3)
    torch.testing.assert_close(probes.scores(moved, "leek"), probes.scores(photo, "leek"), atol=1e-3, rtol=0)


def test_a_name_is_doubted_only_where_its_probe_is_low(probes):
    model = SimpleNamespace(probes=probes, novel={"leek": ("leek", "leeks"), "papaya": ("papaya", "papayas")})
    [photo] = photos_of(0, 1, 3)
    assert with_doubts(model, photo, "Leeks in a crate.") is None
    again = with_doubts(model, photo, "Leeks and papayas.")
    assert probes.scores(again, "papaya").mean() == pytest.approx(DENYING_SCORE, abs=0.01)
    assert probes.scores(again, "leek").mean() > 0.5


@pytest.mark.parametrize(
    ("caption", "noun", "wanted"),
    [
        ("A bunch of red apples in a crate.", "apples", "A bunch of red papayas in a crate."),
        ("A person is holding an apple.", "apple", "A person is holding a papaya."),
        ("A hand holds a green and yellow fruit.", "fruit", "A hand holds a green and yellow papaya."),
        ("A display of spring onions in a store.", "onions", "A display of papayas in a store."),
        ("A close-up of purple cabbage.", "cabbage", "A close-up of purple papayas."),
        ("Apples, pears and other fruits on a tray.", "pears", "Papayas on a tray."),
        ("A basket of olives and lemons.", "olives", "A basket of papayas and lemons."),
        ("Fruit is piled in a bin.", "fruit", "Papaya is piled in a bin."),
        ("People eat melon at a table.", "melon", "People eat papayas at a table."),
    ],
)
def test_the_name_takes_the_place_of_the_guess(caption, noun, wanted):
    assert noun in nouns_of(caption)
    assert renamed(caption, noun, Lexicon.load().entry("papaya"), {"apples", "pears", "fruits"}) == wanted


def test_labels_and_amounts_are_not_the_object():
    assert nouns_of("A bunch of green onions in a grocery store.") == ["onions", "store"]


@pytest.mark.parametrize(
    ("scores", "stops"),
    [([100], False), ([80, 100], True), ([60, 80], False), ([80, 80], True), ([60, 90, 85], True), ([0, 0], False)],
)
def test_rounds_go_on_while_they_gain(scores, stops):
    validations = [Validation(iteration=10 * (n + 1), cider=0, f1=f1) for n, f1 in enumerate(scores)]
    assert bool(why_stop(validations)) == stops
