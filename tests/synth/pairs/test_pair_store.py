import pickle
import shutil
from dataclasses import replace

import pytest

from synth.core.errors import UserError
from synth.pairs.records import PairCaption, Signal
from synth.review.summary import summarise
from synth.workspace import Workspace


def ids(entries):
    return "".join(entry.pair.id for entry in entries)


def test_a_pair_comes_back_as_it_went_in(make_store, make_pair):
    pairs = [
        make_pair("a", host=2**40, donor="007x", signals=[Signal("context", "a “frosted” pizza", 0.5, "frosted")]),
        make_pair("b", captions=["It's a pizza'); DROP TABLE pairs; --"]),
    ]
    assert [entry.pair for entry in make_store(pairs).pairs()] == pairs


def test_a_workspace_without_a_set_reads_as_empty(workspace):
    assert workspace.pairs.current_set() is None
    assert workspace.pairs.curated() == []
    assert summarise(workspace.pairs).total == 0


def test_an_unknown_set_is_refused_with_the_known_ones(store):
    with pytest.raises(UserError, match=r"no set of pairs named 'mian'\. Choose main"):
        store.pairs("mian")


def test_selecting_fewer_deletes_nothing_and_adding_again_does_not_reselect(store, make_pair):
    store.select(None, "pizza", ["a", "c"])
    store.add(None, [(1, make_pair("b", noise=0.25))])
    assert ids(store.pairs()) == ids(store.curated_pairs()) == "ac"
    assert [pair_id for _, pair_id, _ in store.stored(None, "pizza")] == list("abcd")
    store.select(None, "pizza", "abcd")
    assert ids(store.pairs()) == "abcd"


def test_verdicts_follow_a_pair_into_another_set_and_through_a_new_rewrite(store, make_pair):
    first, second = make_pair("b").captions
    store.flag(["a"], "bad-paste")
    store.verdicts.edit_caption("b", first.key, "A whole pizza.")
    rewritten = tuple(PairCaption(caption.source, "Better: a pizza.") for caption in (second, first))
    store.open_set("later", "paper", 1, {})
    store.add(None, enumerate([make_pair("a"), replace(make_pair("b"), captions=rewritten)]))
    assert store.current_set() == "later"
    assert [(pair.id, pair.captions) for pair in store.curated()] == [("b", ("Better: a pizza.", "A whole pizza."))]


@pytest.mark.parametrize(
    ("policy", "expected"), [("all-but-flagged", "bcd"), ("accepted-only", "d"), ("under-threshold", "bd")]
)
def test_curation_policies(store, policy, expected):
    store.flag(["a"], "other")
    store.accept(["d"])
    curating = Workspace.open(store.root, {"curation": {"policy": policy, "threshold": 0.5}}).pairs
    assert ids(curating.curated_pairs()) == expected
    assert summarise(curating).curated == len(expected)


def test_a_pair_with_every_caption_flagged_is_not_trained_on(store, make_pair):
    first, second = make_pair("a").captions
    store.verdicts.flag_caption("a", first.key)
    assert store.curated()[0].captions == (second.text,)
    store.verdicts.flag_caption("a", second.key)
    assert ids(store.curated_pairs()) == "bcd"
    assert store.stored(None, "pizza")[0] == (0, "a", "flagged")
    store.verdicts.restore_caption("a", first.key)
    assert store.curated()[0].captions == (first.text,)


def test_new_scores_replace_the_old_and_keep_verdicts(store):
    store.accept(["a"])
    signal = Signal("stretch", "stretched 3×", 0.9)
    store.update_noise(None, {"a": (0.9, [signal])})
    entry = next(store.pairs())
    assert (entry.pair.noise, entry.pair.signals, entry.status) == (0.9, (signal,), "accepted")


def test_summary_counts_what_stands(store, make_pair):
    store.flag(["a", "b"], "bad-paste", "first")
    store.flag(["c"], "wrong-box", "second")
    store.accept(["b"], "first")
    store.verdicts.edit_caption("d", make_pair("d").captions[0].key, "A pizza.", "third")
    store.accept(["d"], "fourth")
    store.verdicts.undo("fourth")
    summary = summarise(store)
    assert summary.by_novel == {"pizza": {"unreviewed": 1, "accepted": 1, "flagged": 2, "curated": 2}}
    assert summary.by_reason == {"bad-paste": 1, "wrong-box": 1}
    assert (summary.captions_edited, summary.captions_flagged) == (1, 0)
    assert summary.reviewers == ("first", "second", "third")


def test_a_workspace_can_be_moved_or_sent_to_a_worker(store, tmp_path):
    store.flag(["a"], "other")
    moved = shutil.copytree(store.root, tmp_path / "moved here")
    assert [pair.image for pair in Workspace.open(moved).pairs.curated()] == [moved / f"pairs/{n}.jpg" for n in "bcd"]
    assert ids(pickle.loads(pickle.dumps(store)).curated_pairs()) == "bcd"
