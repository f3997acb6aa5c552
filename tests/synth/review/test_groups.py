import pytest

from synth.pairs.records import Signal
from synth.review.groups import Groups, groups_of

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
    assert store.avoided() == ({1} if kind == "host" else set(), donors if kind == "donor" else set())
    assert [(listed.label, listed.count) for listed in Groups(store).flagged()] == [(group.label, 2)]

    store.verdicts.undo()
    assert (flagged(store), store.avoided(), Groups(store).flagged()) == ("", (set(), set()), [])
    assert next(store.pairs()).status == "accepted"


def test_a_group_flag_reaches_pairs_set_aside_but_not_ones_made_after_the_count(make_store, make_pair, pairs):
    store = make_store(pairs)
    store.select(None, "bus", "ab")
    group = Groups(store).find(*groups_of(pairs[0])[0])
    store.add(None, [(9, make_pair("late", novel="bus", donor=7))])
    Groups(store).flag(group, "other")
    store.select(None, "bus", [*"abcd", "late"])
    assert (group.count, flagged(store)) == (1, "ac")


def test_flagging_one_pair_bans_neither_its_donor_nor_its_host(make_store, pairs):
    store = make_store(pairs)
    store.flag(["a"], "bad-paste")
    assert store.avoided() == (set(), set())


def test_verdicts_outweigh_scores_among_suspects(make_store, make_pair):
    store = make_store(make_pair(f"{donor}{n}", donor=donor, noise=donor / 4) for donor in (1, 2) for n in range(5))
    assert [group.label for group in Groups(store).suspects("donor", 5)] == ["donor 2", "donor 1"]
    store.flag(["10", "11"], "bad-paste")
    assert [(group.label, group.count) for group in Groups(store).suspects("donor", 1)] == [("donor 1", 3)]
