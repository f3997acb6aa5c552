import json

import pytest
from click.testing import CliRunner

from captioner.cli import main
from captioner.metrics.java import java_metric_obstacles
from captioner.metrics.results import read_results

CAPTIONS = {1: "a chef's cafe on a street", 2: "two dogs in a park", 3: "a plate of green beans"}
RESULTS = [{"image_id": photo, "caption": f"{caption} today"} for photo, caption in CAPTIONS.items()]


def references_of(captions):
    return {
        "images": [{"id": photo} for photo in captions],
        "annotations": [{"id": photo, "image_id": photo, "caption": text} for photo, text in captions.items()],
    }


@pytest.fixture
def score(tmp_path):
    def run(results, captions=CAPTIONS):
        (tmp_path / "results.json").write_bytes(results if isinstance(results, bytes) else json.dumps(results).encode())
        (tmp_path / "references.json").write_text(json.dumps(references_of(captions)))
        files = [str(tmp_path / name) for name in ("results.json", "references.json")]
        return CliRunner().invoke(main, ["score", *files, "--json", "--no-java"], catch_exceptions=False)

    return run


@pytest.mark.slow
def test_the_published_scores(shared):
    oracle = shared / "metric-oracle"
    files = [str(oracle / name) for name in ("captions_val2014_fakecap_results.json", "references.json")]
    report = json.loads(CliRunner().invoke(main, ["score", *files, "--json"], catch_exceptions=False).stdout)
    published = json.loads((oracle / "published_scores.json").read_text())
    names = {"cider": "CIDEr", "bleu4": "Bleu_4", "rouge_l": "ROUGE_L", "meteor": "METEOR", "spice": "SPICE"}
    assert set(report["unavailable"]) == set(java_metric_obstacles())
    for metric, name in names.items():
        expected = None if metric in report["unavailable"] else pytest.approx(100 * published[name], abs=0.05)
        assert report[metric] == expected


@pytest.mark.parametrize(
    "awkward",
    [
        b"\xef\xbb\xbf" + json.dumps(RESULTS, indent=1).replace("\n", "\r\n").encode(),
        json.dumps(RESULTS).encode("utf-16"),
        [{**row, "image_id": str(row["image_id"]), "score": 1} for row in reversed(RESULTS)],
        [{"image_id": 1, "caption": "A CHEF’S\rCAFÉ|||ON\u2028A\tSTREET\nTODAY."}, *RESULTS[1:]],
    ],
    ids=["byte-order mark", "UTF-16", "string ids", "awkward text"],
)
def test_awkward_files_score_as_the_clean_one(score, awkward):
    clean, report = json.loads(score(RESULTS).stdout), json.loads(score(awkward).stdout)
    assert clean["cider"] > 500
    assert all(report[metric] == pytest.approx(clean[metric]) for metric in ("cider", "bleu4", "rouge_l"))


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([*RESULTS, {"image_id": "2", "caption": "a dog"}], "more than one result for photo 2"),
        ([*RESULTS, {"image_id": 9, "caption": "a dog"}], "no caption for photo 9"),
        ([*RESULTS, {"caption": "a dog"}], "result 4 has no image_id"),
        ([{"image_id": 1, "caption": None}], "photo 1 has no caption text"),
        ([{"image_id": 1, "caption": "a " * 3000}], "photo 1 is over 5,000 characters"),
        ([], "holds no results"),
        (references_of(CAPTIONS), "Give the results first"),
        (json.dumps(RESULTS).encode()[:-9], "JSON"),
    ],
)
def test_bad_results_are_refused(score, results, message):
    outcome = score(results)
    assert (outcome.exit_code, outcome.stdout) == (1, "")
    assert message in outcome.stderr
    assert "results.json" in outcome.stderr


@pytest.mark.parametrize(
    ("results", "warning"),
    [
        (RESULTS[:1], "CIDEr needs a corpus"),
        (RESULTS[:2], "no result for photo 3"),
        ([*RESULTS[:2], {"image_id": 3, "caption": " "}], "blank, and score 0: photo 3"),
    ],
)
def test_doubtful_results_are_scored_with_a_warning(score, results, warning):
    outcome = score(results)
    assert json.loads(outcome.stdout)["photos"] == len(results)
    assert warning in outcome.stderr


def test_json_lines_and_captions_in_lists_of_one(tmp_path):
    (path := tmp_path / "results.json").write_text(
        "\r\n".join(json.dumps(row | {"caption": [row["caption"]]}) for row in RESULTS)
    )
    assert read_results(path) == {row["image_id"]: row["caption"] for row in RESULTS}


def test_a_list_in_a_file_named_like_json_lines(tmp_path):
    (path := tmp_path / "results.jsonl").write_text(json.dumps(RESULTS, indent=1))
    assert read_results(path) == {row["image_id"]: row["caption"] for row in RESULTS}


@pytest.mark.slow
def test_the_published_scores_of_each_nocaps_domain(shared):
    files = [str(shared / "nocaps" / name) for name in ("results.json", "references.json.gz")]
    report = json.loads(CliRunner().invoke(main, ["score", *files, "--json", "--no-java"]).stdout)
    found = {name: (round(each["cider"], 1), each["photos"]) for name, each in report["domains"].items()}
    assert found == {"in-domain": (61.1, 417), "near-domain": (64.3, 2670), "out-domain": (65.0, 1413)}
    assert round(report["cider"], 1) == 66.2
