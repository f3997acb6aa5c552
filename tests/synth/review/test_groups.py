from dataclasses import replace

import pytest

from synth.pairs.records import Signal
from synth.pairs.rules import Avoided
from synth.review.groups import Groups, groups_of

NOTHING = Avoided(set(), set(), set(), set())
GRAZING = [Signal("context", "“grazing” fitted the old object", 0.8, "grazing")]


@pytest.fixture
def pairs(make_pair):
    return [
        make_pair("a", novel="bus", host=1, donor=7, captions=["A bus grazing."], signals=GRAZING),
        make_pair("b", novel="bus", host=1, donor=8),
        make_pair("c", novel="bus", host=2, donor=7),
        make_pair("d", novel="bus", captions=["Grazing, a bus."]),
        make_pair("e", novel="zebra", captions=["A zebra grazing."]),
    ]


def flagged(store):
    return "".join(entry.pair.id for entry in store.pairs() if entry.status == "flagged")


@pytest.mark.parametrize(("kind", "members"), [("donor", "ac"), ("host", "ab"), ("word", "ad")])
def test_a_group_is_flagged_at_one_stroke_and_undone_at_one(make_store, pairs, kind, members):
    store = make_store(pairs)
    store.accept(["a"])
    group = Groups(store).find(kind, dict(groups_of(pairs[0]))[kind])
    assert (group.count, group.accepted) == (2, 1)

    Groups(store).flag(group, "bad-paste")
    assert flagged(store) == members
    donors = {(7, pairs[0].pastes[0].donor_box)}
    avoided = {"host": {1}, "donor": donors, "word": {"grazing"}}
    assert store.avoided("bus") == replace(NOTHING, **{f"{kind}s": avoided[kind]})
    assert [(listed.label, listed.count) for listed in Groups(store).flagged()] == [(group.label, 2)]

    store.verdicts.undo()
    assert (flagged(store), store.avoided("bus"), Groups(store).flagged()) == ("", NOTHING, [])
    assert next(store.pairs()).status == "accepted"


def test_a_group_flag_reaches_pairs_set_aside_and_pairs_made_later(make_store, make_pair, pairs):
    store = make_store(pairs)
    store.select(None, "bus", "ab")
    group = Groups(store).find(*groups_of(pairs[0])[0])
    store.add(None, [(9, make_pair("late", novel="bus", donor=7))])
    Groups(store).flag(group, "other")
    store.add(None, [(10, make_pair("later", novel="bus", donor=7))])
    store.select(None, "bus", [*"abcd", "late", "later"])
    assert (group.count, flagged(store)) == (1, "aclatelater")
    store.verdicts.undo()
    assert flagged(store) == ""


def test_a_pair_stays_flagged_while_any_rule_covers_it(make_store, pairs):
    store = make_store(pairs)
    groups = Groups(store)
    for kind, key in groups_of(pairs[0]):
        groups.flag(groups.find(kind, key), "other")
        groups.flag(groups.find(kind, key), "other")
    for left in ("abd", "ad", ""):
        store.verdicts.undo(action=groups.flagged()[-1].action)
        assert flagged(store) == left


def test_a_top_up_repeats_no_caption_that_was_flagged_alone_or_by_its_word(make_store, make_pair, pairs):
    store = make_store([*pairs, make_pair("f", novel="bus", captions=["A bus is grazing.", "A bus eats."])])
    Groups(store).flag(Groups(store).find(*groups_of(pairs[0])[-1]), "wrong-context")
    store.verdicts.flag_caption("b", pairs[1].captions[0].key)
    avoided = store.avoided("bus", with_captions=True)
    assert [avoided.forbids(9, [], [caption]) for caption in pairs[1].captions] == [True, False]
    assert "A bus eats." in avoided.captions and not store.avoided("zebra").words


def test_suspect_words_are_content_words_that_go_with_flags(make_store, make_pair):
    blame = [Signal("context", "an odd phrase", 0.8, "on a")]
    places = ["in the bathroom"] * 6 + ["on a table", "on a street"] * 17
    store = make_store(
        make_pair(str(n), captions=[f"A pizza sitting {place}."], signals=blame) for n, place in enumerate(places)
    )
    assert Groups(store).suspects("word", 6) == []
    store.flag(map(str, (0, 1, 2, 3, 10, 11)), "wrong-context")
    assert [(group.word, group.count) for group in Groups(store).suspects("word", 6)] == [("bathroom", 2)]


def test_flagging_one_pair_bans_neither_its_donor_nor_its_host(make_store, pairs):
    store = make_store(pairs)
    store.flag(["a"], "bad-paste")
    assert store.avoided("bus", with_captions=True) == NOTHING


def test_verdicts_outweigh_scores_among_suspects(make_store, make_pair):
    store = make_store(make_pair(f"{donor}{n}", donor=donor, noise=donor / 4) for donor in (1, 2) for n in range(5))
    assert [group.label[:7] for group in Groups(store).suspects("donor", 5)] == ["donor 2", "donor 1"]
    store.flag(["10", "11"], "bad-paste")
    assert [(group.label, group.count) for group in Groups(store).suspects("donor", 1)] == [
        ("donor 1 (30×40 at 2, 2)", 3)
    ]
