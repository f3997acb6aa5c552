from pathlib import Path

import pytest

from synth.data.records import Box, Photo, Rect
from synth.pairs.records import Signal
from synth.quality.donor_classifier import Appearance, score_cutouts
from synth.quality.donor_signals import Shape, UsualShape, donor_signals, not_upright, slimness
from synth.quality.noise import noise_of, strongest
from synth.quality.paste_signals import broken_relation, rider_signal
from synth.quality.records import Donor, Host

PHOTO = Photo(1, Path("a.jpg"), 400, 300)
WHOLE = Rect(100, 100, 120, 100)
TWO_PIECES = [[100, 100, 130, 100, 130, 200, 100, 200], [190, 100, 220, 100, 220, 200, 190, 200]]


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
        (Box(1, "pizza", WHOLE, segmentation=[[100, 100, 220, 100, 120, 120, 100, 200]]), [], ["donor-gaps"]),
        (Box(1, "pizza", WHOLE, segmentation=TWO_PIECES), [], ["donor-broken"]),
        (Box(1, "pizza", WHOLE), [Box(1, "person", Rect(60, 0, 300, 300))], ["donor-company", "donor-hidden"]),
    ],
)
def test_donor_faults(box, neighbours, kinds):
    signals = donor_signals(box, [box, *neighbours], Shape.of(PHOTO, box), UsualShape(0.2, 0.3, 0.5, 0.98))
    assert [signal.kind for signal in signals] == kinds


def test_a_donor_is_doubted_only_where_the_classifier_agrees_on_the_others():
    donor = Donor(PHOTO, Box(1, "pizza", WHOLE), ())
    agreed = [Appearance({"963": 0.9}, 10, 40, 100)] * 4 + [Appearance({"5": 0.9, "963": 0.01}, 10, 40, 100)]
    assert [noise_of(each.signals) > 0.3 for each in score_cutouts([(donor, look) for look in agreed], "pizza")] == [
        *[False] * 4,
        True,
    ]
    unknown = [Appearance({"963": 0.05}, 10, 40, 100)] * 4 + [Appearance({"5": 0.01}, 10, 40, 100)]
    assert all(noise_of(each.signals) < 0.15 for each in score_cutouts([(donor, look) for look in unknown], "pizza"))


@pytest.mark.parametrize(
    ("look", "kind"),
    [
        (Appearance({"963": 0.9}, 2, 40, 100), "donor-unlike"),
        (Appearance({"963": 0.9}, 10, 10, 100), "donor-plain"),
        (Appearance({"963": 0.9}, 10, 40, 20), "donor-dark"),
    ],
)
def test_a_donor_with_the_right_label_can_still_be_poor(look, kind):
    donor = Donor(PHOTO, Box(1, "pizza", WHOLE), ())
    *good, poor = score_cutouts([(donor, Appearance({"963": 0.9}, 10, 40, 100))] * 5 + [(donor, look)], "pizza")
    assert not any(each.signals for each in good)
    assert [signal.kind for signal in poor.signals] == [kind]


def test_small_donors_are_doubted_where_the_classifier_knows_none():
    donors = [Donor(PHOTO, Box(1, "suitcase", Rect(9, 9, side, side)), ()) for side in (70, 200)]
    small, large = score_cutouts([(donor, Appearance({"5": 0.05}, 3, 40, 100)) for donor in donors], "suitcase")
    assert ([signal.kind for signal in small.signals], large.signals) == (["donor-unchecked"], ())


@pytest.mark.parametrize(("log_aspect", "at_frame", "doubt"), [(0.2, 0, 0), (-0.6, 0, 0), (0.9, 0, 1), (0.2, 0.5, 1)])
def test_a_wide_or_cropped_animal_may_be_off_its_feet(log_aspect, at_frame, doubt):
    assert not_upright(Shape(log_aspect, at_frame, 0.5, None), UsualShape(0.2, 0.3, 0.5, 0.98)) == doubt


def test_a_donor_is_slim_only_beside_its_kind():
    whole, edge_on = (Shape.of(PHOTO, Box(1, "pizza", rect)) for rect in (WHOLE, WHOLE._replace(height=30)))
    assert [slimness(shape, UsualShape.of([whole, whole, edge_on])) for shape in (whole, edge_on)] == [0, 1]
    assert slimness(edge_on, UsualShape.of([edge_on] * 3)) == 0


@pytest.mark.parametrize(
    ("role", "rect", "fault"),
    [
        ("holder", Rect(190, 50, 80, 200), 0),
        ("holder", Rect(300, 50, 80, 200), 1),
        ("rider", Rect(130, 70, 50, 70), 0),
        ("rider", Rect(130, 20, 50, 50), 1),
        ("rider", Rect(215, 70, 50, 70), 1),
    ],
)
def test_a_paste_must_stay_with_its_holder_and_under_its_rider(role, rect, fault):
    box = Box(1, "person", rect)
    related = {"holder": box} if role == "holder" else {"riders": (box,)}
    assert broken_relation(Host(PHOTO, "bed", (), (), (), (), (), (), (), **related), WHOLE) == fault


def test_a_rider_whom_the_old_object_cut_in_two_is_doubted():
    assert rider_signal(PHOTO, "bench", Box(1, "person", WHOLE, segmentation=TWO_PIECES)).strength > 0.4
    assert rider_signal(PHOTO, "bench", Box(1, "person", WHOLE, segmentation=TWO_PIECES[:1])).strength == 0
