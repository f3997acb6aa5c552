import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

PAGES = {
    "Start": ".start",
    "Teach": ".teach",
    "Captions": ".album",
    "Confirm names": ".confirm",
    "Add a kind": ".kinds",
    "Captioned data": ".data",
    "Make pairs": ".pairs",
    "Train": ".train",
    "Inspect": ".inspect",
    "Gallery": ".gallery",
    "Groups": ".groups",
    "Audit": ".message",
    "Overview": ".overview",
    "Results": ".message",
}


def test_the_address_holds_the_view(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    novel, tab = pairs_workspace.catalog.novel()[0], new_tab()
    own = {key for key, pair in server.listed().items() if pair["novel"] == novel}
    others = sorted(server.listed().keys() - own)[:7]
    server.run("flag", *others, "--reason", "other")

    tab.open(f"/gallery?object={novel.upper()}", ".gallery")
    tab.press("ArrowRight")
    address, cards = tab.page.url, tab.cards
    assert len(cards) == len(own) - 24
    tab.page.locator(".card a").first.click()
    tab.ready(".inspect")
    tab.page.go_back()
    tab.ready(".gallery")
    assert (tab.page.url, tab.cards) == (address, cards)

    tab.press("s")
    tab.click("Select all")
    tab.page.get_by_label(f"Select {cards[0]}").uncheck()
    tab.press("a")
    assert {key for key, verdict in server.judged().items() if verdict == "accepted"} == own - {cards[0]}

    tab.go_to("Overview", ".overview")
    tab.page.get_by_role("link", name="7 flagged").click()
    tab.ready(".gallery")
    assert sorted(tab.cards) == others

    tab.page.get_by_label("Words in a caption").fill("!!!")
    tab.press("Enter")
    assert tab.cards == []
    tab.open("/?view=gallery&score=nan,nan", ".message")
    assert "two numbers from 0 to 1" in tab.text()
    tab.open("/?view=gallery&object=unicorn", ".message")
    assert "There is no object 'unicorn'" in tab.text()
    tab.click("Start again")
    assert len(tab.cards) == 24


def test_every_page_fits_a_phone_and_keys_work_on_any_layout(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    tab = new_tab()
    tab.open("/", ".start")
    for title, selector in PAGES.items():
        tab.go_to(title, selector)
        for width in (390, 768, 1024):
            tab.page.set_viewport_size({"width": width, "height": 800})
            tab.assert_fits()

    tab.go_to("Gallery", ".gallery")
    for leaving in ("Enter", "Escape"):
        tab.page.get_by_label("Words in a caption").fill("a")
        tab.press(leaving)
        tab.press("s")
        assert "24 selected" in tab.text(".verdicts")
        tab.press("Escape")

    tab.go_to("Inspect", ".inspect")
    tab.page.set_viewport_size({"width": 390, "height": 800})
    for key, inside in (("h", "Flag all as"), ("z", "Closer"), ("m", "Old object visible. The replaced object")):
        (opener := tab.page.locator(f"[data-key={key}]")).focus()
        tab.press("Enter")
        assert inside in tab.text(".dialog")
        expect(tab.page.locator(".dialog :focus")).to_have_count(1)
        tab.assert_fits()
        tab.press("Escape")
        expect(opener).to_be_focused()

    keyboard, expected = tab.page.context.new_cdp_session(tab.page), {}
    azerty = ("a", "KeyQ", "accepted"), ("&", "Digit1", "wrong-context"), ("q", "KeyA", None)
    for key, code, verdict in (*azerty, ("ф", "KeyA", "accepted"), ("а", "KeyF", "other")):
        expected |= {tab.pair: verdict} if verdict else {}
        keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "code": code})
        tab.ready()
        assert server.judged() == expected, key


def test_with_host_a_visitor_gives_a_name_and_reaches_no_folder(review, pairs_workspace, tmp_path):
    _, new_tab = review(pairs_workspace, "--host", "0.0.0.0")
    tab = new_tab()
    tab.open("/?view=inspect", ".message")
    assert "Who is reviewing?" in tab.text()
    tab.page.get_by_label("Reviewer").fill("visitor")
    tab.page.keyboard.press("Enter")
    tab.ready(".inspect")
    pair = tab.pair
    tab.press("a")
    assert pairs_workspace.pairs.verdicts.history(pair)[0].reviewer == "visitor"

    tab.go_to("Captions", ".album")
    assert "on this computer" not in tab.text(".album")
    for event in ({"type": "browse"}, {"type": "choose-folder"}):
        answer = tab.page.evaluate("event => psnocPanel.send(event)", event | {"path": str(tmp_path)})
        assert answer["failed"] and answer["dialog"] is None
    tab.open(f"/?view=captions&folder={tmp_path}", ".album")
    assert tab.page.url.endswith("folder=dropped")
