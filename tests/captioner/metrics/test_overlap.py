import pytest
from hypothesis import given
from hypothesis import strategies as st

from captioner.metrics.overlap import bleu4, rouge_l

Bleu = pytest.importorskip("pycocoevalcap.bleu.bleu").Bleu
Rouge = pytest.importorskip("pycocoevalcap.rouge.rouge").Rouge

captions = st.lists(st.sampled_from("abc"), min_size=1, max_size=12)
references = st.lists(captions, min_size=1, max_size=4)


@given(st.lists(st.tuples(captions, references), max_size=5))
def test_bleu_equals_pycocoevalcap(photos):
    photos = [*photos, (list("abca"), [list("abcab")])]  # with no 4-gram right, pycocoevalcap's smoothing would show
    results = {number: [" ".join(caption)] for number, (caption, _) in enumerate(photos)}
    truths = {number: [*map(" ".join, photo)] for number, (_, photo) in enumerate(photos)}
    assert bleu4(*zip(*photos, strict=True)) == pytest.approx(Bleu().compute_score(truths, results, verbose=0)[0][3])


@given(captions, references)
def test_rouge_equals_pycocoevalcap(caption, photo):
    assert rouge_l(caption, photo) == pytest.approx(Rouge().calc_score([" ".join(caption)], [*map(" ".join, photo)]))


def test_empty_captions_score_nothing():
    assert (bleu4([[]], [[["a"]]]), rouge_l([], [["a"]]), rouge_l(["a"], [[], ["a"]])) == (0, 0, 1)
