import resource

import numpy as np
import pytest
import torch
from click.testing import CliRunner

import captioner
from captioner.cli import main
from captioner.engines.loading import ready_model
from captioner.engines.search import Search
from captioner.families import registry
from captioner.families.presets import settings_of
from captioner.features.store import FeatureStore
from captioner.training import rounds
from captioner.training.corpus import Corpus
from captioner.training.runs import StepFolder
from captioner.training.validating import validate
from synth.core.errors import UserError
from synth.data.photos import read_photo

pytestmark = pytest.mark.slow

CPU = torch.device("cpu")


def run(workspace, *arguments):
    result = CliRunner().invoke(
        main, ["--workspace", str(workspace.root), *map(str, arguments)], catch_exceptions=False
    )
    assert result.exit_code == 0, result.stderr
    return result


def model_of(workspace, **overrides):
    return ready_model(StepFolder(workspace.root, "default", "step2").model, CPU, workspace, overrides)


def test_a_thousand_shards_open_within_few_files(tmp_path, monkeypatch):
    monkeypatch.setattr("synth.core.atomic.sync", lambda _: None)
    store, regions = FeatureStore(tmp_path), {str(n): np.full((1 + n % 3, 4), n, np.float16) for n in range(1100)}
    for digest, vectors in regions.items():
        store.add({digest: vectors})
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        table = store.table(sorted(store.stored(), key=int))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert all(np.array_equal(table[n], vectors) for n, vectors in enumerate(regions.values()))
    assert len(list(tmp_path.glob("*.npy"))) == 1


@pytest.mark.parametrize(
    ("pattern", "left"), [("*.npy", b""), ("*.npy", None), ("index.sqlite", b"junk" * 99), ("index.sqlite", None)]
)
def test_damaged_features_are_named_and_made_again(trained, capsys, pattern, left):
    before = captioner.extract_features(trained, device="cpu")
    path = min(trained.root.glob(f"features/*/{pattern}"), key=lambda path: path.stat().st_size)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2] if left is None else left)
    assert captioner.extract_features(trained, device="cpu") == before
    assert f"{path.name} is damaged" in capsys.readouterr().err


def test_what_is_stale_says_so_wherever_it_is_used(trained):
    photo, third = trained.catalog.photos("test")[0].path, trained.root / "runs/default/step3-sol2"
    run(trained, "eval", "--no-java")
    assert "Warning" not in run(trained, "caption", photo).stderr
    trained.pairs.flag([trained.pairs.curated()[0].id], "other")
    references = trained.sources.coco / "annotations/captions.json"
    for command in (
        ["caption", photo],
        ["caption", photo, "--model", third / "model"],
        ["score", third / "predictions-test.json", references, "--no-java"],
    ):
        assert "default:step3-sol2 is stale" in run(trained, *command).stderr
    run(trained, "train", "step2")
    told = run(trained, "caption", photo).stderr
    assert "default:step2 captions, since it was trained after default:step3-sol2" in told and "is stale" not in told


def test_one_out_of_domain_photo_does_not_choose_the_checkpoint(trained, monkeypatch, capsys):
    model, catalog = model_of(trained), trained.catalog
    corpus = Corpus(catalog, trained.pairs, "step2", None, settings_of(trained), model.encoder, CPU)
    one = {min(catalog.out_of_domain("val"))}
    monkeypatch.setattr(catalog, "out_of_domain", lambda _: one)
    result = validate("step2", model, corpus, 1)
    assert result.cider == result.in_domain_cider
    assert "1 out-of-domain validation photo cannot choose" in capsys.readouterr().err


def test_the_partial_photos_share_does_not_depend_on_the_arm(trained):
    model, settings = model_of(trained), settings_of(trained)
    settings = settings.model_copy(update={"step3": settings.step3.model_copy(update={"partial_share": None})})
    corpus = Corpus(trained.catalog, trained.pairs, "step3-xe", None, settings, model.encoder, CPU)
    shares = {
        rounds.objective_for(
            "step3-xe", model, corpus, settings, [[[5, 6]] * count] * len(corpus.partial)
        ).examples.share
        for count in (1, 2)
    }
    assert shares == {len(corpus.partial) / (len(corpus.partial) + len(corpus.paired))}


def test_fp32_is_obeyed_where_bf16_is_fast_and_is_part_of_the_key(trained, monkeypatch):
    photo = [read_photo(trained.catalog.photos("test")[0])]
    monkeypatch.setattr("synth.core.hardware.has_fast_bf16", lambda _: False)
    [exact] = Search(model_of(trained), trained.root).regions(photo)
    monkeypatch.setattr("synth.core.hardware.has_fast_bf16", lambda _: True)
    asked, usual = model_of(trained), model_of(trained, train={"precision": "auto"})
    assert asked.running_encoder.key == f"{usual.running_encoder.key}-fp32"
    assert np.array_equal(Search(asked, trained.root).regions(photo)[0], exact)
    assert not np.array_equal(Search(usual, trained.root).regions(photo)[0], exact)


def test_a_device_that_is_full_is_not_a_damaged_model(trained, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")

    monkeypatch.setattr(registry.family_named("updown"), "read", full)
    with pytest.raises(UserError, match="Out of memory while loading"):
        model_of(trained)


def test_the_workspaces_own_lexicon_counts_at_inference(trained):
    (trained.root / "lexicon.toml").write_text('[pizza]\naliases = ["margherita"]\n')
    speaker = Search(model_of(trained), trained.root)
    assert speaker.constraints(["margherita"]) == speaker.constraints(["pizza"])
