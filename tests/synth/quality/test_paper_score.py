from pathlib import Path

import pytest

from synth.data.records import Box, Photo, Rect
from synth.generation.generate import generate
from synth.pairs.records import Signal
from synth.quality import donor_classifier
from synth.quality.donor_classifier import Appearance, score_rectangles
from synth.quality.noise import noise_of
from synth.quality.paper_weights import best_paste_signals, weighed_for_host
from synth.quality.paste_signals import lost_class_signals
from synth.quality.records import Donor, Host
from synth.workspace import Workspace

PHOTO = Photo(1, Path("a.jpg"), 400, 300)
SLOT = Rect(100, 100, 120, 100)
PLAIN_TO_SEE = Appearance({"963": 1.0}, 10, 60, 100)


def test_a_claim_counts_for_more_under_a_larger_rectangle():
    signals = [Signal("claim", "a", 0.4), Signal("context", "b", 0.7)]
    small, large = (weighed_for_host(signals, size) for size in (0.15, 0.7))
    assert 0 < noise_of(small) < 0.15 < 0.5 < noise_of(large)


@pytest.mark.parametrize(("second", "kinds"), [(SLOT, []), (Rect(0, 0, 24, 20), ["donor-dark"])])
def test_a_picture_is_judged_by_its_plainest_paste(second, kinds):
    box = Box(1, "pizza", SLOT)
    donors = [Donor(PHOTO, box, (Signal("donor-dark", "a", 0.4),)), Donor(PHOTO, box, ())]
    signals = best_paste_signals(Host(PHOTO, "cake", (), (), (), (), (), (), ()), donors, [SLOT, second], "pizza")
    assert [signal.kind for signal in signals if signal.strength] == kinds


def test_a_named_class_is_lost_only_if_little_of_it_shows():
    covered, clear = Box(1, "person", Rect(110, 110, 40, 80)), Box(1, "person", Rect(300, 50, 60, 200))
    assert noise_of(lost_class_signals([covered], [SLOT])) > 0.5
    assert noise_of(lost_class_signals([covered, clear], [SLOT])) == 0


@pytest.mark.parametrize(
    ("look", "kind"),
    [
        (Appearance({"5": 0.9}, 10, 60, 100), "donor-unlike"),
        (Appearance({"963": 1.0}, 10, 12, 100), "donor-plain"),
        (Appearance({"963": 1.0}, 10, 60, 20), "donor-dark"),
    ],
)
def test_a_poor_rectangle_is_doubted_and_an_unseen_one_gets_the_average(look, kind):
    donors = [Donor(PHOTO, Box(1, "pizza", Rect(x, 0, 100, 100)), ()) for x in range(7)]
    unseen, *good, poor = score_rectangles(
        donors, list(zip(donors[1:], [*[PLAIN_TO_SEE] * 5, look], strict=True)), "pizza"
    )
    assert not any(donor.signals for donor in good)
    assert [signal.kind for signal in poor.signals] == [kind]
    assert noise_of(unseen.signals) == pytest.approx(noise_of(poor.signals) / 6, abs=1e-3)


@pytest.mark.slow
def test_the_classifier_changes_only_the_scores_and_looks_once(workspace, monkeypatch):
    looked_at = []

    def look(network, cutouts):
        assert all(cutout.mask.all() for cutout in cutouts.values())
        looked_at.extend(cutouts)
        return dict.fromkeys(cutouts, Appearance({"963": 1.0}, 10, 60, 20))

    monkeypatch.setattr(donor_classifier, "_classifier", lambda source: None)
    monkeypatch.setattr(donor_classifier, "_predict", look)
    looking = Workspace.open(workspace.root, {"generate": {"donor_model": "any"}})
    for name, each in ("blind", workspace), ("first", looking), ("again", looking):
        generate(each, "pizza", 6, "paper", workers=1, set_name=name)
    blind, first = ([reviewed.pair for reviewed in workspace.pairs.pairs(name)] for name in ("blind", "first"))
    assert [pair.id for pair in first] == [pair.id for pair in blind]
    assert all(dark.noise > pair.noise for dark, pair in zip(first, blind, strict=True))
    assert len(looked_at) == len(set(looked_at))
