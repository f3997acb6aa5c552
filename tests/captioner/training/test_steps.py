import json
import shutil
from dataclasses import replace

import pytest
import torch
from PIL import Image, ImageDraw
from safetensors.torch import load_file, save
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from captioner import Captioner, evaluate
from captioner.families.presets import settings_of
from captioner.families.registry import load_model
from captioner.families.updown.network import UpDown
from captioner.features.extraction import features_of
from captioner.features.regions import RegionEncoder
from captioner.training import objectives, validating
from captioner.training.corpus import Corpus
from captioner.training.rounds import objective_for
from captioner.training.runs import StepFolder
from captioner.training.status import run_status
from captioner.training.steps import train
from synth import Workspace, add_object, generate, init_workspace
from synth.core.errors import UserError

pytestmark = pytest.mark.slow

STEPS = ("step1", "step2", "step3-sol2")


def stored(workspace, name, step="step3-sol2", run="default"):
    return (workspace.root / "runs" / run / step / name).read_bytes()


def states(workspace):
    statuses, command = run_status(workspace, "default")
    return [status.state for status in statuses], command


def test_partial_photos_captions_change_no_vocabulary_pair_or_weight(
    quick_workspace, drawn_data, trained_once, tmp_path
):
    coco = shutil.copytree(drawn_data.coco, tmp_path / "data")
    document = json.loads((coco / "annotations/captions.json").read_text())
    partial = {photo.id for photo in trained_once.catalog.photos("partial")}
    for entry in document["annotations"]:
        if entry["image_id"] in partial:
            named = [n for n in drawn_data.novel if trained_once.lexicon.matcher_of(n).named(entry["caption"])]
            entry["caption"] = f"Quixotic cake xylophones graze beside {' and '.join(named) or 'nothing'} on tracks."
    (coco / "annotations/captions.json").write_text(json.dumps(document))
    assert len(partial) > 10

    changed = quick_workspace(tmp_path / "changed", replace(drawn_data, coco=coco))
    train(changed, device="cpu")

    for step in STEPS:
        for name in ("model/model.json", "model/model.safetensors"):
            assert stored(changed, name, step) == stored(trained_once, name, step)
    original = quick_workspace(tmp_path / "original", drawn_data, recipe="clean")
    cleaned = quick_workspace(tmp_path / "cleaned", replace(drawn_data, coco=coco), recipe="clean")
    for one, other in ((trained_once, changed), (original, cleaned)):
        pairs = [[(p.id, p.captions, p.image.read_bytes()) for p in each.pairs.curated()] for each in (one, other)]
        assert pairs[0] == pairs[1] != []


def test_a_flagged_pair_never_reaches_a_batch_and_an_edit_does(trained, monkeypatch):
    pairs = trained.pairs.curated()
    trained.pairs.flag([pair.id for pair in pairs[:5]], "other")
    edited = next(each for each in trained.pairs.pairs(None) if each.pair.id == pairs[5].id)
    trained.pairs.verdicts.edit_caption(edited.pair.id, edited.captions[0].key, "zebra pizza zebra pizza")
    assert states(trained) == (["done", "stale", "stale"], "captioner train step2")

    seen_regions, seen_captions = set(), set()
    original = UpDown.log_likelihood

    def spy(network, batch, tokens, lengths):
        seen_regions.update(regions.numpy().tobytes() for regions in batch.regions)
        seen_captions.update(tuple(row[: length - 1]) for row, length in zip(tokens.tolist(), lengths, strict=True))
        return original(network, batch, tokens, lengths)

    monkeypatch.setattr(UpDown, "log_likelihood", spy)
    model = load_model(train(trained, "step2", device="cpu"), torch.device("cpu"), "fp32")

    table, rows = features_of([pair.image for pair in pairs], trained.root, model.running_encoder, model.device)
    assert [table[row].tobytes() in seen_regions for row in rows] == [False] * 5 + [True] * (len(pairs) - 5)
    assert tuple(model.tokenizer.encode("zebra pizza zebra pizza")) in seen_captions
    assert states(trained) == (["done", "done", "stale"], "captioner train step3")


def test_pairs_whose_host_has_moved_to_the_test_split_are_refused(trained, drawn_data, tmp_path):
    host = str(next(trained.pairs.pairs()).pair.host_id)
    splits = shutil.copytree(drawn_data.splits, tmp_path / "splits")
    (splits / "train.txt").write_text("\n".join(set((splits / "train.txt").read_text().split()) - {host}))
    (splits / "test.txt").write_text(f"{host}\n{(splits / 'test.txt').read_text()}")
    resplit = init_workspace(trained.root, splits=splits)
    with pytest.raises(UserError, match="no longer a training photo"):
        train(resplit, "step2", device="cpu")
    generate(resplit, k=8, recipe="paper", workers=1)
    train(resplit, "step2", device="cpu")


def test_an_added_object_grows_the_vocabulary_without_step1(trained, tmp_path):
    (tmp_path / "photos").mkdir()
    for number in range(10):
        cutout = Image.new("RGBA", (160, 160))
        ImageDraw.Draw(cutout).ellipse((10, 20 + number, 150, 140), fill=(200, 20 * number, 40, 255))
        cutout.save(tmp_path / f"photos/{number}.png")
    before = load_model(StepFolder(trained.root, "default", "step1").model, torch.device("cpu"))
    add_object(trained, "shiba inu", tmp_path / "photos", candidates=["cow"])
    workspace = Workspace.open(trained.root)
    generate(workspace, "shiba inu", k=6, recipe="paper", workers=1)
    assert states(workspace)[0] == ["done", "stale", "stale"]

    after = load_model(train(workspace, device="cpu"), torch.device("cpu"))

    assert stored(workspace, "model/model.safetensors", "step1") == save(before.network.state_dict())
    known = len(before.tokenizer.words)
    assert after.tokenizer.words == (*before.tokenizer.words, "inu", "inus", "shiba")
    assert torch.equal(after.network.vectors[:known], before.network.vectors)
    assert {pair.novel for pair in workspace.pairs.curated()} == after.novel.keys() == {"pizza", "zebra", "shiba inu"}
    labelled = [e for e in json.loads(stored(workspace, "pseudo-labels-1.json")) if e["labels"] == ["shiba inu"]]
    assert len(labelled) == 8
    assert all("shiba inu" in entry["captions"][0] for entry in labelled)
    added = evaluate(workspace, device="cpu", java=False)["added"]["shiba inu"]
    assert (added["kept_photos"], added["other_photos"]) == (2, workspace.catalog.count("test"))
    kept = Captioner(StepFolder.named(workspace, "default").model, "cpu").caption_all(
        [photo.path for photo in workspace.catalog.photos("kept")]
    )
    assert added["recall"] == 50 * sum("shiba inu" in caption for caption in kept)


def test_an_object_that_is_no_longer_novel_leaves_the_set(trained):
    fewer = init_workspace(trained.root, novel=["pizza"])
    generate(fewer, k=8, recipe="paper", workers=1)
    assert {pair.novel for pair in fewer.pairs.curated()} == {"pizza"}
    train(fewer, "step2", device="cpu")


def test_a_restart_that_saved_nothing_leaves_the_step_done(trained):
    StepFolder(trained.root, "default", "step2").unfinished.mkdir()
    assert states(trained)[0] == ["done"] * 3


def test_captioning_takes_the_workspaces_decoding_settings(trained, overridden):
    wordy = overridden(trained, decoding={"min_words": 18})
    model = Captioner(StepFolder(trained.root, "default", "step1").model, "cpu", workspace=wordy)
    assert len(model.caption(trained.catalog.photos("test")[0].path).split()) >= 18


def test_each_partial_photo_gets_two_pseudo_labels_in_each_round(trained_once):
    for number in (1, 2):
        entries = json.loads(stored(trained_once, f"pseudo-labels-{number}.json"))
        assert {entry["image_id"] for entry in entries} == set(trained_once.catalog.labels("partial"))
        for entry in entries:
            constrained, _free = entry["captions"]
            assert all(trained_once.lexicon.matcher_of(name).named(constrained) for name in entry["labels"])


def test_curves_keep_reward_and_baseline_apart(trained_once):
    curves = EventAccumulator(str(trained_once.root / "runs/default/step3-sol2/curves")).Reload()
    assert {"train/loss", "train/reward", "train/baseline", "validation/cider", "validation/f1"} <= set(
        curves.Tags()["scalars"]
    )


def test_variants_stand_side_by_side_and_can_start_from_any_checkpoint(trained, overridden, device):
    for variant, parent in (("sol1", None), ("xe", "default:step1")):
        step3 = {"variant": variant, "pseudo_labels": "cbs"}
        folder = train(overridden(trained, step3=step3), "step3", start_from=parent, device=str(device))
        assert not load_model(folder, device).strips_endings
        assert StepFolder(trained.root, "default", f"step3-{variant}").trained().spec.parent == (
            parent or "default:step2"
        )
        assert len(json.loads(stored(trained, "pseudo-labels-1.json", f"step3-{variant}"))[0]["captions"]) == 1
    assert load_model(StepFolder.named(trained, "default").model, device).strips_endings
    assert len({stored(trained, "model/model.safetensors", f"step3-{v}") for v in ("sol1", "sol2", "xe")}) == 3


def test_finished_work_is_neither_repeated_nor_replaced_unasked(trained, overridden, capsys):
    before = stored(trained, "model/model.safetensors")
    train(trained, device="cpu")
    assert capsys.readouterr().err.count("is up to date") == 3
    other = overridden(trained, train={"seed": 1})
    with pytest.raises(UserError, match=r"train\.seed was 0, now 1"):
        train(other, "step3", device="cpu")
    assert stored(trained, "model/model.safetensors") == before
    train(other, "step3", device="cpu", restart=True)
    assert stored(trained, "model/model.safetensors") != before


def test_a_non_finite_loss_stops_and_keeps_the_last_good_save(trained, monkeypatch):
    original, calls = objectives.CrossEntropy.loss, []

    def failing(objective, decoder, batch):
        calls.append(1)
        return original(objective, decoder, batch)[0] * (torch.nan if len(calls) == 10 else 1), {}

    monkeypatch.setattr(objectives.CrossEntropy, "loss", failing)
    with pytest.raises(UserError, match="not finite at iteration 10"):
        train(trained, "step2", run="other", start_from="default:step1", device="cpu")
    saved = load_file(trained.root / "runs/other/step2/unfinished/state.safetensors")
    assert all(tensor.isfinite().all() for tensor in saved.values())

    train(trained, "step2", run="other", start_from="default:step1", device="cpu")
    assert len(calls) == 10 + 4  # it went on from iteration 8
    assert stored(trained, "model/model.safetensors", "step2", "other") == stored(
        trained, "model/model.safetensors", "step2"
    )


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ({}, {"step": "step2", "run": "new"}, "add --from default:step1"),
        ({}, {"step": "step2", "start_from": "step1"}, "Write RUN:STEP"),
        ({}, {"step": "step2", "start_from": "default:step2"}, "cannot start from itself"),
        ({}, {"step": "step2", "pairs": "nothing"}, "no set of pairs named 'nothing'"),
        ({}, {"step": "step1", "run": "../outside"}, "cannot name a run"),
        ({"vectors": {"source": "glove"}}, {"step": "step1", "run": "new"}, "GloVe vectors need a file"),
        (
            {"features": {"size": 70}},
            {"step": "step2", "restart": True},
            "is 70, and default:step1 was trained with 56",
        ),
        ({"curation": {"policy": "accepted-only"}}, {"step": "step2"}, "no curated pairs"),
    ],
)
def test_mistakes_get_a_message(trained, overridden, tables, options, message):
    with pytest.raises(UserError, match=message):
        train(overridden(trained, **tables), **options, device="cpu")


def test_without_out_of_domain_captions_f1_comes_from_labels(trained, monkeypatch):
    settings = settings_of(trained)
    corpus = Corpus(
        trained.catalog, trained.pairs, "step1", None, settings, RegionEncoder(settings.features), torch.device("cpu")
    )
    labels = trained.catalog.labels("val")
    said = ["a pizza" if "pizza" in labels.get(key, ()) else "a cake" for key in corpus.val_rows]
    monkeypatch.setattr(validating, "describe", lambda *_: said)
    monkeypatch.setattr(trained.catalog, "out_of_domain", lambda _: set())
    result = validating.validate("step2", None, corpus, 1)
    assert result.f1 == 50
    assert result.cider == result.in_domain_cider > 0


def test_a_partial_photos_reward_also_has_its_neighbours_paired_captions(trained, overridden):
    model = load_model(StepFolder(trained.root, "default", "step2").model, torch.device("cpu"))
    settings = settings_of(overridden(trained, step3={"neighbours": 2}))
    corpus = Corpus(
        trained.catalog,
        trained.pairs,
        "step3-sol2",
        None,
        settings,
        RegionEncoder(settings.features),
        torch.device("cpu"),
    )
    targets = objective_for("step3-sol2", model, corpus, settings, [[[5], [6]]] * len(corpus.partial)).targets

    def similarity(one, other):
        whole = [torch.tensor(corpus.features[photo.row][0]).float() for photo in (one, other)]
        return float(torch.cosine_similarity(*whole, dim=0))

    for photo, target in zip(corpus.partial[:3], targets[len(corpus.paired) :], strict=False):
        closest = sorted(corpus.paired, key=lambda other: -similarity(photo, other))[:2]
        borrowed = [text for other in closest for text in other.captions]
        assert list(target.captions) == [*model.tokenizer.words[5:7], *borrowed]


def test_a_model_names_its_family_and_the_revisions_that_it_rests_on(trained_once):
    description = json.loads(stored(trained_once, "model/model.json"))
    assert description["family"] == "updown"
    revisions = {name: [len(each) for each in used] for name, used in description["pretrained"].items()}
    assert revisions == {"facebook/dinov2-small": [40], "distilbert/distilbert-base-uncased": [40]}
