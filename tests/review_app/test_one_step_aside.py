"""Reviewing off the straight path: stale tabs, open edits, held keys and top-ups that cannot help."""

from collections import defaultdict

import pytest
from playwright.sync_api import expect

from synth.core import events
from synth.core.errors import Remedy
from synth.generation.generate import generate
from synth.jobs.recording import as_job
from synth.jobs.records import Command
from synth.pairs.traits import host_key, word_key
from synth.review.audit import Audit
from synth.review.groups import Groups

pytestmark = pytest.mark.slow

EDITOR = ".editor input"


def test_one_tab(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    store, tab, sharing = pairs_workspace.pairs, new_tab(), defaultdict(list)
    for entry in store.pairs():
        if len(entry.captions) > 1:
            sharing[entry.pair.host_id, entry.captions[0]].append(entry.pair)
    pair, *others = max(sharing.values(), key=len)
    first, second = (caption.text for caption in pair.captions[:2])

    tab.open(f"/?pair={pair.id}", ".inspect")
    tab.click("Flag caption")
    tab.click("Flag it in all")
    assert others and not any(first in server.listed()[each.id]["captions"] for each in others)
    tab.page.keyboard.press("e")
    tab.page.keyboard.type(" a fine day")
    expect(tab.page.locator(EDITOR)).to_have_value(f"{second} a fine day")
    tab.click("Undo")
    assert all(first in server.listed()[each.id]["captions"] for each in others)
    assert (server.listed()[pair.id]["captions"][0], server.judged()) == (f"{second} a fine day", {})

    tab.page.get_by_label("Reviewer").fill("ann ")
    tab.page.keyboard.press("Enter")
    word = next(
        word
        for each in server.listed().values()
        for word in each["captions"][0].lower().split()[:-1]
        if each["novel"] == pair.novel and word not in " ".join(server.listed()[pair.id]["captions"]).lower()
    )
    groups = Groups(store)
    groups.flag(groups.find("word", word_key(pair.novel, word)), "other", "ann")
    tab.go_to("Groups", ".flagged-group button")
    tab.open(f"/?pair={pair.id}", ".inspect")
    tab.page.keyboard.press("e")
    tab.page.keyboard.type(f" {word}")
    tab.press("Enter")
    assert "a rule stands against" in tab.text(".notice.warning") and server.judged()[pair.id] == "other"
    tab.press("u")
    assert pair.id not in server.judged() and "flagged by" not in tab.text(".inspect > .row")

    before = server.judged()
    tab.page.get_by_role("button", name="Accept").focus()
    for _ in range(3):
        tab.page.keyboard.down("Enter")
        tab.ready()
    tab.page.keyboard.up("Enter")
    assert server.judged() == before | {pair.id: "accepted"}

    tab.page.set_viewport_size({"width": 390, "height": 600})
    tab.page.locator(".aside").scroll_into_view_if_needed()
    expect(tab.page.locator(".inspect h1")).not_to_be_in_viewport()
    tab.click("Accept")
    expect(tab.page.locator(".inspect h1")).to_be_in_viewport()

    with as_job(pairs_workspace.root, "generate", Command(program="synth", arguments=("generate",))):
        for number in range(7):
            events.warn(f"Warning {number}.", Remedy("Run `synth add`.", "add-photos"))
        events.note("Looking.")
        events.note("", Remedy("This is for a terminal."))
        tab.go_to("Make pairs", ".job.running")
        tab.page.get_by_text("3 more warnings").click()
        assert tab.page.locator(".job .caution p").all_inner_texts() == [f"Warning {number}." for number in range(7)]
        assert "Looking." in tab.text(".job") and "terminal" not in tab.text(".job")
    tab.click("Add photos of it")
    tab.ready(".kinds")


def test_two_tabs(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    store, one = pairs_workspace.pairs, new_tab()
    two = new_tab(beside=one)

    def open_in_both():
        one.open("/?view=inspect", ".inspect")
        two.open(one.page.url, ".inspect")
        return one.pair

    pair = open_in_both()
    for tab, text in ((one, "Mine."), (two, "Theirs.")):
        tab.page.keyboard.press("e")
        tab.page.locator(EDITOR).fill(text)
    two.press("Enter")
    one.press("Enter")
    assert "now reads “Theirs.”" in one.text(".dialog")
    one.click("Leave it as it is")
    assert one.text(".after").startswith("Theirs.")
    one.click("Accept")
    assert (server.listed()[pair]["captions"][0], server.judged()) == ("Theirs.", {pair: "accepted"})

    pair = open_in_both()
    two.press("3")
    for key in ("z", "Escape", "h", "Escape", "a"):
        one.press(key)
    assert "changed since you saw it" in one.text(".dialog") and server.judged()[pair] == "bad-paste"

    open_in_both()
    for tab, key in ((one, "h"), (two, "h"), (two, "1"), (one, "2")):
        tab.press(key)
    assert "It stands, and nothing of yours was saved" in one.text(".notice")
    assert [rule.reason for rule in Groups(store).flagged()] == ["wrong-context"]

    before = server.judged()
    one.open("/?view=audit", ".message")
    one.click("Start an audit")
    one.press("3")
    assert "too few draws" in one.text(".advice")
    one.go_to("Gallery", ".gallery")
    one.press("u")
    assert server.judged() == before and not Audit(store).estimate().stale

    one.go_to("Audit", ".inspect")
    Audit(store).start()
    one.press("3")
    assert "A new audit has been started" in one.text(".notice")
    assert server.judged() == before and not Audit(store).estimate().stale


def test_top_ups_of_the_default_recipe_after_an_undone_rule_and_once_nothing_is_left(review, workspace):
    generate(workspace, k=4, workers=1)
    server, new_tab = review(workspace)
    tab, store, first = new_tab(), workspace.pairs, server.listed()
    groups, pair = Groups(store), next(store.pairs()).pair

    def top_up():
        tab.open("/?view=overview", ".overview")
        tab.click("Top up")
        tab.wait_for_jobs("Top up the pairs")
        return {key for key, each in server.listed().items() if each["status"] != "flagged"}

    groups.flag(groups.find("host", host_key(pair)), "other", "first")
    replaced = top_up()
    assert len(replaced) == len(first) and pair.id not in replaced
    tab.go_to("Groups", ".flagged-group")
    tab.page.locator(".flagged-group button").click()
    tab.ready()
    store.flag(
        lost := {key for key, each in server.listed().items() if each["novel"] == pair.novel} - {pair.id}, "other"
    )
    again = top_up()
    assert len(again) == len(first) and pair.id in again and again.isdisjoint(lost)

    for word in workspace.lexicon.forms(pair.novel):  # a rule needs a pair, and any will do
        store.verdicts.judge([pair.id], "other", group=("word", word_key(pair.novel, word)))
    top_up()
    assert f"Another top-up cannot help {pair.novel}, which is 4 short of 4" in tab.text(".hopeless")
    assert tab.page.get_by_role("button", name="Top up").count() == 0
