import random

import pytest

from synth.review import claims
from synth.review.queue import ReviewQueue, Walk


def test_without_verdicts_the_worst_score_comes_first(store):
    queue = ReviewQueue(store)
    assert [queue.take("me", skipped) for skipped in ("", "d", "dc", "abcd")] == ["d", "c", "b", None]


@pytest.mark.slow
@pytest.mark.parametrize("culprit", ["donor", "word"])
def test_the_queue_learns_a_fault_that_the_score_does_not_see(make_store, make_pair, culprit):
    chance = random.Random(0)
    pairs, bad = [], set()
    for number in range(400):
        donor, words = chance.randrange(10), chance.sample(range(40), 4)
        caption = f"A pizza {' '.join(f'w{word}' for word in words)}."
        pairs.append(make_pair(str(number), donor=donor, captions=[caption], noise=chance.uniform(0.1, 0.4)))
        if donor == 3 if culprit == "donor" else 3 in words:
            bad.add(str(number))
    store = make_store(pairs)
    queue, seen = ReviewQueue(store), set()
    for _ in range(80):
        seen.add(pair_id := queue.take("me"))
        store.verdicts.judge([pair_id], "other" if pair_id in bad else None)
    by_score_alone = {pair.id for pair in sorted(pairs, key=lambda pair: -pair.noise)[:80]}
    assert len(by_score_alone & bad) < 0.35 * len(bad)
    assert len(seen & bad) > 0.85 * len(bad)


def test_the_queue_follows_verdicts_undos_and_new_pairs_from_elsewhere(store, make_pair):
    queue = ReviewQueue(store)
    store.accept("abc")
    store.flag("d", "other")
    assert queue.take("me") is None
    store.verdicts.undo()
    assert queue.take("me") == "d"
    store.add(None, [(9, make_pair("new"))])
    assert queue.take("me", ["d"]) == "new"


def test_two_tabs_never_get_the_same_pair(store):
    first, second = ReviewQueue(store), ReviewQueue(store)
    assert (first.take("first"), second.take("second"), first.take("first")) == ("d", "c", "d")
    store.accept("abc")
    assert second.take("second") is None
    claims.release(store.database, "first")
    assert second.take("second") == "d"


def test_a_walk_starts_with_the_worst_and_reaches_every_object(make_store, make_pair):
    worst = {"bottle": 0.5, "bus": 0.2, "pizza": 0.1}
    pairs = [
        make_pair(f"{novel} {n}", novel=novel, noise=noise - n / 999)
        for novel, noise in worst.items()
        for n in range(30)
    ]
    walk, shown = Walk(ReviewQueue(make_store(pairs))), []
    for move in (walk.go_on, *[walk.skip] * 19):
        move("me")
        shown.append(walk.current.split()[0])
    assert shown[0] == "bottle"
    assert shown.count("bottle") > shown.count("bus") > shown.count("pizza") > 0


def test_a_walk_can_be_retraced_and_comes_back_to_what_was_skipped(store):
    walk, shown = Walk(ReviewQueue(store)), []
    moves = walk.go_on, walk.skip, walk.skip, "back", "back", "back", *[walk.skip] * 4, walk.revisit_skipped
    for move in moves:
        walk.back() if move == "back" else move("me")
        shown.append(walk.current)
    assert shown == ["d", "c", "b", "c", "d", "d", "c", "b", "a", None, "d"]
