import json

import numpy as np
import pytest

from captioner.commands.tables import print_scores
from captioner.metrics.bootstrap import interval, resampled_means
from captioner.metrics.report import score_captions, score_split
from synth.core.errors import UserError
from synth.words.naming import NameMatcher

WORDS = NameMatcher({"bus": ("bus", "buses"), "hot dog": ("hot dog",), "zebra": ("zebra",)})
REFERENCES = {
    1: ["A red bus on a road.", "A vehicle on a road."],
    2: ["Two BUSES at a stop."],
    3: ["A hot dog on a plate."],
    4: ["A dog on a hot day.", " "],
    "e": ["A business man on a road."],
}
PREDICTIONS = {
    1: "a bus on a road",
    2: "a truck at a stop",
    3: "a hot dog beside a bus",
    4: "a dog on a hot day",
    "e": "a man in a bus",
}


def test_false_positives_count_over_the_whole_split():
    report = score_split(PREDICTIONS, REFERENCES, {1, 2, 3}, WORDS)
    assert report["per_class"] == {
        "bus": {"precision": pytest.approx(100 / 3), "recall": 50, "f1": 40, "support": 2},
        "hot dog": {"precision": 100, "recall": 100, "f1": 100, "support": 1},
        "zebra": {"precision": None, "recall": None, "f1": None, "support": 0},
    }
    assert report["out_of_domain"]["f1"] == pytest.approx(70)
    assert report["out_of_domain"]["micro_f1"] == pytest.approx(400 / 7)


def test_each_domain_has_its_own_document_frequencies():
    report = score_split(PREDICTIONS, REFERENCES, {1, 2, 3}, WORDS)
    for domain, photos in [("out_of_domain", [1, 2, 3]), ("in_domain", [4, "e"])]:
        alone = score_captions({photo: PREDICTIONS[photo] for photo in photos}, REFERENCES, java=False)
        assert report[domain]["cider"] == pytest.approx(alone["cider"])
        assert report[domain]["photos"] == len(photos)


def test_a_split_without_novel_objects_has_null_scores_and_says_why():
    report = score_split(PREDICTIONS, {4: REFERENCES[4]}, set(), WORDS, resamples=10)
    assert [report["out_of_domain"][key] for key in ("cider", "f1", "photos")] == [None, None, 0]
    assert "names a novel object" in report["unavailable"]["f1"]
    assert "CIDEr needs a corpus" in report["warnings"][0]
    json.dumps(report, allow_nan=False)


def test_a_photo_without_a_prediction_is_named():
    with pytest.raises(UserError, match="photos 4, e"):
        score_split({1: "a", 2: "b", 3: "c"}, REFERENCES, set(), WORDS)


def test_the_interval_of_a_mean_is_the_normal_one():
    scores = np.random.default_rng(1).normal(5, 2, 400)
    margin = 1.96 * scores.std() / 20
    expected = [scores.mean() - margin, scores.mean() + margin]
    assert interval(resampled_means(scores, 2000)) == pytest.approx(expected, abs=0.02)


def test_intervals_hold_the_score_and_narrow_with_more_photos():
    def report(copies):
        ids = [(f"{photo}-{copy}", photo) for photo in REFERENCES for copy in range(copies)]
        outside = {new for new, old in ids if old in (1, 2, 3)}
        predictions, references = ({new: table[old] for new, old in ids} for table in (PREDICTIONS, REFERENCES))
        return score_split(predictions, references, outside, WORDS, resamples=300)["out_of_domain"]

    few, many = report(10), report(160)
    for metric in ("cider", "f1", "micro_f1"):
        low, high = many["intervals"][metric]
        assert low < many[metric] < high
        assert 3 < np.ptp(few["intervals"][metric]) / (high - low) < 5


def test_the_table_shows_scores_intervals_and_classes(capsys):
    report = score_split(PREDICTIONS, REFERENCES, {1, 2, 3}, WORDS, resamples=20)
    print_scores(report)
    shown = capsys.readouterr()
    rows = [line.split() for line in shown.out.splitlines()]
    assert ["Out-of-domain", "3", "–", "–", f"{report['out_of_domain']['cider']:.1f}", "70.0", "57.1"] in rows
    assert ["bus", "33.3", "50.0", "40.0", "2"] in rows
    assert "{:.1f}–{:.1f}".format(*report["in_domain"]["intervals"]["cider"]) in shown.out
    assert "No METEOR" in shown.err
