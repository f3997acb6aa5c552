"""A verdict belongs to one tab, and to the state that the tab showed."""

import re
import resource
import subprocess
import sys
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from synth.generation.generate import generate
from synth.jobs.records import jobs_in
from synth.review.groups import Groups, groups_of
from tests.synth.data.test_adding import cut_outs

pytestmark = pytest.mark.slow

INSPECT = "/?view=inspect"


def actions(workspace):
    return workspace.pairs.version()[1]


def test_two_tabs_of_one_reviewer_neither_share_pairs_nor_overwrite_or_undo_each_other(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    one = new_tab()
    two, shown = new_tab(beside=one), []
    for tab in (one, two):
        tab.open(INSPECT, ".inspect")
    for _ in range(5):
        for tab in (one, two):
            shown.append(tab.pair)
            tab.press("a")
    assert len(server.judged()) == len(set(shown)) == 10
    assert {server.listed()[pair]["novel"] for pair in shown} == set(pairs_workspace.catalog.novel())

    contested = one.pair
    two.open(one.page.url, ".inspect")
    assert "also open in another tab" in two.text()
    two.press("3")
    one.press("a")
    assert "changed since you saw it" in one.text(".dialog") and "bad-paste" in one.text(".dialog")
    one.press("Enter")  # the harmless button has the focus
    assert server.judged()[contested] == "bad-paste"

    server.run("flag", contested, "--reason", "other", "--reviewer", "first")
    one.press("a")
    one.click("Save mine over it")
    assert server.judged()[contested] == "accepted"

    server.run("flag", from_terminal := two.pair, "--reason", "other", "--reviewer", "first")
    one.page.reload()
    one.ready(".inspect")
    for expected in (contested, shown[-2]):
        one.press("u")
        assert (one.pair, one.text(".notice")) == (expected, f"Undid accepting pair {expected}.")
    judged = server.judged()
    assert (judged[contested], judged[from_terminal], judged[shown[-1]]) == ("other", "other", "accepted")

    fresh = new_tab(beside=one)
    fresh.open(INSPECT, ".inspect")
    fresh.press("u")
    assert server.judged() == judged and "nothing of yours" in fresh.text(".notice")


def test_typing_is_no_verdict_and_an_edit_is_never_dropped(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    pair = max((entry.pair for entry in pairs_workspace.pairs.pairs()), key=lambda pair: len(pair.captions))
    tab, editor = new_tab(), ".editor input"
    tab.open(f"/?pair={pair.id}", ".inspect")
    tab.page.get_by_role("button", name="Edit").first.dblclick()
    tab.page.keyboard.type(" af1")
    tab.page.locator("h1").click()
    tab.page.keyboard.type("a3u")
    first = f"{pair.captions[0].text} af1a3u"
    expect(tab.page.locator(editor)).to_have_value(first)
    assert actions(pairs_workspace) == 0

    tab.click("Edit")  # another caption's
    tab.page.locator(editor).fill("Nothing at all.")
    tab.click("Save")
    assert f"no longer names the {pair.novel}" in tab.text(".notice.warning")
    tab.click("Edit")
    tab.page.locator(editor).fill(f"{first} again")
    tab.click("Accept")
    assert server.listed()[pair.id]["captions"][:2] == [f"{first} again", "Nothing at all."]
    assert server.judged() == {pair.id: "accepted"}

    with pairs_workspace.pairs.database.writing():  # the page is still busy when Edit is pressed
        tab.page.keyboard.type("ae")
    before = actions(pairs_workspace)
    tab.page.keyboard.type("a fine banana", delay=60)
    tab.ready()
    assert actions(pairs_workspace) <= before + 1
    tab.page.reload()
    tab.ready(".inspect")

    edited = tab.pair
    tab.press("e")
    tab.page.locator(editor).fill("Left for the gallery.")
    tab.go_to("Gallery", ".gallery")
    assert server.listed()[edited]["captions"][0] == "Left for the gallery."

    pairs_workspace.pairs.add(None, [(0, replace(pair, captions=pair.captions[:1]))])
    tab.open(f"/?pair={pair.id}", ".inspect")
    tab.click("Flag caption")
    assert "the pair leaves training" in tab.text(".notice")


def test_a_double_click_a_retry_and_a_restart_each_act_once(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    groups = Groups(pairs_workspace.pairs)
    for group in groups.suspects("host", 2):
        groups.flag(group, "other", "first")
    tab = new_tab()
    for address, label in ((INSPECT, "Accept"), (INSPECT, "Flag caption"), ("/?view=groups", ".flagged-group button")):
        tab.open(address, "h1")
        before = actions(pairs_workspace)
        (tab.page.locator(label) if "." in label else tab.page.get_by_role("button", name=label)).first.hover()
        for count in (1, 2):  # slowly, so that the second meets the next page
            tab.page.mouse.down(click_count=count)
            tab.page.mouse.up(click_count=count)
            tab.ready()
        assert actions(pairs_workspace) == before + 1, label
    assert len(groups.flagged()) == 1 and "Undid the rule on host" in tab.text(".notice")

    tab.go_to("Inspect", ".inspect")
    pair, before = tab.pair, actions(pairs_workspace)
    with pairs_workspace.pairs.database.writing():  # holds the verdict up
        tab.page.keyboard.press("3")
        expect(tab.page.locator(".notice")).to_contain_text("No answer yet")
        tab.page.keyboard.press("3")
    tab.ready()
    assert (actions(pairs_workspace), server.judged()[pair]) == (before + 1, "bad-paste")

    pair = tab.pair
    server.kill()
    tab.page.keyboard.press("5")
    server.start()
    tab.ready()
    assert (actions(pairs_workspace), server.judged()[pair]) == (before + 2, "wrong-box")
    tab.press("u")
    assert (tab.pair, server.judged().get(pair)) == (pair, None)


def test_rules_overlap_outlast_single_flags_and_bind_a_top_up(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    groups, tab = Groups(pairs_workspace.pairs), new_tab()
    donor = groups.suspects("donor", 1)[0]
    pair = donor.examples[0].pair
    word = pair.captions[0].text.rstrip(".").split()[-1].lower()
    tab.open(f"/?pair={pair.id}", ".inspect")
    tab.press("d")
    tab.press("3")
    tab.open(f"/?pair={pair.id}", ".inspect")
    tab.page.get_by_label("Flag all with a word").select_option(word)
    tab.ready(".dialog")
    tab.press("1")

    def saying():
        pairs = (each for each in server.listed().values() if each["novel"] == pair.novel)
        return {each["id"] for each in pairs if word in " ".join(each["captions"]).lower().replace(".", "").split()}

    worded = saying()
    tab.go_to("Groups", ".flagged-group")
    tab.page.locator(".flagged-group", has_text="Donor").get_by_role("button").click()
    tab.ready()
    assert tab.text(".notice") == f"Undid the rule on {donor.label}."
    assert (tab.page.locator(".flagged-group").count(), server.judged()) == (1, dict.fromkeys(worded, "wrong-context"))

    tab.open(f"/?pair={pair.id}", ".inspect")
    tab.press("a")
    assert f"flagged by the rule on “{word}”" in tab.text(".dialog")
    tab.press("Escape")

    host = groups.find(*next(group for group in groups_of(pair) if group[0] == "host"))
    server.run("flag", *host.pair_ids, "--reason", "other")
    tab.press("h")
    assert tab.text(".dialog h1") == f"Make a rule against {host.label}?"
    tab.press("f")
    assert groups.flagged()[0].label == host.label

    before = server.listed()
    tab.go_to("Overview", ".overview")
    tab.click("Top up")
    tab.wait_for_jobs("Top up the pairs")
    new = [each for key, each in server.listed().items() if key not in before]
    assert new and saying() == worded and pair.host_id not in {each["host_id"] for each in new}
    assert "Top up: replace" not in tab.text(".overview") and "K: How many pairs" in tab.text(".overview")


def test_links_and_undo_carry_their_set(review, pairs_workspace):
    _, new_tab = review(pairs_workspace)
    tab, older = new_tab(), pairs_workspace.pairs.current_set()
    tab.open(INSPECT, ".inspect")
    pair, link = tab.pair, tab.page.url
    tab.press("3")
    generate(pairs_workspace, k=1, recipe="clean", workers=1, set_name="newer")
    tab.open(INSPECT, ".inspect")
    assert "pairs=newer" in tab.page.url
    tab.press("u")
    assert (tab.pair, f"pairs={older}" in tab.page.url, "unreviewed" in tab.text()) == (pair, True, True)
    for address in (link, f"/?pair={pair}"):
        tab.open(address, ".inspect")
        assert tab.pair == pair


def test_on_a_full_disk_the_page_stays_and_says_so(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    tab = new_tab()
    tab.open(INSPECT, ".inspect")
    pair = tab.pair
    # Every write of the server now fails, as it would with no space left.
    unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    tab.press("a")
    expect(tab.page.locator(".notice")).to_have_text(re.compile(r"Not saved.*pairs\.sqlite: .*full"))
    assert (tab.pair, server.judged()) == (pair, {})
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
    tab.press("a")
    assert server.judged() == {pair: "accepted"}


def test_reviewing_while_a_terminal_generates_and_adds(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    tab, root = new_tab(), pairs_workspace.root
    tab.open("/?view=pairs", ".pairs")
    command = [sys.executable, "-m", "synth", "generate", "--recipe", "paper", "--k", "400", "--workers", "1"]
    with subprocess.Popen(command, cwd=root) as generating:
        expect(tab.page.locator(".job")).to_contain_text("synth generate --recipe paper --k 400")
        tab.go_to("Inspect", ".inspect")
        accepted = []
        while generating.poll() is None or len(accepted) < 3:
            accepted.append(tab.pair)
            tab.press("a")
    assert [job.state for job in jobs_in(root)] == ["done"]
    assert server.judged() == dict.fromkeys(accepted, "accepted") and len(set(accepted)) == len(accepted)
    assert len(server.listed()) > 10 * len(pairs_workspace.catalog.novel()) * 3

    server.run("add", "tile", "--photos", str(cut_outs(root.parent / "tiles", range(3))), "--candidates", "cake")
    tab.go_to("Add a kind", ".kinds")
    assert tab.text(".kind h3") == "tile"
