"""The three steps and the commands, with the tiny LLaVA."""

import json
import re
import weakref

import pytest
import torch
from safetensors.torch import load_file

from captioner import Captioner, evaluate, extract_features, run_experiment, run_status, train
from captioner.families.presets import settings_of
from captioner.families.registry import load_model
from captioner.features.encoder import RegionBatch
from captioner.training import loop, pseudo_labels
from captioner.training.choosing import some_of
from captioner.training.corpus import Corpus
from captioner.training.known_words import known_objects
from captioner.training.runs import StepFolder
from captioner.training.schedules import schedule_for
from synth.core.errors import UserError
from synth.core.events import listening
from synth.core.pretrained import Pretrained
from synth.data.photos import read_photo
from synth.review.results import evaluated_steps

pytestmark = pytest.mark.slow
CPU = torch.device("cpu")


def folder_of(workspace, step, run="default"):
    return StepFolder.named(workspace, run, step)


def weights(workspace, step, run="default"):
    return load_file(folder_of(workspace, step, run).model / "adapter_model.safetensors")


def model_of(workspace, step, run="default"):
    return load_model(folder_of(workspace, step, run).model, CPU, "fp32", workspace.root)


def test_every_step_changes_the_adapter_and_step_two_adds_the_lacking_words(tuned):
    first, second, third = (weights(tuned, step) for step in ("step1", "step2", "step3"))
    name = next(name for name in first if "lora_B" in name)
    assert first[name].any() and not first[name].equal(second[name]) and not second[name].equal(third[name])
    assert all("language_model" in name for name in first)
    assert model_of(tuned, "step1").tokenizer.words == []
    assert set(model_of(tuned, "step3").tokenizer.words) >= set(tuned.catalog.renaming.words.values())


def test_both_pseudo_labels_are_made_and_the_first_names_the_invented_words(tuned):
    entries = json.loads((folder_of(tuned, "step3").path / "pseudo-labels-2.json").read_bytes())
    assert 4 <= len(entries) <= 4 * len(tuned.catalog.novel())
    for entry in entries:
        constrained, _ = entry["captions"]
        assert tuned.catalog.f1_matcher().named(constrained) >= set(entry["labels"])


def step_three(workspace, start="step2", **step3):
    model, settings = model_of(workspace, start), settings_of(workspace.overridden({"step3": step3}), "vlm")
    corpus = Corpus(workspace.catalog, workspace.pairs, "step3-sol2", None, settings, model.running_encoder, CPU)
    return model, corpus, settings


def test_a_hint_asks_for_a_photos_own_labels_and_only_in_the_constrained_pseudo_label(tuned, monkeypatch):
    model, corpus, settings = step_three(tuned, hint=True)
    decode, prompts, matcher = pseudo_labels.decode, {}, tuned.catalog.f1_matcher()

    def overheard(model, photos, *constraints, **options):
        for photo in photos:
            prompts.setdefault(photo.tobytes(), []).append(model.tokenizer.text(model.network.template.after))
        if constraints:
            return decode(model, photos, *constraints, **options)
        return [model.tokenizer.encode("a road")] * len(photos)

    monkeypatch.setattr(pseudo_labels, "decode", overheard)
    labels = pseudo_labels.pseudo_label(model, corpus, settings)
    asked = [[*map(matcher.named, prompts[corpus.features[photo.row].tobytes()])] for photo in corpus.partial]
    assert len({photo.to_name for photo in corpus.partial}) > 1
    expected = [[set(), set(photo.to_name)] for photo in corpus.partial]
    assert asked == expected
    for photo, (constrained, _) in zip(corpus.partial, labels, strict=True):
        assert matcher.named(model.tokenizer.text(constrained)) >= set(photo.to_name)


def test_pseudo_labels_have_a_least_length_and_other_captions_do_not(tuned):
    model, corpus, settings = step_three(tuned)

    def shortest(settings):
        return min(len(ids) for both in pseudo_labels.pseudo_label(model, corpus, settings) for ids in both)

    usual = shortest(settings)
    assert shortest(settings_of(tuned.overridden({"step3": {"label_words": usual + 2}}), "vlm")) >= usual + 2
    assert shortest(settings) == usual


@pytest.mark.parametrize("step", ["step1", "step3"])
def test_the_cards_code_computes_what_we_do(tuned, step, run_card, photo_files, monkeypatch):
    monkeypatch.chdir(tuned.root)
    monkeypatch.setattr("synth.core.hardware.has_fast_bf16", lambda _: False)
    plain, ours = run_card(folder_of(tuned, step).model, photo_files[0]), model_of(tuned, step)
    ids = ours.tokenizer.encode(f"A {next(iter(ours.novel.values()))[0]} on a table")
    regions = ours.encoder.extractor(CPU, tuned.root).regions([read_photo(photo_files[0])])
    with torch.no_grad():
        logits = ours.network.logits_of(RegionBatch.of(regions), [0], [ids])
        tokens = torch.cat([plain["inputs"]["input_ids"], torch.tensor([ids[:-1]])], dim=1)
        theirs = plain["model"](input_ids=tokens, pixel_values=plain["inputs"]["pixel_values"]).logits
    torch.testing.assert_close(logits, theirs[0, -len(ids) :, : logits.shape[1]], atol=0.02, rtol=0)


def test_an_interrupted_run_resumes_to_the_same_weights_without_the_flag(tuned, monkeypatch):
    update, left = loop.update, [0]

    def failing(*arguments):
        left[0] -= 1
        if left[0] == 0:
            raise KeyboardInterrupt
        return update(*arguments)

    monkeypatch.setattr(loop, "update", failing)
    for left[0], family in [(7, "vlm"), (116 + 6, None), (6 + 8, None)]:  # in each step in turn
        with pytest.raises(KeyboardInterrupt):
            train(tuned, run="cut", device="cpu", family=family)
    assert [status.state for status in run_status(tuned, "cut")[0]] == ["done", "done", "unfinished"]
    train(tuned, "step3", run="cut", device="cpu")
    torch.testing.assert_close(weights(tuned, "step3", "cut"), weights(tuned, "step3"), rtol=0, atol=0)


def test_two_processes_give_the_update_of_one_and_finish_every_step(tuned, torchrun):
    flags = ["--set", "train.optimizer=sgd", "--set", "step1.batch=3", "--set", "step1.iterations=6"]
    torchrun(tuned, "train", "all", "--family", "vlm", "--run", "two", *flags)
    alone = tuned.overridden({"train": {"optimizer": "sgd"}, "step1": {"batch": 3, "iterations": 6}})
    for step in ("step1", "step2"):
        train(alone, step, run="one", device="cpu", family="vlm")
        torch.testing.assert_close(weights(tuned, step, "two"), weights(tuned, step, "one"), rtol=1e-3, atol=1e-4)
    assert folder_of(tuned, "step3", "two").record()


@pytest.mark.parametrize(("step", "start"), [("step1", None), ("step3", "default:step2")])
def test_an_update_in_parts_is_that_of_the_whole_batch(tuned, step, start):
    tuned = tuned.overridden({"train": {"optimizer": "sgd"}, "step3": {"rounds": 1}})
    for run, batches in (("whole", {}), ("parts", {"gradient": 3})):
        once = tuned.overridden({step: {"iterations": 1, "rate": 1}, "batches": batches})
        train(once, step, run=run, start_from=start, device="cpu", family="vlm")
    torch.testing.assert_close(weights(tuned, step, "parts"), weights(tuned, step, "whole"), rtol=0, atol=1e-5)


def test_a_blend_mixes_the_adapter_with_step_one_and_leaves_new_words_alone(tuned, monkeypatch):
    monkeypatch.setattr("captioner.training.selection.CIDER_TOLERANCE", float("inf"))
    monkeypatch.setattr("captioner.training.selection.chosen", lambda validations: validations[-1])
    for run, blend in (("plain", 0), ("mixed", 0.25)):
        settings = {"step3": {"blend": blend, "rounds": 1}}
        train(tuned.overridden(settings), "step3", run=run, start_from="default:step2", device="cpu")
    first, plain, mixed = weights(tuned, "step1"), weights(tuned, "step3", "plain"), weights(tuned, "step3", "mixed")
    assert plain.keys() > first.keys()
    expected = {name: own.lerp(first.get(name, own), 0.25) for name, own in plain.items()}
    torch.testing.assert_close(mixed, expected)


def test_training_holds_one_base_at_a_time(tuned, monkeypatch):
    load, loaded, alive = Pretrained.network, weakref.WeakSet(), []

    def counted(*arguments):
        loaded.add(network := load(*arguments))
        alive.append(len(loaded))
        return network

    monkeypatch.setattr(Pretrained, "network", counted)
    brief = {"step1": {"iterations": 2}, "step3": {"blend": 0.5, "rounds": 1}, "photos": {"paired": 34}}
    train(tuned.overridden(brief), run="lean", device="cpu", family="vlm")
    assert set(alive) == {1}


def test_a_step_that_only_harms_keeps_its_start_and_says_so(tuned):
    ruinous = tuned.overridden({"train": {"start_competes": True}, "step2": {"rate": 5}})
    heard = []
    with listening(lambda event: heard.append(event.text)):
        train(ruinous, "step2", run="harm", start_from="default:step1", device="cpu")
    start, trained = folder_of(tuned, "step2", "harm").trained().validations
    assert start.iteration == 0 and start.cider > trained.cider + 1
    torch.testing.assert_close(weights(tuned, "step2", "harm"), weights(tuned, "step1"), rtol=0, atol=0)
    assert any("harm:step2 gained nothing" in text for text in heard)
    assert run_status(tuned, "harm")[0][1].detail.startswith("gained nothing")


def test_pairs_go_only_to_the_words_that_the_model_lacks(tuned, monkeypatch):
    known, *lacking = tuned.catalog.novel()
    words = tuned.catalog.renaming.words

    def naming(*names):
        text = f"A {' and a '.join(words[name] for name in names)}."
        monkeypatch.setattr("captioner.training.known_words.describe", lambda _, photos, __: [text] * len(photos))

    assert known_objects(model_of(tuned, "step1"), tuned.catalog, settings_of(tuned, "vlm")) == []
    naming(known)
    train(tuned, "step2", run="some", start_from="default:step1", device="cpu")
    added = set(model_of(tuned, "step2", "some").tokenizer.words)
    assert added & set(words.values()) == {words[name] for name in lacking}

    naming(known, *lacking)
    monkeypatch.setattr(loop, "update", None)
    train(tuned, "step2", run="none", start_from="default:step1", device="cpu")
    assert folder_of(tuned, "step2", "none").trained().chosen_iteration == 0


@pytest.mark.parametrize("variant", ["xe", "sol1"])
def test_the_other_variants_train(tuned, variant):
    train(tuned.overridden({"step3": {"variant": variant}}), "step3", device="cpu")
    name = next(name for name in weights(tuned, "step2") if "lora_B" in name)
    assert not weights(tuned, f"step3-{variant}")[name].equal(weights(tuned, "step2")[name])


def test_the_base_and_step_one_score_no_f1_under_renamed_and_the_app_finds_them(tuned):
    reports = [evaluate(tuned, step, device="cpu", java=False) for step in ("base", "step1")]
    assert [report["out_of_domain"]["f1"] for report in reports] == [0, 0]
    assert reports[1]["in_domain"]["cider"] > reports[0]["in_domain"]["cider"]
    assert all("protocol:renamed" in each["signature"] and "base:tiny" in each["signature"] for each in reports)
    assert list(evaluated_steps(tuned.root, "test")) == ["default:base", "default:step1"]


def test_only_the_chosen_photos_are_encoded(tuned):
    catalog = tuned.catalog
    report = extract_features(tuned.overridden({"train": {"family": "vlm"}}), device="cpu")
    assert report["ready"] <= 30 + 2 * 4 + catalog.count("test") + 8 * len(catalog.novel())
    fewer, more = (set(some_of(catalog.photos("paired"), most)) for most in (5, 20))
    assert len(fewer) == 5 and fewer < more


def test_an_experiment_runs_in_this_family(tuned):
    quick = {"step1": {"iterations": 4}, "step2": {"iterations": 2}, "step3": {"rounds": 1, "iterations": 2}}
    workspace = tuned.overridden({"train": {"family": "vlm"}, "generate": {"k": 4}, **quick})
    results = run_experiment(workspace, "default", device="cpu", java=False)
    assert results["features"].startswith("vlm-") and results["paired"] == 30
    runs = [run for row in results["splits"]["test"]["rows"] for run in row["runs"]]
    assert {StepFolder.parse(tuned, run).family() for run in runs} == {"vlm"}


def test_a_run_does_not_change_family_by_accident(tuned):
    with pytest.raises(UserError, match=r"the family was vlm, now updown.*--run NAME"):
        train(tuned, family="updown")
    with pytest.raises(UserError, match="default:step1 is of the family 'vlm'"):
        train(tuned, "step2", family="updown")
    with pytest.raises(UserError, match=r"\[vlm\] is for the family 'vlm'.*--family vlm"):
        train(tuned.overridden({"vlm": {"rank": 4}}), run="new", family="updown")
    with pytest.raises(UserError, match=r"vlm.rank is 4, and default:step1 was trained with 8"):
        train(tuned.overridden({"vlm": {"rank": 4}}), "step2", restart=True)
    with pytest.raises(UserError, match="'gpt' is not a family"):
        train(tuned, run="new", family="gpt")


def test_another_model_in_the_bases_folder_is_refused(tuned, photo_files):
    config = tuned.root / "tiny/config.json"
    config.write_text(config.read_text() + " ")
    with pytest.raises(UserError, match="does not hold the model that this captioner was trained on"):
        Captioner(folder_of(tuned, "step1").model, "cpu", workspace=tuned).caption(photo_files[0])


def test_must_keeps_a_name_as_typed_and_knows_a_taught_objects_word(tuned, photo_files):
    captioner = Captioner(folder_of(tuned, "step3").model, "cpu", workspace=tuned)
    assert re.search(r"\bZoë 2\b", captioner.caption(photo_files[0], must="Zoë 2"))
    word = next(iter(tuned.catalog.renaming.words.values()))
    assert word in captioner.caption(photo_files[0], must=word).lower()
    with pytest.raises(UserError, match="a letter or a digit"):
        captioner.caption(photo_files[0], must=" ")


@pytest.mark.parametrize(
    ("place", "setting"),
    [
        ("captioner.families.vlm.encoder.PictureExtractor.encode", "batches.encode"),
        ("captioner.decoding.captions.n_best", "batches.decode"),
        ("captioner.training.loop.update", "batches.gradient"),
    ],
)
def test_running_out_of_memory_names_the_batch_setting(tuned, place, setting, monkeypatch):
    table, key = setting.split(".")
    monkeypatch.setattr(place, lambda *_, **__: torch.empty(2**55))
    workspace = tuned.overridden({"photos": {"paired": 40}, "step1": {"batch": 8}}).overridden({table: {key: 6}})
    with pytest.raises(UserError, match=f"Out of memory with {setting} = 6.*--set {setting}=3"):
        train(workspace, "step1", run="big", device="cpu", family="vlm")


def test_imitation_trains_where_the_reward_is_flat(tuned, monkeypatch):
    monkeypatch.setattr("captioner.training.reward.Reward.__call__", lambda _, photos, __: 0.0 * photos)
    for run, imitation in (("flat", 0), ("led", 1)):
        workspace = tuned.overridden({"step3": {"imitation": imitation, "rounds": 1}})
        train(workspace, "step3", run=run, start_from="default:step2", device="cpu")
    start, name = weights(tuned, "step2"), next(name for name in weights(tuned, "step2") if "lora_B" in name)
    assert weights(tuned, "step3", "flat")[name].equal(start[name])
    assert not weights(tuned, "step3", "led")[name].equal(start[name])
    with pytest.raises(UserError, match="imitation is for the family vlm"):
        settings_of(workspace, "updown")


def test_few_pairs_shorten_step_two(tuned):
    settings = settings_of(tuned.overridden({"step2": {"batch": 8, "synthetic_share": 0.5, "most_passes": 2}}), "vlm")
    assert [schedule_for("step2", settings, 100, pairs, 0).iterations for pairs in (1, 8, 500)] == [1, 4, 10]
