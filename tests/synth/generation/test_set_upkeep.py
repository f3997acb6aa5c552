"""What a set keeps when `synth generate` runs on it again."""

import pytest

from synth.core.errors import UserError
from synth.generation.generate import generate
from synth.intake.creation import init_workspace
from synth.pairs.traits import word_key
from synth.settings import JUDGE_MODEL, PRESETS
from synth.words.tokens import plain_words

pytestmark = pytest.mark.slow


def with_settings(workspace, **values):
    return workspace.overridden({"generate": values})


def test_accepted_and_edited_pairs_outlast_the_rule_that_they_made_up_for(workspace, pairs_of):
    store = workspace.pairs
    generate(workspace, "pizza", 8, workers=1)
    first = pairs_of(workspace)
    words = [{word for caption in pair.captions for word in plain_words(caption.text)} for pair in first]
    word = next(word for word in sorted(words[0]) if 2 <= sum(word in each for each in words) < 8)
    rule = store.verdicts.judge([first[0].id], "other", group=("word", word_key("pizza", word)))
    generate(workspace, top_up=True, workers=1)
    accepted, edited, *_ = (pair for pair in pairs_of(workspace) if pair not in first)
    store.accept([accepted.id])
    store.verdicts.edit_caption(edited.id, edited.captions[0].key, "My own pizza.")
    store.verdicts.undo(action=rule)

    for again in ({"top_up": True}, {"novel": "pizza", "k": 8}, {"novel": "pizza", "k": 2}):
        report = generate(workspace, workers=1, **again)
        assert pairs_of(workspace) == [*first[: again.get("k", 8)], accepted, edited]
        assert report["pizza"]["pairs"] == len(store.curated())
        version = store.version()
        assert (generate(workspace, workers=1, **again), store.version()) == (report, version)
    assert "My own pizza." in store.curated()[-1].captions


def test_generating_again_after_a_top_up_changes_nothing(workspace, pairs_of):
    store = workspace.pairs
    generate(workspace, "pizza", 6, workers=1)
    store.flag([pair.id for pair in pairs_of(workspace)[:2]], "other")
    generate(workspace, top_up=True, workers=1)
    topped_up = pairs_of(workspace)
    store.flag([topped_up[3].id], "other")
    generate(workspace, "pizza", 6, workers=1)
    assert pairs_of(workspace) == topped_up and len(topped_up) == 8


def test_only_a_given_k_shrinks_a_set(workspace, pairs_of, monkeypatch):
    monkeypatch.setitem(PRESETS["demo"]["generate"], "k", 4)
    for k, pairs in ((2, 2), (None, 4), (7, 7), (None, 7), (3, 3)):
        generate(workspace, "pizza", k, workers=1)
        assert len(pairs_of(workspace)) == pairs


def test_a_top_up_keeps_the_settings_of_its_set(workspace, pairs_of):
    (workspace.root / "lexicon.toml").write_text('[zebra]\ncandidates = ["truck"]\nmore_candidates = ["cow"]\n')
    workspace = type(workspace).open(workspace.root)
    own = {"more_candidates": False, "max_noise": 0.9}
    generate(with_settings(workspace, **own), "zebra", 4, workers=1)
    [before] = workspace.pairs.sets()
    workspace.pairs.flag([pair.id for pair in pairs_of(workspace)], "other")
    generate(workspace, top_up=True, workers=1)
    assert workspace.pairs.sets() == [before] and own.items() <= before.settings.items()
    assert [pair.candidate for pair in pairs_of(workspace)] == ["truck"] * 8


def test_the_file_wins_over_a_sets_settings_and_a_failed_run_changes_none(workspace):
    def noise_limit(workspace):
        generate(workspace, "pizza", 1, workers=1)
        return workspace.pairs.sets()[0].settings["max_noise"]

    assert (noise_limit(with_settings(workspace, max_noise=0.2)), noise_limit(workspace)) == (0.2, 0.2)
    with pytest.raises(UserError, match="no such device"):
        failing = with_settings(workspace, judge_model=JUDGE_MODEL).overridden(
            {"detector": {"device": "no such device"}}
        )
        noise_limit(failing)
    with (workspace.root / "psnoc.toml").open("a") as file:
        file.write("\n[generate]\nmax_noise = 0.4\n")
    assert noise_limit(type(workspace).open(workspace.root)) == 0.4
    assert workspace.pairs.sets()[0].settings["judge_model"] == "none"


def test_an_accepted_pair_leaves_with_a_warning_once_its_host_is_a_test_photo(altered, pairs_of, capsys):
    workspace = altered()
    generate(workspace, "pizza", 3, workers=1)
    pair = pairs_of(workspace)[0]
    workspace.pairs.accept([pair.id])
    train, test = (workspace.catalog.sources.splits / f"{name}.txt" for name in ("train", "test"))
    train.write_text("\n".join(key for key in train.read_text().split() if key != str(pair.host_id)))
    test.write_text("\n".join([*test.read_text().split(), str(pair.host_id)]))
    workspace = init_workspace(workspace.root)
    generate(workspace, "pizza", 3, workers=1)
    assert pair.host_id not in {each.host_id for each in pairs_of(workspace)}
    assert f"no longer trained on: {pair.id}" in capsys.readouterr().err
