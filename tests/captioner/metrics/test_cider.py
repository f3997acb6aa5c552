import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from captioner.metrics.cider import CiderReward

cider_scorer = pytest.importorskip("pycocoevalcap.cider.cider_scorer")

# Few words, so that n-grams repeat; the largest id, so that keys would collide if they could.
captions = st.lists(st.sampled_from([0, 1, 2, 3, 2**20 - 1]), max_size=9)
photos = st.lists(st.lists(captions, min_size=1, max_size=4), min_size=1, max_size=6)


def pycocoevalcap_scores(samples, references, corpus):
    def cooked(photo):
        return cider_scorer.cook_refs([" ".join(map(str, caption)) for caption in photo])

    scorer = cider_scorer.CiderScorer()
    scorer.crefs = [cooked(photo) for photo in corpus]
    scorer.compute_doc_freq()
    scores = []
    for photo, caption in samples:
        # It takes the corpus's size from len(crefs), and scores as many photos as there are captions.
        scorer.ctest, scorer.crefs = cooked([caption]), [cooked(references[photo])] * len(corpus)
        scores += scorer.compute_cider()
    return scores


@given(photos, st.none() | photos, st.lists(st.tuples(st.integers(0, 5), captions), min_size=1, max_size=8))
def test_the_reward_equals_pycocoevalcap(references, corpus, samples):
    samples = [(photo % len(references), caption) for photo, caption in samples]
    indexes = np.array([photo for photo, _ in samples])
    scores = CiderReward(references, corpus).score([caption for _, caption in samples], indexes)
    assert scores == pytest.approx(pycocoevalcap_scores(samples, references, corpus or references), abs=1e-9)


def test_words_outside_the_corpus_stay_distinct():
    references = [[[1, 2, 3, 4]], [[5, 6]]]
    samples = [[1, 2, 7, 8], [1, 2, 7, 7]]
    scores = CiderReward(references).score(samples, np.array([0, 0]))
    assert scores[0] > scores[1]
    assert scores == pytest.approx(pycocoevalcap_scores([(0, sample) for sample in samples], references, references))


def test_a_copy_scores_ten_and_a_photo_without_references_nothing():
    reward = CiderReward([[[1, 2, 3, 4]], [], [[5, 6]]])
    assert reward.score([[1, 2, 3, 4], [1, 2, 3, 4], []], np.arange(3)) == pytest.approx([10, 0, 0])


def test_an_empty_batch_gives_no_scores():
    assert CiderReward([[[1]]]).score([], np.arange(0)).shape == (0,)


def test_ids_that_would_collide_are_refused():
    with pytest.raises(ValueError, match="Token ids"):
        CiderReward([[[2**20]]])
