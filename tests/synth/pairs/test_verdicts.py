import json
import sqlite3
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from synth.cli import main
from synth.core.errors import UserError
from synth.pairs.origins import Objection, Origin
from synth.pairs.verdicts import VerdictLog
from synth.review.summary import summarise


def statuses(store):
    return {entry.pair.id: entry.status for entry in store.pairs()}


def run(store, *arguments):
    return CliRunner().invoke(main, ["--workspace", str(store.root), *arguments])


steps = st.tuples(
    st.sampled_from(["first", "second"]),
    st.sampled_from(["accepted", "flagged", "undo"]),
    st.sets(st.sampled_from("abc"), min_size=1),
)


@pytest.mark.slow
@given(st.lists(steps, max_size=10))
def test_the_latest_verdict_that_was_not_undone_stands(make_store, make_pair, steps):
    store, standing = make_store(map(make_pair, "abc")), []
    for reviewer, what, ids in steps:
        if what == "undo":
            own = [place for place, step in enumerate(standing) if step[0] == reviewer]
            undone = store.verdicts.undo(reviewer)
            assert (undone and set(undone.pair_ids)) == (standing.pop(own[-1])[2] if own else None)
        else:
            store.verdicts.judge(ids, "other" if what == "flagged" else None, reviewer)
            standing.append((reviewer, what, ids))
    expected = dict.fromkeys("abc", "unreviewed") | {pair_id: what for _, what, ids in standing for pair_id in ids}
    assert statuses(store) == expected


def test_history_keeps_who_and_when_even_after_an_undo(store):
    store.flag(["a"], "wrong-box", "first")
    store.accept(["a"], "second")
    store.verdicts.undo("second")
    history = store.verdicts.history("a")
    assert [(v.reviewer, v.status, v.undone) for v in history] == [
        ("first", "flagged", False),
        ("second", "accepted", True),
    ]
    assert datetime.fromisoformat(history[0].time) <= datetime.now(UTC)


@pytest.mark.parametrize("statement", ["DELETE FROM verdicts", "UPDATE actions SET reviewer = 'someone else'"])
def test_the_log_cannot_be_rewritten(store, statement):
    store.accept(["a"])
    with pytest.raises(sqlite3.IntegrityError, match="appended"), store.database.writing() as connection:
        connection.execute(statement)


def test_an_edit_is_one_line_and_can_be_undone(store, make_pair):
    caption = make_pair("a").captions[0]
    store.verdicts.edit_caption("a", caption.key, " A hot\r\npizza. ")
    assert store.curated()[0].captions[0] == "A hot pizza."
    store.verdicts.undo()
    assert store.curated()[0].captions[0] == caption.text


@pytest.mark.parametrize(("text", "cause"), [(" ... ", "no words"), ("pizza " * 200, "Keep it to 1,000")])
def test_a_useless_edit_is_refused(store, make_pair, text, cause):
    with pytest.raises(UserError, match=cause):
        store.verdicts.edit_caption("a", make_pair("a").captions[0].key, text)
    assert store.verdicts.history("a") == []


def test_commands_flag_accept_and_list(store, monkeypatch):
    monkeypatch.setenv("PSNOC_REVIEWER", "nightly script")
    assert run(store, "flag", "a", "b", "a", "--reason", "Wrong context").stdout == "Flagged: 2.\n"
    assert run(store, "accept", "b").exit_code == 0
    listed = json.loads(run(store, "list", "--json").stdout)
    assert listed[0] == {
        "id": "a",
        "novel": "pizza",
        "candidate": "cake",
        "host_id": "host-a",
        "donor_ids": ["donor-a"],
        "image": str(store.root / "pairs/a.jpg"),
        "captions": ["A pizza on a plate.", "Someone cuts a pizza."],
        "status": "flagged",
        "reason": "wrong-context",
        "noise": 0,
    }
    assert run(store, "list").stdout.splitlines()[1].split()[:2] == ["b", "accepted"]
    assert summarise(store).reviewers == ("nightly script",)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["flag", "a", "nope", "--reason", "other"], "No pair has the id 'nope'"),
        (["accept", "a", "nope"], "No pair has the id 'nope'"),
        (["flag", "a", "--reason", "ugly"], "Choose wrong-context, bad-grammar"),
    ],
)
def test_one_mistake_and_nothing_is_saved(store, arguments, cause):
    result = run(store, *arguments)
    assert result.exit_code == 1
    assert cause in result.stderr
    assert set(statuses(store).values()) == {"unreviewed"}


def test_ids_piped_from_a_file_with_crlf_are_found(store):
    assert run(store, "accept", "a\r", "b\r").exit_code == 0
    assert statuses(store)["b"] == "accepted"


def test_an_event_counts_once_however_often_it_is_sent(store):
    def log(token):
        return VerdictLog(store.database, Origin("tab", token, "main", seen=0))

    key = next(store.pairs()).pair.captions[0].key
    for _ in range(2):
        log("1").judge("a", None)
        log("2").judge("b", "other")
        log("3").edit_caption("a", key, "A pizza.")
        assert log("4").undo().what == "the change to a caption of pair a"
    assert store.version()[1] == 4


def test_another_reviewers_verdict_is_neither_overruled_unasked_nor_undone(store):
    theirs = store.verdicts.judge("ab", "other", "them")
    origin = Origin("tab", "1", "main", seen=theirs)
    with pytest.raises(Objection, match="2 of these pairs have been flagged by them"):
        VerdictLog(store.database, origin).judge("abc", None, "me")
    assert store.verdicts.undo("me", action=theirs) is None
    VerdictLog(store.database, replace(origin, confirmed=True)).judge("abc", None, "me")
    assert [entry.status for entry in store.pairs()] == [*["accepted"] * 3, "unreviewed"]
