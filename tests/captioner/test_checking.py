"""Checking captions against their photos, with the real SigLIP."""

import json

import pytest
from click.testing import CliRunner

from captioner.cli import main
from captioner.engines.checking import checked
from captioner.engines.clauses import finished, shortened
from captioner.settings import CaptioningSettings
from synth.core.pretrained import Pretrained
from synth.data.photos import read_photo
from synth.vision.cache import loaded
from synth.vision.siglip import Siglip

ZEBRA = "docs/images/drawn-zebra.png"


@pytest.mark.parametrize(
    ("caption", "shorter"),
    [
        ("A woman is standing in a kitchen holding a pie.", ["A woman is standing in a kitchen."]),
        (
            "A man eats a hot dog with cheese and mustard at a game.",
            ["A man eats a hot dog with cheese and mustard.", "A man eats a hot dog."],
        ),
        ("Two men hold rackets in front of a wall.", ["Two men hold rackets."]),
        ("People sit on a train, looking at their phones.", ["People sit on a train."]),
        ("A dog runs in a park with a ball.", ["A dog runs in a park."]),
        ("A large white airplane is parked on the tarmac.", []),
        ("A bunch of pineapples sits on a table.", []),
        ("A statue stands between a tree and a house.", []),
        ("A man is putting a pizza in an oven.", []),
        ("A man and a woman are on a couch.", []),
        ("", []),
    ],
)
def test_a_caption_ends_early_only_where_it_is_whole(caption, shorter):
    assert [*shortened(caption)] == shorter


@pytest.mark.parametrize(
    ("caption", "whole"),
    [
        ("A man walks in a park with a St.", "A man walks in a park."),
        ("A bus is on a street with a U.", "A bus is on a street."),
        ("A street with a bus in the center of the frame.", "A street with a bus."),
        ("A bus is seen on the left side of the shot with two men.", "A bus with two men."),
        ("A mirror in the middle of the wall.", "A mirror in the middle of the wall."),
        ("A man sits in a room with a TV.", "A man sits in a room with a TV."),
    ],
)
def test_framing_and_a_clause_that_broke_off_are_dropped(caption, whole):
    assert finished(caption) == whole


def test_a_needed_word_is_never_dropped():
    assert finished("A bus in the center of the frame.", {"frame"}) == "A bus in the center of the frame."
    assert [*shortened("A man rides a bike with a dog in a park.", {"dog"})] == ["A man rides a bike with a dog."]


@pytest.mark.slow
def test_the_check_chooses_cuts_and_doubts(request):
    siglip, photo = (
        loaded(Siglip, Pretrained(CaptioningSettings().judge), "cpu"),
        read_photo(request.config.rootpath / ZEBRA),
    )
    padded = "A drawing of a zebra with a fire truck and a pizza."
    candidates = [
        [("A drawing of a horse.", -5.0), ("A drawing of a zebra.", -6.0)],
        [(padded, -5.0)],
        [("A man cooks dinner.", -5.0)],
    ]
    assert [(each.text, each.doubtful) for each in checked(siglip, [photo] * 3, candidates, ())] == [
        ("A drawing of a zebra.", False),
        ("A drawing of a zebra.", False),
        ("A man cooks dinner.", True),
    ]
    assert checked(siglip, [photo], [[(padded, -5.0)]], {"pizza"})[0].text == padded


@pytest.mark.slow
def test_with_no_flag_a_caption_is_one_true_sentence_and_a_prompt_can_ask_for_more(request, tmp_path, monkeypatch):
    def row(*options):
        result = CliRunner().invoke(main, ["caption", str(request.config.rootpath / ZEBRA), "--json", *options])
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)[0]

    monkeypatch.chdir(tmp_path)
    plain = row()
    assert "zebra" in plain["caption"] and plain["caption"].count(".") == 1 and not plain["doubtful"]
    assert not list(tmp_path.iterdir())
    quick = "--set", "captioning.model=HuggingFaceTB/SmolVLM-256M-Instruct", "--set", "decoding.beam=1"
    assert row("--prompt", "What animal is this? Answer with one word.", *quick)["caption"].rstrip(".") == "Zebra"
    assert row("--prompt", "Describe this picture in detail.", *quick)["caption"].count(". ") >= 1
