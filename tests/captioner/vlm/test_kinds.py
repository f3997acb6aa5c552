"""Kinds from bare photos, with the tiny LLaVA. Its connector has a bias, which SmolVLM's lacks."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from click.testing import CliRunner
from PIL import Image
from safetensors.torch import load_file

from captioner import evaluate, run_status, train
from captioner.cli import main
from captioner.families.registry import load_model
from captioner.features.encoder import RegionBatch
from captioner.training import loop
from captioner.training.runs import StepFolder
from synth.core.errors import UserError
from synth.data.photos import read_photo
from synth.intake.adding.add_object import Comparison, add_object
from synth.workspace import Workspace, make_if_absent

pytestmark = pytest.mark.slow
CPU = torch.device("cpu")
SETTINGS = """
preset = "demo"
[vlm]
model = "tiny"
max_tokens = 12
[train]
precision = "fp32"
[step3]
iterations = 4
rounds = 3
"""
COLOURS = {"papaya": (240, 160, 0), "passion fruit": (90, 20, 140)}


def cutouts(folder, colour):
    folder.mkdir()
    noise = np.random.default_rng(colour)
    for number in range(10):
        pixels = np.dstack([(noise.normal(colour, 12, (64, 64, 3))).clip(0, 255), np.full((64, 64), 255)])
        pixels[:4, :, 3] = 0
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
    return folder


def add(*arguments, **options):
    """Without the models that look for crops and candidates, which training does not need."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Comparison, "search", lambda _: False)
        patch.setattr(Comparison, "candidates", lambda *_: [])
        add_object(*arguments, **options)


def set_up(root, tiny_llava):
    make_if_absent(root)
    with (root / "psnoc.toml").open("a") as file:
        file.write(SETTINGS)
    shutil.copytree(tiny_llava, root / "tiny")
    return root


def library_of(drawn_data, folder, count):
    folder.mkdir()
    for path in sorted(drawn_data.coco.rglob("*.jpg"))[:count]:
        shutil.copy(path, folder)
    return folder


@pytest.fixture(scope="module")
def added_once(tiny_llava, drawn_data, tmp_path_factory):
    root, photos = set_up(tmp_path_factory.mktemp("kinds"), tiny_llava), tmp_path_factory.mktemp("bare")
    library = library_of(drawn_data, photos / "library", 15)
    for name, colour in COLOURS.items():
        add(root, name, cutouts(photos / name, colour), library=library)
    return root


@pytest.fixture(scope="module")
def taught_once(added_once, tmp_path_factory):
    root = shutil.copytree(added_once, tmp_path_factory.mktemp("taught") / "workspace")
    result = CliRunner().invoke(main, ["train", "all", "--workspace", str(root)], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return Workspace.open(root), result


@pytest.fixture
def taught(taught_once, tmp_path, monkeypatch):
    monkeypatch.chdir(root := shutil.copytree(taught_once[0].root, tmp_path / "moved"))
    return Workspace.open(root)


def last_step(workspace, run="default"):
    return StepFolder.named(workspace, run)


def test_training_needs_no_flag_or_pair_and_ends_with_what_it_measured(taught_once):
    workspace, result = taught_once
    tallies = last_step(workspace).trained().chosen.tallies
    lines = result.stdout.splitlines()
    assert [line.partition("; ")[0] for line in lines] == [
        f"{name}: named in {tallies[name].named} of 2 kept photos" for name in COLOURS
    ]
    assert all(line.endswith(" in 3") for line in lines)
    assert "step1 is skipped" in result.stderr and "step2 is skipped" in result.stderr
    card = (last_step(workspace).model / "README.md").read_text()
    assert all(f"- {line}\n" in card for line in lines)
    assert "papaya" not in (workspace.root / "runs/default/step2/model/README.md").read_text()
    statuses, command = run_status(workspace, "default")
    assert {status.state for status in statuses} == {"done"} and command == "captioner caption PHOTO"


def test_the_probes_know_kept_photos_from_the_library(taught):
    model, catalog = load_model(last_step(taught).model, CPU, root=taught.root), taught.catalog
    regions = model.regions_of([*catalog.photos("kept"), *catalog.photos("val")], taught.root)
    for key, photo in regions.items():
        seen = {name for name in COLOURS if model.probes.scores(photo, name).mean() > 0.5}
        assert seen == catalog.labels("kept").get(key, set())


def test_only_the_steering_is_trained_and_the_base_keeps_its_style(taught):
    weights = load_file(last_step(taught).model / "adapter_model.safetensors")
    assert [name.split(".")[-4] for name, each in weights.items() if "lora_B" in name and each.any()] == [
        "multi_modal_projector"
    ]
    model = load_model(last_step(taught).model, CPU, root=taught.root)
    assert model.network.untuned and model.decoding.min_words == 8


def test_plain_peft_and_the_merged_folder_compute_what_we_do(taught, run_card, photo_files):
    folder = last_step(taught).model
    plain, ours = run_card(folder, photo_files[0]), load_model(folder, CPU, "fp32", taught.root)
    assert CliRunner().invoke(main, ["export", "merged"], catch_exceptions=False).exit_code == 0
    merged = transformers.AutoModelForImageTextToText.from_pretrained("merged")
    assert merged.generation_config.min_new_tokens == 8 and transformers.AutoProcessor.from_pretrained("merged")

    ids = ours.tokenizer.encode("A papaya on a table")
    batch = RegionBatch.of(ours.encoder.extractor(CPU, taught.root).regions([read_photo(photo_files[0])]))
    tokens = torch.cat([plain["inputs"]["input_ids"], torch.tensor([ids[:-1]])], dim=1)
    with torch.no_grad():
        ours.network.lm.steering.parameter.mul_(0)
        unsteered = ours.network.logits_of(batch, [0], [ids])
        logits = load_model(folder, CPU, "fp32", taught.root).network.logits_of(batch, [0], [ids])
        for model in (plain["model"], merged):
            theirs = model(input_ids=tokens, pixel_values=plain["inputs"]["pixel_values"]).logits[0, -len(ids) :]
            assert (logits - theirs[:, : logits.shape[1]]).abs().max() < (logits - unsteered).abs().max() / 5


def test_export_keeps_what_is_in_the_folder(taught):
    (taught.root / "used").mkdir()
    (taught.root / "used/notes.txt").write_text("mine")
    result = CliRunner().invoke(main, ["export", "used"])
    assert result.exit_code and "is in use" in result.stderr
    assert [path.name for path in (taught.root / "used").iterdir()] == ["notes.txt"]


def test_an_interrupted_training_resumes_to_the_same_weights(taught, monkeypatch):
    update, left = loop.update, [7]

    def failing(*arguments):
        left[0] -= 1
        if left[0] == 0:
            raise KeyboardInterrupt
        return update(*arguments)

    monkeypatch.setattr(loop, "update", failing)
    with pytest.raises(KeyboardInterrupt):
        train(taught, run="cut")
    train(taught, run="cut")
    assert last_step(taught, "cut").trained().weights == last_step(taught).trained().weights


def test_eval_counts_the_kept_photos_and_scores_no_caption_against_the_models_own(taught):
    report = evaluate(taught, java=False)
    assert report["split"] == "val" and report["in_domain"]["photos"] == 0
    assert [(each["kept_photos"], each["other_photos"]) for each in report["added"].values()] == [(2, 3)] * 2


def test_a_later_kind_is_taught_beside_the_earlier_ones(taught, tmp_path):
    add(taught.root, "leek", cutouts(tmp_path / "leeks", (20, 200, 30)))
    workspace = Workspace.open(taught.root)
    assert run_status(workspace, "default")[0][-1].state == "stale"
    model = train(workspace)
    assert json.loads((model / "model.json").read_text())["kinds"] == ["leek", *COLOURS]


def test_without_other_photos_training_asks_for_a_library(tmp_path):
    add(tmp_path / "alone", "papaya", cutouts(tmp_path / "papayas", COLOURS["papaya"]))
    with pytest.raises(UserError, match="--library"):
        train(Workspace.open(tmp_path / "alone"))


def test_status_names_the_variant_that_would_be_trained(added_once):
    assert run_status(Workspace.open(added_once), "default")[0][-1].step == "step3-xe"


def test_a_restart_retires_an_scst_step(taught):
    folder = last_step(taught)
    shutil.copytree(folder.path, folder.path.with_name("step3-sol2"))
    assert last_step(taught).step == "step3-sol2"
    train(taught, "step3", restart=True)
    assert last_step(taught).step == "step3-xe"
    assert StepFolder(taught.root, "default.earlier-1", "step3-sol2").record()


@pytest.mark.parametrize(("photos", "captioned", "tunes"), [(3, 0, False), (10, 2, False), (10, 10, True)])
def test_step_one_learns_a_style_only_from_enough_of_peoples_captions(
    photos, captioned, tunes, tiny_llava, drawn_data, tmp_path
):
    root, library = set_up(tmp_path / "workspace", tiny_llava), library_of(drawn_data, tmp_path / "library", photos)
    for path in sorted(library.iterdir())[:captioned]:
        path.with_suffix(".txt").write_text("A dog on a table.")
    add(root, "papaya", cutouts(tmp_path / "papayas", COLOURS["papaya"]), library=library)
    model = load_model(train(Workspace.open(root)), CPU, root=root)
    assert model.network.untuned != tunes and model.probes.names == ("papaya",)


def test_the_library_is_captioned_by_the_base_that_an_override_names(tiny_llava, drawn_data, tmp_path):
    workspace = Workspace(tmp_path / "workspace", {"vlm": {"model": str(tiny_llava), "max_tokens": 12}})
    library = library_of(drawn_data, tmp_path / "library", 3)
    add(workspace, "papaya", cutouts(tmp_path / "papayas", COLOURS["papaya"]), library=library)
    [store] = (workspace.root / "features").iterdir()
    assert "SmolVLM" not in store.name


def test_a_name_that_the_model_cannot_spell_gets_a_token(taught):
    tokenizer = load_model(last_step(taught).model, CPU, root=taught.root).tokenizer
    assert tokenizer.words and all(len(tokenizer.spellings(word)[0]) == 1 for word in tokenizer.words)
