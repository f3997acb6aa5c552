from pathlib import Path

import pytest

from synth.data.records import Box, Photo, Rect
from synth.generation.records import Donor
from synth.pairs.records import Signal
from synth.quality.claims import ClaimChecker
from synth.quality.donor_looks import Look, revised
from synth.quality.donor_signals import Outline, UsualShape, donor_signals
from synth.quality.noise import noise_of, strongest

PHOTO = Photo(1, Path("a.jpg"), 400, 300)
WHOLE = Rect(100, 100, 120, 100)


def test_signals_combine_as_chances_and_one_fault_counts_once():
    signals = [Signal("blur", "a", 0.2), Signal("blur", "b", 0.5), Signal("small", "c", 0.4), Signal("cut", "d", 0.0)]
    assert [signal.reason for signal in strongest(signals)] == ["b", "c"]
    assert (noise_of(strongest(signals)), noise_of([])) == (0.7, 0)


@pytest.mark.parametrize(
    ("box", "neighbours", "kinds"),
    [
        (Box(1, "pizza", WHOLE), [Box(1, "table", Rect(0, 0, 400, 300))], []),
        (Box(1, "pizza", Rect(100, 100, 30, 25)), [], ["donor-small"]),
        (Box(1, "pizza", Rect(0, 100, 120, 100)), [], ["donor-cut"]),
        (Box(1, "pizza", Rect(50, 100, 300, 60)), [], ["donor-shape"]),
        (Box(1, "pizza", WHOLE), [Box(1, "cup", Rect(120, 110, 70, 80))], ["donor-hidden"]),
        (Box(1, "pizza", WHOLE, segmentation=[[100, 100, 220, 100, 120, 120, 100, 200]]), [], ["donor-broken"]),
    ],
)
def test_donor_faults(box, neighbours, kinds):
    signals = donor_signals(box, [box, *neighbours], Outline.of(PHOTO, box), UsualShape(0.2, 0.3, 0.98))
    assert [signal.kind for signal in signals] == kinds


def test_a_donor_is_doubted_only_where_the_classifier_agrees_on_the_others():
    donor = Donor(PHOTO, Box(1, "pizza", WHOLE), ())
    agreed = [Look({"963": 0.9}, 10)] * 4 + [Look({"5": 0.9, "963": 0.01}, 10)]
    assert [noise_of(each.signals) > 0.3 for each in revised([(donor, look) for look in agreed], "pizza")] == [
        *[False] * 4,
        True,
    ]
    unknown = [Look({"963": 0.05}, 10)] * 4 + [Look({"5": 0.01}, 10)]
    assert not any(each.signals for each in revised([(donor, look) for look in unknown], "pizza"))


@pytest.mark.parametrize(
    ("caption", "words"),
    [
        ("A zebra standing in a field.", []),
        ("A man with a hat in front of a zebra.", []),
        ("A zebra with a saddle.", ["with"]),
        ("A zebra is lying in the grass.", ["lying"]),
        ("A boy touches the horn of a zebra.", ["the horn of"]),
        ("Two men each with a zebra.", ["each"]),
    ],
)
def test_claims_that_a_paste_may_not_honour(workspace, caption, words):
    signals = ClaimChecker(workspace).signals(caption, "zebra")
    assert [signal.word for signal in signals if signal.kind == "claim"] == words
