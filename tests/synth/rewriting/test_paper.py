import pytest


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("A blue plate holding a frosted cake and knife.", "A plate holding a pizza and knife."),
        (
            "A birthday cake has a fraction of itself cut and eaten.",
            "A pizza has a fraction of itself cut and eaten.",
        ),
    ],
)
def test_gives_figure_6_exactly(paper, before, after):
    assert paper.rewrite(before, "cake", "pizza").caption == after


@pytest.mark.parametrize(
    ("before", "candidate", "novel", "after"),
    [
        ("Two red, white and blue trucks pass an orange gate.", "truck", "bus", "Two buses pass a gate."),
        ("An elephant beside an old elephant.", "elephant", "zebra", "A zebra beside a zebra."),
        ("An orange on a green plate.", "orange", "donut", "A donut on a plate."),
        ("A train on the tracks.", "train", "bus", "A bus on the tracks."),
    ],
)
def test_swaps_the_noun_in_the_same_number_and_drops_colours(paper, before, candidate, novel, after):
    assert paper.rewrite(before, candidate, novel).caption == after


def test_leaves_out_a_caption_that_has_only_a_synonym(paper):
    result = paper.rewrite("A purse on a shelf.", "handbag", "suitcase")
    assert (result.caption, result.code) == (None, "not-named")
