import pytest


@pytest.mark.parametrize(
    ("source", "candidate", "novel", "kind", "reason"),
    [
        ("A train on the tracks.", "train", "bus", "context", "'tracks' belongs to train"),
        ("A birthday cake has a fraction of itself cut and eaten.", "cake", "pizza", "context", "belongs to cake"),
        ("A cup of tea on a tray.", "cup", "bottle", "context", "'of tea' belongs to cup"),
        ("A boy at bat.", "bat", "racket", "other-sense", "'at bat' was not the bat itself"),
        ("A cow feeds a calf.", "cow", "zebra", "leftover", "'calf' still names the cow"),
        ("A slice of cake on a tray.", "cake", "pizza", "portion", "the pasted pizza is whole"),
        ("A tall and thin giraffe.", "giraffe", "zebra", "grammar", "'tall and zebra' is not grammatical"),
        ("A man asleep in bed.", "bed", "couch", "grammar", "'in couch' is not grammatical"),
        ("A truck that is red.", "truck", "bus", "grammar", "'is' is not grammatical"),
        ("A rusty old farm pickup truck.", "truck", "bus", "modifier", "'rusty' described the truck"),
        ("A big cow and a small cow.", "cow", "zebra", "repeated", "twice in a row"),
    ],
)
def test_finds_the_noise_of_recipe_paper(paper, source, candidate, novel, kind, reason):
    rewritten = paper.rewrite(source, candidate, novel).caption
    strongest = paper.signals(source, rewritten, candidate, novel)[0]
    assert strongest.kind == kind
    assert reason in strongest.reason


def test_an_accurate_caption_has_no_signal(paper):
    source, rewritten = "A blue plate holding a frosted cake and knife.", "A plate holding a pizza and knife."
    assert paper.signals(source, rewritten, "cake", "pizza") == []


def test_a_slip_in_the_source_is_not_charged_to_the_rewrite(paper):
    assert paper.signals("A cake on on a tray.", "A pizza on on a tray.", "cake", "pizza") == []


def test_a_caption_without_the_novel_object_is_certain_noise(paper):
    assert paper.signals("A cake on a tray.", "A tray.", "cake", "pizza")[0].strength == 1
