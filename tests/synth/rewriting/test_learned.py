import numpy as np
import pytest

from synth.rewriting.learned import LearnedContext
from synth.rewriting.rewriter import Rewriter
from synth.words.lexicon import Lexicon


def rewriter_taught_by(*photos):
    return Rewriter(Lexicon.load(), "clean", LearnedContext.from_captions(dict(enumerate(photos))))


@pytest.fixture
def taught():
    """Nobody wrote rules for a snow plough. "Drifts" goes with it alone, and "depot" with trucks as well."""
    return rewriter_taught_by(
        *[["A snow plough near drifts.", "A snow plough at the depot.", "A snow plough at the depot."]] * 30,
        *[["A truck at the depot.", *["A truck on a lane."] * 9]] * 6,
        *[["A plough and snow.", "A goat on a lane."]] * 30,
    )


def test_a_word_that_goes_with_one_object_is_refused_and_signalled(taught, clean):
    caption = "A snow plough among drifts."
    assert clean.rewrite(caption, "snow plough", "bus").caption == "A bus among drifts."
    assert taught.rewrite(caption, "snow plough", "bus").reason == "'drifts' belongs to snow plough"
    assert [s.word for s in taught.signals(caption, "A bus among drifts.", "snow plough", "bus")] == ["drifts"]


def test_a_word_that_also_goes_with_its_peers_stays(taught):
    assert taught.rewrite("A snow plough at the depot.", "snow plough", "bus").caption == "A bus at the depot."


def test_one_photo_teaches_nothing():
    rewriter = rewriter_taught_by(["A tractor near silos."] * 20, *[["A goat on a lane."]] * 60)
    assert rewriter.rewrite("A tractor near silos.", "tractor", "bus").caption == "A bus near silos."


def test_a_word_that_is_known_to_fit_the_novel_object_stays():
    rewriter = rewriter_taught_by(*[["A man swinging a bat."]] * 20, *[["A man on a lane."]] * 60)
    assert rewriter.rewrite("A man swinging a bat.", "bat", "racket").caption == "A man swinging a tennis racket."


def test_no_captions_teach_nothing():
    assert rewriter_taught_by().rewrite("A cake on a tray.", "cake", "pizza").caption == "A pizza on a tray."


def test_the_cache_is_reused_and_a_damaged_one_is_made_again(workspace):
    first = Rewriter.for_workspace(workspace, "clean").context
    [cache] = (workspace.root / "cache").glob("context-*")
    written = cache.stat().st_ino
    second = Rewriter.for_workspace(workspace, "clean").context
    assert cache.stat().st_ino == written
    cache.write_bytes(cache.read_bytes()[:100])
    for again in (second, Rewriter.for_workspace(workspace, "clean").context):
        assert again.vocabulary == first.vocabulary
        assert np.array_equal(again.words, first.words)


def test_only_paired_captions_are_learned_from(workspace):
    vocabulary = Rewriter.for_workspace(workspace, "clean").context.vocabulary
    held_out = [form for name in workspace.catalog.novel() for form in workspace.lexicon.forms(name)]
    assert len(vocabulary) > 10
    assert not vocabulary.keys() & held_out
