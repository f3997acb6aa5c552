import json
import shutil
from collections import Counter

import pytest
import torch
from click.testing import CliRunner

from captioner import evaluate, run_experiment, train
from captioner.cli import main
from captioner.experiments.findings import finding, overall
from captioner.experiments.lab import Lab
from captioner.experiments.scoring import ends_badly, score_models
from captioner.families.presets import settings_of
from captioner.features.regions import RegionEncoder
from captioner.training import choosing, corpus, loop
from captioner.training.runs import StepFolder
from synth import Workspace
from synth.core.errors import UserError

pytestmark = pytest.mark.slow

BRIEF = {
    "generate": {"k": 6},
    "step3": {"rounds": 1, "iterations": 2},
    "decoding": {"beam": 1, "min_words": 6, "repeat_penalty": 3},
}


@pytest.fixture(scope="module")
def lab_workspace(trained_once, tmp_path_factory):
    """Its experiments share their runs, as a user's do."""
    return Workspace.open(shutil.copytree(trained_once.root, tmp_path_factory.mktemp("lab") / "workspace"), BRIEF)


def rows_of(results, split="test"):
    return {row["label"]: row for row in results["splits"][split]["rows"]}


def folder_of(workspace, row, seed=0):
    return StepFolder.parse(workspace, row["runs"][seed])


def test_baseline_marks_the_rows_that_read_held_out_captions_or_labels(lab_workspace):
    results = run_experiment(lab_workspace, "baseline", device="cpu", java=False)
    rows = rows_of(results)
    reading = [label for label, row in rows.items() if row["reads_held_out_captions"]]
    assert reading == ["All captions", "All captions + SCST"]
    assert rows["I"]["runs"] == rows["I, decoded with CBS"]["runs"]
    assert rows["I"]["scores"]["f1"]["value"] == 0
    assert rows["I, decoded with CBS"]["scores"]["f1"]["value"] > 80
    assert (rows_of(results, "val")["I"]["paper"]["out_cider"], rows["I"]["paper"]) == (66.7, None)
    assert not list(folder_of(lab_workspace, rows["I + SCST"]).path.glob("pseudo-labels*"))

    folder = folder_of(lab_workspace, rows["All captions"])
    alone = evaluate(lab_workspace, folder.step, run=folder.run, device="cpu", java=False)
    assert "captions:all" in alone["signature"]
    cider = rows["All captions"]["scores"]["out_cider"]
    assert 0 < cider["value"] == pytest.approx(alone["out_of_domain"]["cider"])
    assert cider["interval"] == pytest.approx(alone["out_of_domain"]["intervals"]["cider"])
    report = (lab_workspace.root / "reports/baseline.md").read_text()
    assert "| All captions † |" in report and "| I, decoded with CBS ‡ |" in report and "66.7 / 0.0 / 107.8" in report
    assert (lab_workspace.root / "reports/baseline-val.png").stat().st_size > 1000


def test_a_stopped_experiment_resumes_and_shares_its_steps(lab_workspace, monkeypatch):
    updates, real_update = [], loop.update

    def counted(*arguments):
        updates.append(1)
        return real_update(*arguments)

    def stop_at_a_second_seed(trainer, real_run=loop.Trainer.run):
        if trainer.settings.train.seed == 2:
            raise KeyboardInterrupt
        return real_run(trainer)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.Trainer, "run", stop_at_a_second_seed)
        run_experiment(lab_workspace, "seeds", device="cpu", java=False)
    monkeypatch.setattr(loop, "update", counted)
    seeds = run_experiment(lab_workspace, "seeds", device="cpu", java=False)
    assert len(updates) == 2 * 2  # two seeds were left
    assert run_experiment(lab_workspace, "seeds", device="cpu", java=False) == seeds and len(updates) == 4
    records = [folder_of(lab_workspace, row).trained() for row in rows_of(seeds).values()]
    assert len({record.spec.parent for record in records}) == 1 and len({r.weights for r in records}) == 4

    ablation = run_experiment(lab_workspace, "ablation", device="cpu", java=False)
    assert rows_of(ablation)["sol2"]["runs"] == rows_of(seeds)["Seed 0"]["runs"]
    assert len({row["runs"][0] for row in rows_of(ablation).values()}) == 8
    assert rows_of(ablation)["sol2"]["scores"]["bad_endings"]["value"] == 0
    assert lab_workspace.pairs.current_set() == "paper-0"


def test_recipes_get_equal_pairs_and_only_reported_rows_see_the_test_split(lab_workspace, monkeypatch):
    counts, real_chosen = [], corpus.chosen_pairs

    def watched(*arguments):
        counts.append(Counter(pair.novel for pair in real_chosen(*arguments)))
        return real_chosen(*arguments)

    monkeypatch.setattr(corpus, "chosen_pairs", watched)
    paper_pairs = lab_workspace.pairs.curated(Lab(lab_workspace, "cpu").pairs("paper", 6)[0])
    lab_workspace.pairs.flag([paper_pairs[0].id], "other")
    scored_before = set(lab_workspace.root.glob("runs/*/*/predictions-test.json"))
    results = run_experiment(lab_workspace, "recipes", device="cpu", java=False)
    assert len(counts) >= 8 and all(each == {"pizza": 5, "zebra": 6} for each in counts)
    rows = rows_of(results)
    reported = {folder_of(lab_workspace, row, seed).path for row in rows.values() for seed in range(3)}
    scored = set(lab_workspace.root.glob("runs/*/*/predictions-test.json")) - scored_before
    assert len(reported) == 9 and {path.parent for path in scored} <= reported
    cider = rows["clean"]["scores"]["out_cider"]
    assert 0 < cider["value"] == pytest.approx(sum(cider["by_seed"]) / 3)
    assert results["differences"][0]["value"] == pytest.approx(
        cider["value"] - rows["paper"]["scores"]["out_cider"]["value"]
    )

    default = rows_of(run_experiment(lab_workspace, "default", device="cpu", java=False))
    assert default["I + II + III, recipe paper"]["runs"] == rows["paper"]["runs"]


def test_complete_trains_from_scratch_by_the_command(lab_workspace, tmp_path):
    arguments = ["experiment", "complete", "--workspace", lab_workspace.root, "--out", tmp_path, "--no-java", "--json"]
    result = CliRunner().invoke(main, [*map(str, arguments), "--set", "generate.k=6", "--set", "decoding.beam=1"])
    results = json.loads(result.stdout)
    assert results == json.loads((tmp_path / "complete.json").read_text())
    record = folder_of(lab_workspace, rows_of(results)["All captions + synthetic"]).trained()
    assert record.spec.parent is None
    assert record.spec.settings["step2.iterations"] == 37


def test_only_an_all_captions_run_reads_held_out_captions_and_its_heirs_stay_marked(trained, overridden, monkeypatch):
    everything = overridden(trained, train={"all_captions": True})
    settings = settings_of(everything)
    photos = corpus.Corpus(
        everything.catalog,
        everything.pairs,
        "step1",
        None,
        settings,
        RegionEncoder(settings.features),
        torch.device("cpu"),
    ).paired
    assert {photo.id for photo in photos} == {
        p.id for part in ("paired", "partial") for p in trained.catalog.photos(part)
    }
    train(everything, "step1", run="all", device="cpu")

    monkeypatch.setattr(choosing, "held_out_captions", lambda _: pytest.fail("read the held-out captions"))
    train(trained, run="all", start_from="default:step1", device="cpu")
    assert "captions:paired" in evaluate(trained, run="all", device="cpu", java=False)["signature"]
    train(trained, "step2", run="heir", start_from="all:step1", device="cpu")
    assert "captions:all" in evaluate(trained, run="heir", device="cpu", java=False)["signature"]


def test_most_pairs_keeps_the_first_or_the_least_noisy(trained, overridden):
    def kept(**step2):
        pairs = corpus.chosen_pairs(trained.catalog, trained.pairs, None, settings_of(overridden(trained, step2=step2)))
        return [pair.id for pair in pairs if pair.novel == "pizza"], len(pairs)

    pizzas = [reviewed.pair for reviewed in trained.pairs.pairs() if reviewed.pair.novel == "pizza"]
    trained.pairs.update_noise(None, {pair.id: (1 - number / 10, ()) for number, pair in enumerate(pizzas)})
    assert kept(most_pairs={"pizza": 3}) == ([pair.id for pair in pizzas[:3]], 11)
    assert kept(most_pairs={"pizza": 3}, pairs_first="least-noisy") == ([pair.id for pair in pizzas[-3:]], 11)
    with pytest.raises(UserError, match="names 'piza'"):
        kept(most_pairs={"piza": 3})


def test_differences_are_paired(trained):
    said = {photo: captions[0] for photo, captions in trained.catalog.captions("test").items()}
    (first, second), _ = score_models(trained.catalog, "test", [said, dict(reversed(said.items()))], java=False)
    assert first["in_cider"].std() > 0 and (first["in_cider"] == second["in_cider"]).all()


@pytest.mark.parametrize(
    ("low", "high", "expected", "result"),
    [
        (0.1, 3, "higher", "holds"),
        (-1, 3, "higher", "undecided"),
        (-3, -1, "higher", "does not hold"),
        (-3, -1, "lower", "holds"),
        (0, 0, "lower", "undecided"),
        (-2, 2, "same", "holds"),
        (-1, 4, "same", "undecided"),
        (3, 4, "same", "does not hold"),
    ],
)
def test_an_interval_decides_a_finding(low, high, expected, result):
    assert finding(low, high, expected) == result


def test_a_claim_needs_all_of_its_parts():
    assert overall(["holds", "undecided"]) == "undecided"
    assert overall(["does not hold", "undecided"]) == "does not hold"


def test_bad_endings():
    assert [*map(ends_badly, ["a bus in a", "a bus", ""])] == [True, False, False]


def test_an_unknown_experiment_lists_the_known(trained):
    with pytest.raises(UserError, match="Choose baseline, ablation"):
        run_experiment(trained, "ablations")
