from collections import Counter
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from synth.generation.generate import generate
from synth.pairs.records import PairCaption, Signal
from synth.review.summary import summarise

pytestmark = pytest.mark.slow

MARKUP = "<b>x</b> <img src=x onerror=alert(1)> ![](x) $a$ :red[x] =1+1 &amp;"

# For each key press, the pair that the browser had last painted when the key went down.
RECORD_PRESSES = """panel => {
    window.seen = [];
    let painted;
    const watch = () => {
        const pair = panel.querySelector(".inspect");
        const whole = [...pair.querySelectorAll("img")].every((image) => image.complete && image.naturalWidth);
        painted = whole ? pair.dataset.pair : null;
        requestAnimationFrame(watch);
    };
    watch();
    window.addEventListener("keydown", (event) => seen.push([painted, event.key]), true);
}"""


def test_every_kind_of_verdict_survives_a_reload_and_a_killed_server(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    listed, tab = server.listed(), new_tab()
    tab.open("/?view=inspect", ".inspect")
    flagged = tab.pair
    assert listed[flagged]["noise"] == max(pair["noise"] for pair in listed.values())
    tab.press("3")
    assert server.judged() == {flagged: "bad-paste"}

    regretted = tab.pair
    tab.press("f")
    assert server.judged()[regretted] == "other"
    tab.press("u")
    assert tab.pair == regretted
    tab.press("ArrowRight")
    assert tab.pair != regretted
    tab.press("ArrowLeft")
    assert tab.pair == regretted

    host = Counter(pair["host_id"] for key, pair in listed.items() if key != flagged).most_common(1)[0][0]
    group = [key for key, pair in listed.items() if pair["host_id"] == host and key != flagged]
    tab.open(f"/?pair={group[0]}", ".inspect")
    tab.press("h")
    assert len(group) > 1
    assert f"Flag {len(group)} pairs with host {host}?" in tab.text(".dialog")
    tab.press("a")  # belongs to the page under the dialog
    tab.press("1")
    expected = {flagged: "bad-paste"} | dict.fromkeys(group, "wrong-context")
    assert server.judged() == expected

    edited = tab.pair
    tab.page.keyboard.press("e")
    tab.page.keyboard.press("Control+a")
    tab.page.keyboard.type("a fine 1")  # each of a, f, e and 1 is a key elsewhere
    tab.press("Enter")
    tab.page.get_by_role("button", name="Flag caption").nth(1).click()
    tab.ready(".caption.flagged")
    captions = ["a fine 1", *listed[edited]["captions"][2:]]

    tab.page.reload()
    tab.ready(".caption.edited")
    assert tab.pair == edited
    tab.press("a")
    after_restart = tab.pair
    server.kill()
    server.start()
    tab.page.reload()
    tab.ready(".inspect")
    assert tab.pair == after_restart
    tab.press("5")

    expected |= {edited: "accepted", after_restart: "wrong-box"}
    assert server.judged() == expected
    assert server.listed()[edited]["captions"] == captions
    trained_on = {pair.id: list(pair.captions) for pair in pairs_workspace.pairs.curated()}
    assert set(trained_on) == {key for key in listed if expected.get(key, "accepted") == "accepted"}
    assert trained_on[edited] == captions
    assert summarise(pairs_workspace.pairs).reviewers == ("first",)

    generate(pairs_workspace, top_up=True, workers=1)
    topped_up = [pair for pair in server.listed().values() if pair["status"] != "flagged"]
    assert len(topped_up) == len(listed)
    assert host not in {pair["host_id"] for pair in topped_up}


def test_quick_presses_only_judge_the_pair_on_screen_and_two_reviewers_keep_apart(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    tab = new_tab()
    tab.open("/?view=inspect", ".inspect")
    tab.page.locator(".panel").evaluate(RECORD_PRESSES)
    for pause_ms in (0, 40, 120):
        for key in "a3a3a3a3a3":
            tab.page.keyboard.press(key)
            tab.page.wait_for_timeout(pause_ms)
        tab.ready()
    meant = {(pair, {"a": "accepted", "3": "bad-paste"}[key]) for pair, key in tab.page.evaluate("seen")}
    judged = server.judged()
    assert len(judged) >= 3
    assert set(judged.items()) <= meant
    assert all(len(pairs_workspace.pairs.verdicts.history(pair)) == 1 for pair in judged)

    for _ in range(3):  # a key that is held down counts once
        tab.page.keyboard.down("a")
        tab.ready()
    tab.page.keyboard.up("a")
    assert len(server.judged()) == len(judged) + 1

    other = new_tab()
    other.open("/overview", ".overview")
    other.page.get_by_label("Reviewer").fill("sécond; *one*")
    other.page.keyboard.press("Enter")
    other.page.wait_for_function("document.cookie.includes('psnoc_reviewer')")
    other.open("/?view=inspect", ".inspect")
    mine, theirs = tab.pair, other.pair
    assert mine != theirs
    tab.press("2")
    other.press("4")
    tab.press("u")
    assert (server.judged().get(mine), server.judged()[theirs]) == (None, "old-object-visible")
    assert pairs_workspace.pairs.verdicts.history(theirs)[0].reviewer == "sécond; *one*"


def test_awkward_pairs_and_the_ends_of_the_queue(review, workspace):
    server, new_tab = review(workspace)
    tab = new_tab()
    tab.open("/?view=inspect", ".message")
    assert "synth generate" in tab.text()

    generate(workspace, k=1, recipe="paper", workers=1)
    marked, lost, *_ = (entry.pair for entry in workspace.pairs.pairs())
    captions = tuple(PairCaption(f"{MARKUP} old {number}", f"{MARKUP} new {number}") for number in range(5))
    marked = replace(marked, captions=captions, noise=1.0, signals=(Signal("context", MARKUP, 1.0, "new"),))
    workspace.pairs.add(None, [(0, marked)])
    painted = (workspace.root / lost.image).read_bytes()
    (workspace.root / lost.image).unlink()

    tab.open("/?view=inspect", ".inspect")
    assert (tab.text(".before"), tab.text(".after")) == (f"{MARKUP} old 0", f"{MARKUP} new 0")
    assert (tab.text("del"), tab.text("ins"), tab.text(".signals")) == ("old", "new", MARKUP)
    for scroller in ("html", ".panel main", ".captions"):
        assert tab.page.locator(scroller).evaluate("box => box.scrollHeight <= box.clientHeight"), scroller
    expect(tab.page.get_by_role("button", name="Next")).to_be_in_viewport(ratio=1)
    tab.press("w")
    assert f"{MARKUP} new 0" in tab.text(".dialog")
    tab.press("Escape")

    tab.page.keyboard.press("e")
    tab.page.get_by_label("Caption", exact=True).fill("?!")
    tab.press("Enter")
    assert "Not saved" in tab.text(".notice")
    expect(tab.page.get_by_label("Caption", exact=True)).to_have_value("?!")

    tab.page.keyboard.press("Escape")
    tab.go_to("Gallery", ".gallery")
    assert tab.text(".card p") == f"{MARKUP} new 0"

    tab.open(f"/?pair={lost.id}", ".inspect")
    assert "is missing or damaged" in tab.text(".missing")
    before = server.listed()
    tab.click("Paint it again")
    tab.ready(".result img")
    assert ((workspace.root / lost.image).read_bytes(), server.listed()) == (painted, before)

    tab.open("/?pair=nope", ".message")
    tab.click("Go to the queue")
    tab.press("ArrowRight")
    for _ in range(len(server.listed()) - 1):
        tab.press("a")
    assert "Left without a verdict: 1 pair" in tab.text()
    tab.click("Show them again")
    tab.press("a")
    assert "captioner train step2" in tab.text()
    assert set(server.judged()) == set(server.listed())
