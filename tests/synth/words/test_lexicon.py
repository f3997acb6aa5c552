import json

import pytest

from synth.core.errors import UserError
from synth.rewriting.groups import groups_of
from synth.words.english import article_for, plural_of
from synth.words.lexicon import Lexicon, extend_lexicon

LEXICON = Lexicon.load()


@pytest.mark.parametrize(
    ("novel", "candidates", "f1", "split"),
    [
        ("bottle", "cup,wine glass,vase", "bottle bottles", "bottle bottles"),
        ("bus", "truck,car,train", "bus busses", "bus busses buses"),
        ("couch", "chair,bed,bench", "couch couches sofa sofas", "couch couches sofa sofas"),
        ("microwave", "refrigerator,toaster", "microwave microwaves", "microwave microwaves"),
        ("pizza", "sandwich,cake", "pizza pizzas", "pizza pizzas"),
        ("racket", "bat,frisbee", "racket rackets racquet racquets", "racket rackets"),
        ("suitcase", "handbag,backpack", "suitcase suitcases luggage luggages", "suitcase suitcases luggage luggages"),
        ("zebra", "giraffe,elephant,cow", "zebra zebras", "zebra zebras"),
    ],
)
def test_the_papers_eight(novel, candidates, f1, split):
    assert LEXICON.entry(novel).candidates == tuple(candidates.split(","))
    assert LEXICON.f1_words(novel, "dcc") == tuple(f1.split())
    assert LEXICON.split_words(novel, "dcc") == tuple(split.split())
    assert LEXICON.f1_words(novel, "default") == LEXICON.split_words(novel, "default")
    assert set(LEXICON.f1_words(novel, "default")) == {*f1.split(), *split.split()}


def test_covers_cocos_classes(shared):
    categories = json.loads((shared / "coco-sample/annotations/instances.json").read_text())["categories"]
    assert sorted(LEXICON.canonical(category["name"]) for category in categories) == sorted(LEXICON.names())


def test_every_class_has_candidates_and_forms_of_its_own():
    entries = [LEXICON.entry(name) for name in LEXICON.names()]
    assert len(entries) == 80
    for entry in entries:
        assert entry.candidates and {*entry.candidates, *entry.more_candidates} <= set(LEXICON.names()) - {entry.name}
        assert {LEXICON.canonical(form) for form in entry.forms} == {entry.name}
        assert groups_of(entry) == set(entry.groups)


@pytest.mark.parametrize(
    ("typed", "name"),
    [(" Pizza ", "pizza"), ("tennis_racket", "racket"), ("Hot-Dog", "hot dog"), ("Crème  Brûlée", "creme brulee")],
)
def test_one_class_however_it_is_spelled(typed, name):
    assert LEXICON.canonical(typed) == name


def test_a_synonym_is_no_form():
    assert "purses" in LEXICON.entry("handbag").synonyms
    assert "purses" not in LEXICON.f1_words("handbag", "default")


@pytest.mark.parametrize(
    ("singular", "plural", "article"),
    [
        ("shiba inu", "shiba inus", "a"),
        ("ostrich", "ostriches", "an"),
        ("hourglass", "hourglasses", "an"),
        ("ukulele", "ukuleles", "a"),
        ("pocket knife", "pocket knives", "a"),
        ("bag of flour", "bags of flour", "a"),
        ("elderberry", "elderberries", "an"),
        ("goldfish", "goldfish", "a"),
    ],
)
def test_regular_english(singular, plural, article):
    assert (plural_of(singular), article_for(singular)) == (plural, article)


def test_extending_keeps_what_the_file_and_the_built_in_lexicon_had(tmp_path):
    path = tmp_path / "lexicon.toml"
    path.write_bytes('\ufeff# my notes\r\n[Tennis_Racket]\r\nsynonyms = ["paddle"]\r\n'.encode())
    extend_lexicon(path, "Cactus", plural="cacti", candidates=["Potted_Plant"])
    extend_lexicon(path, "cactus", candidates=["vase"])
    extend_lexicon(path, "racket", candidates=["baseball bat"])
    lexicon = Lexicon.load(path)
    assert (lexicon.forms("cactus"), lexicon.entry("cactus").candidates) == (("cactus", "cacti"), ("vase",))
    assert lexicon.entry("racket").candidates == ("bat",)
    assert (LEXICON.entry("racket").more_candidates, lexicon.entry("racket").more_candidates) == (("remote",), ())
    assert "paddles" in lexicon.entry("racket").synonyms
    assert "racquet" in lexicon.forms("racket")
    assert "# my notes" in path.read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[cactus", "not valid TOML"),
        (b"[cactus]\0\x81", "UTF-8"),
        (b"format = 2", "Upgrade psnoc"),
        (b'plural = "cacti"', "outside any object"),
        (b"[cactus]\nsynonym = []", "Did you mean 'synonyms'"),
        (b'[cactus]\nforms = "cacti"', "'forms'"),
        (b"[cactus]\n[Cactus]", "names an object twice"),
        (b"[couch]\n[sofa]", "names an object twice"),
        (b'[cactus]\nplural = "?"', "'plural'"),
        (b"#" * 5_000_001, "the limit"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_named_and_left_alone(tmp_path, content, message):
    path = tmp_path / "lexicon.toml"
    path.write_bytes(content)
    with pytest.raises(UserError, match=message) as error:
        extend_lexicon(path, "emu")
    assert str(path) in str(error.value)
    assert path.read_bytes() == content
