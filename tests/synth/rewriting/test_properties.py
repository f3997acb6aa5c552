import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synth.rewriting import grammar
from synth.words.english import article_for
from synth.words.lexicon import Lexicon
from synth.words.naming import NameMatcher
from synth.words.tokens import plain_words

LEXICON = Lexicon.load()
SWAPS = [(candidate, novel) for novel in LEXICON.names() for candidate in LEXICON.entry(novel).candidates]
swaps = st.sampled_from([*SWAPS, ("dog", "shiba inu"), ("bird", "emu"), ("tractor", "ice cream van")])
GLUE = ["a", "the", "of", "and", "with", ",", ".", "-", "'", '"', "'s", "/", "slice", "half", "pair", "herd"]
CONTENT = ["red", "old", "cut", "sitting", "covered", "man", "icing", "tracks", "wearing", "baby", "door", "stand"]

pytestmark = pytest.mark.slow


@st.composite
def jumbles(draw):
    """Words in any order, thick with the candidate's names."""
    candidate, novel = draw(swaps)
    entry = LEXICON.entry(candidate)
    word = st.one_of(
        *map(st.sampled_from, (entry.forms + entry.synonyms, sorted(grammar.FUNCTION_WORDS), GLUE, CONTENT))
    )
    return " ".join(draw(st.lists(word, max_size=14))), candidate, novel


@settings(max_examples=300)
@given(jumbles())
def test_any_words_give_a_reason_or_a_caption_that_names_the_novel_object(clean, paper, jumble):
    caption, candidate, novel = jumble
    entry = LEXICON.entry(novel)
    allowed = {*plain_words(caption), *f"{entry.singular} {entry.plural} a an on with is".split()}
    for rewriter in (clean, paper):
        result = rewriter.rewrite(caption, candidate, novel)
        if result.caption is None:
            assert result.reason and result.code
            continue
        assert NameMatcher({entry.name: entry.forms}).named(result.caption)
        assert set(plain_words(result.caption)) <= allowed
        assert 1 <= result.count[0] <= result.count[1]
        assert all(0 < signal.strength <= 1 for signal in rewriter.signals(caption, result.caption, candidate, novel))


@given(st.text(max_size=40), st.text(max_size=40))
def test_any_text_around_the_name_is_survived(clean, before, after):
    result = clean.rewrite(f"{before} a cake {after}", "cake", "pizza")
    assert result.reason if result.caption is None else "pizza" in result.caption.lower()


@settings(max_examples=200)
@given(swaps, st.sampled_from(["", "red ", "very old ", "black and white ", "big, shiny "]), st.booleans())
def test_the_phrase_is_replaced_and_the_scene_is_kept(clean, swap, modifiers, plural):
    old, new = map(LEXICON.entry, swap)
    if plural and "paired" not in old.groups:
        before, after = f"three {modifiers}{old.plural}", f"three {new.plural}"
    else:
        name = modifiers + old.singular
        before, after = f"{article_for(name)} {name}", f"{article_for(new.singular)} {new.singular}"
    scene = "A photo of {} near a yellow gate."
    result = clean.rewrite(scene.format(before), *swap)
    assert result.caption == scene.format(after)
    assert clean.signals(scene.format(before), result.caption, *swap) == []


@settings(max_examples=100)
@given(jumbles())
def test_capitals_change_nothing_but_capitals(clean, jumble):
    caption, *swap = jumble
    quiet, loud = clean.rewrite(caption, *swap), clean.rewrite(caption.upper(), *swap)
    assert (loud.caption, loud.code) == (quiet.caption and quiet.caption.upper(), quiet.code)


def test_a_used_rewriter_can_be_sent_to_a_worker(clean):
    expected = clean.rewrite("A cake on a tray.", "cake", "pizza")
    assert pickle.loads(pickle.dumps(clean)).rewrite("A cake on a tray.", "cake", "pizza") == expected
