import pytest

from captioner.names.store import Name
from captioner.names.wording import by_kind, checked_kind, checked_name, kind_in, subject, verb
from synth.core.errors import UserError


@pytest.mark.parametrize(
    ("name", "kind", "opening"),
    [
        ("Mochi", "dog", "Mochi is"),
        ("mochi", "dog", "mochi is"),
        ("Søren", "cat", "Søren is"),
        ("小白", "cat", "小白 is"),
        ("Biscuit", "golden retriever", "Biscuit is"),
        ("Mr Buttons", "stuffed animal", "Mr Buttons is"),
        ("Ollie the owl", "mascot", "Ollie the owl is"),
        ("R2-D2", "robot", "R2-D2 is"),
        ("Kvarn IPA", "can", "A Kvarn IPA is"),
        ("TK-40 clock", "clock", "A TK-40 clock is"),
        ("MX-5", "car", "An MX-5 is"),
        ("NASA mug", "mug", "A NASA mug is"),
        ("Élan", "bicycle", "An Élan is"),
        ("iPod", "music player", "An iPod is"),
        ("Anselm vase", "vase", "An Anselm vase is"),
        ("Lumo bear", "teddy bear", "A Lumo bear is"),
        ("The Rocket", "car", "The Rocket is"),
        ("Anna's mug", "mug", "Anna's mug is"),
        ("Solara shades", "sunglasses", "Solara shades are"),
        ("Nifty Fifty", "camera lens", "Nifty Fifty is"),
    ],
)
def test_a_name_opens_a_sentence_as_typed(name, kind, opening):
    names = [Name(name=name, kind=kind)]
    assert f"{subject(names)} {verb(names)}" == opening


def test_a_chosen_article_wins():
    assert subject([Name(name="Herbie", kind="car", article="none")]) == "Herbie"
    assert subject([Name(name="Furby", kind="toy", article="the")]) == "The Furby"


def test_several_subjects_are_listed():
    names = [Name(name=n, kind=k) for n, k in (("Mochi", "dog"), ("Kvarn IPA", "can"), ("Ziggy", "dog"))]
    assert (subject(names), verb(names)) == ("Mochi, a Kvarn IPA and Ziggy", "are")
    assert by_kind(names) == "the two dogs and the can"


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
