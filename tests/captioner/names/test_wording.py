import pytest

from captioner.names.store import Name
from captioner.names.wording import checked_kind, checked_name, kind_in, proper_name
from synth.core.errors import UserError


@pytest.mark.parametrize(
    ("name", "kind", "said"),
    [
        ("Mochi", "dog", "Mochi"),
        ("mochi", "dog", "mochi"),
        ("Søren", "cat", "Søren"),
        ("小白", "cat", "小白"),
        ("Biscuit", "golden retriever", "Biscuit"),
        ("Mr Buttons", "stuffed animal", "Mr Buttons"),
        ("Ollie the owl", "mascot", "Ollie the owl"),
        ("R2-D2", "robot", "R2-D2"),
        ("Kvarn IPA", "can", "a Kvarn IPA"),
        ("TK-40 clock", "clock", "a TK-40 clock"),
        ("MX-5", "car", "an MX-5"),
        ("NASA mug", "mug", "a NASA mug"),
        ("Élan", "bicycle", "an Élan"),
        ("iPod", "music player", "an iPod"),
        ("Anselm vase", "vase", "an Anselm vase"),
        ("Lumo bear", "teddy bear", "a Lumo bear"),
        ("The Rocket", "car", "The Rocket"),
        ("Anna's mug", "mug", "Anna's mug"),
        ("Solara shades", "sunglasses", "Solara shades"),
        ("Nifty Fifty", "camera lens", "Nifty Fifty"),
    ],
)
def test_a_name_has_the_article_of_its_kind(name, kind, said):
    assert str(proper_name(Name(name=name, kind=kind))) == said


def test_a_chosen_article_wins():
    assert str(proper_name(Name(name="Herbie", kind="car", article="none"))) == "Herbie"
    assert str(proper_name(Name(name="Furby", kind="toy", article="the"))) == "the Furby"


def test_a_name_may_say_its_kind():
    assert [kind_in(name) for name in ("Lumo teddy bear", "Mr Bear", "Marlo")] == ["teddy bear", None, None]


@pytest.mark.parametrize("typed", ["", "  ", "a" * 61, "Mo\x00chi", "\x1b[31m", "\udcff"])
def test_what_cannot_be_a_name(typed):
    with pytest.raises(UserError, match="cannot be a name"):
        checked_name(typed)


def test_a_kind_is_plain_words():
    assert checked_kind(" A  Guinea-Pig ") == "guinea-pig"
    with pytest.raises(UserError, match="cannot be a kind"):
        checked_kind("<image>")
