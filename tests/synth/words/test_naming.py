import json
import shutil

import pytest

from synth import Rewriter, check_workspace, init_workspace
from synth.words.lexicon import Lexicon, normalised
from synth.words.naming import NameMatcher

LEXICON = Lexicon.load()
OBJECTS = ("bear", "bus", "chair", "couch", "dog", "hot dog", "racket", "suitcase", "teddy bear")


@pytest.mark.parametrize(
    ("caption", "default", "dcc"),
    [
        ("A chair,couch and lamp.", "chair, couch", ""),
        ("a chair/couch", "chair, couch", ""),
        ("The bus's door", "bus", ""),
        ("The BUS’S door", "bus", ""),
        ("A mini-bus (red).", "bus", ""),
        ("Bus.A street", "bus", ""),
        ("A busy business, route bus2", "", ""),
        ("A suit-case", "suitcase", "suitcase"),
        ("A teddy-bear", "teddy bear", "teddy bear"),
        ("A teddy bear", "teddy bear", "bear, teddy bear"),
        ("A teddy bear and a bear", "bear, teddy bear", "bear, teddy bear"),
        ("Two hot dogs", "hot dog", "dog, hot dog"),
        ("A hot, dog", "dog", "dog, hot dog"),
        ("It is hot. Dogs pant.", "dog", "dog, hot dog"),
        ("A tennis racket", "racket", "racket"),
        ("A school bus", "bus", "bus"),
    ],
)
def test_what_a_caption_names_under_each_protocol(caption, default, dcc):
    for protocol, expected in (("default", default), ("dcc", dcc)):
        assert ", ".join(sorted(LEXICON.split_matcher(OBJECTS, protocol).named(caption))) == expected


@pytest.mark.parametrize(
    ("name", "naming", "others"),
    [
        ("Søren", ["SØREN sleeps.", "Søren's bowl"], ["Sørensen"]),
        ("Zoë", ["Zoe runs", "Zoe\u0308 runs"], ["Zoey"]),
        ("TK-40 clock", ["A TK-40 clock.", "a tk 40 clock"], ["A TK-400 clock", "a TK-40, clock"]),
        ("St. Bernard", ["A St. Bernard.", "a st bernard"], ["1st. Bernard"]),
        ("Ben's M&Ms", ["Ben's M&Ms!", "bens mms"], ["Ben, M&Ms"]),
        ("O'Brien", ["O’Brien waves", "O'Brien's hat"], ["Brien"]),
    ],
)
def test_any_name_is_found_as_people_type_it(name, naming, others):
    matcher = NameMatcher({name: [normalised(name)]})
    assert [text for text in (*naming, *others) if matcher.named(text)] == naming


def test_a_name_does_not_run_from_one_caption_into_the_next():
    for protocol in ("default", "dcc"):
        assert LEXICON.split_matcher(["hot dog"], protocol).named("It is hot", "Dog days") == set()


def test_no_names_match_nothing():
    assert NameMatcher({}).named("A bus.", "") == set()


def test_the_rewriter_leaves_a_longer_name_alone():
    assert (
        Rewriter(LEXICON, "paper").rewrite("A dog eats a hot dog.", "dog", "zebra").caption == "A zebra eats a hot dog."
    )


def test_a_stored_split_stays_and_the_check_says_where_the_rule_now_differs(
    drawn_data, workspace, tmp_path, monkeypatch
):
    coco = shutil.copytree(drawn_data.coco, tmp_path / "data")
    document = json.loads((coco / "annotations/captions.json").read_bytes())
    photo = workspace.catalog.photos("paired")[0].id
    next(each for each in document["annotations"] if each["image_id"] == photo)["caption"] = "A cake,pizza and cup."
    (coco / "annotations/captions.json").write_text(json.dumps(document))
    with monkeypatch.context() as patch:  # release 876551e had the published rule for both protocols
        patch.setattr(Lexicon, "matcher", lambda _, forms, protocol=None: NameMatcher(forms, published=True))
        older = init_workspace(workspace.root, coco)

    [problem] = [each for each in check_workspace(older).problems if each.code == "older-split"]
    assert f"place 1 photo differently: {photo}." in problem.message
    assert older.catalog.part_of(photo) == "paired"
    anew = init_workspace(older.root)
    assert anew.catalog.part_of(photo) != "paired"
    assert "older-split" not in [each.code for each in check_workspace(anew).problems]
