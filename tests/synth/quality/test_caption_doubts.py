import pytest

from synth.quality.claims import ClaimChecker, Relations
from synth.quality.wording import FEWEST_PHOTOS, WordCounts, slips


@pytest.mark.parametrize(
    ("novel", "caption", "words"),
    [
        ("zebra", "A zebra standing in a field.", []),
        ("zebra", "A man with a hat in front of a zebra.", []),
        ("zebra", "A zebra with a saddle.", ["with"]),
        ("zebra", "A zebra is lying in the grass.", ["lying"]),
        ("zebra", "A zebra sitting by a tree.", ["sitting"]),
        ("zebra", "The horn of a zebra.", ["the horn of"]),
        ("zebra", "Two men each with a zebra.", ["each"]),
        ("zebra", "A zebra behind a wire fence.", ["behind"]),
        ("bottle", "A bottle sitting on a table.", []),
        ("bottle", "A toothbrush in a bottle.", ["in"]),
        ("bottle", "A man pouring a bottle.", ["pouring"]),
        ("bus", "A bus crashed against a pole.", ["crashed"]),
        ("bus", "A meter next to a parked bus.", []),
        ("racket", "A girl swinging a tennis racket.", []),
        ("suitcase", "A woman with a suitcase flying a kite.", []),
    ],
)
def test_claims_that_a_paste_may_not_honour(workspace, novel, caption, words):
    signals = ClaimChecker(workspace.catalog).signals(caption, novel)
    assert [signal.word for signal in signals if signal.kind == "claim"] == words


def test_being_on_a_seat_is_likelier_to_hold_than_being_on_a_bus(workspace):
    checker = ClaimChecker(workspace.catalog)
    (seat,), (bus,) = (checker.signals(f"A child on a {novel}.", novel) for novel in ("couch", "bus"))
    assert seat.strength < 0.2 < bus.strength


@pytest.mark.parametrize(
    ("novel", "caption", "relations"),
    [
        ("couch", "A cat on top of a couch.", Relations(carries=True)),
        ("racket", "A boy holding a tennis racket.", Relations(held=True)),
        ("zebra", "A zebra walks past some people.", Relations(upright=True, peopled=True)),
        ("bus", "A bus stands at a stop with no people around.", Relations()),
    ],
)
def test_what_a_caption_needs_of_the_paste(workspace, novel, caption, relations):
    assert ClaimChecker(workspace.catalog).relations(caption, novel) == relations


@pytest.mark.parametrize(
    ("caption", "found"),
    [
        ("A lamp, a couch, and an old TV.", []),
        ("A man gives a couch away.", []),
        ("Two women on a couch close to a wall.", []),
        ("some people a couch some trees", ["people a", "couch some"]),
        ("A room with tables couches and lamps.", ["tables couches"]),
        ("A dog in a a cage near a couch.", ["a a"]),
        ("A array of couches.", ["a array"]),
        ("The people was near a couch.", ["people was"]),
        ("A couch between two lamp near a wall.", ["two lamp near"]),
    ],
)
def test_slips_of_grammar(caption, found):
    assert [signal.word for signal in slips(caption, {"couch", "couches"})] == found


def test_wording_is_unusual_only_among_many_photos():
    usual = ["a dog is on a mat", "a man holds a cup"]
    signals = WordCounts([usual] * FEWEST_PHOTOS).signals("a man is holds a zebra on a matt", {"zebra"})
    assert {signal.word for signal in signals} == {"matt", "a matt", "man is", "is holds"}
    assert not list(WordCounts([usual] * 10).signals("a zebra on a matt", {"zebra"}))
