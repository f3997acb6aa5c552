import subprocess
import sys

import pytest

from synth.words.naming import NameMatcher
from synth.words.tokens import caption_words, plain_words

CLEAN = "A man's pizza at a cafe."


@pytest.mark.parametrize(
    "typed",
    [
        *(CLEAN.replace(" ", gap) for gap in ["\n", "\r", "\t", "\u2028", "|||", "\u00a0", "  "]),
        CLEAN.upper(),
        "A man’s “pizza” at a café.",
        "A man's pizza at a cafe\u0301.",
    ],
)
def test_a_caption_as_people_type_it_gives_the_same_words(typed):
    assert plain_words(typed) == ["a", "mans", "pizza", "at", "a", "cafe"]
    assert caption_words(typed) == ["a", "man", "'s", "pizza", "at", "a", "cafe"]


def test_punctuation_inside_a_caption_is_no_part_of_a_word():
    text = "A bus. It is red/white, 3.5 m high (two-deck)..."
    assert caption_words(text) == ["a", "bus", "it", "is", "red", "white", "3.5", "m", "high", "two-deck"]


@pytest.mark.parametrize("blank", ["", " \n", "?!"])
def test_a_blank_caption_has_no_words(blank):
    assert plain_words(blank) == caption_words(blank) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [("a fire hydrant", True), ("a bus", True), ("a busy street", False), ("a hydrant on fire", False)],
)
def test_names_are_whole_words_in_order(text, expected):
    assert bool(NameMatcher({"any": ["bus", "fire hydrant"]}).named(text)) is expected


def test_rewriting_does_not_wait_for_nltk():
    code = "import sys, synth.rewriting.rewriter; sys.exit('nltk' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
