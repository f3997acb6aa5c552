import pytest
from playwright.sync_api import expect

from synth.core.atomic import write_json
from synth.generation.generate import generate
from synth.words.tokens import plain_words

pytestmark = pytest.mark.slow


def test_gallery_and_groups(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    novel, tab = pairs_workspace.catalog.novel()[0], new_tab()
    of_object = [pair for pair in server.listed().values() if pair["novel"] == novel]
    worst_first = [pair["id"] for pair in sorted(of_object, key=lambda pair: (-pair["noise"], pair["id"]))]

    tab.open(f"/gallery?object={novel}&page=2", ".gallery")
    assert tab.cards == worst_first[24:]
    tab.press("ArrowLeft")
    assert tab.cards == worst_first[:24]
    tab.page.locator(".card").last.scroll_into_view_if_needed()
    tab.press("ArrowRight")
    tab.press("ArrowLeft")
    expect(tab.page.locator(".card").first).to_be_in_viewport(ratio=1)
    tab.page.locator(".card .picture").nth(1).click()
    tab.page.locator(".card .picture").nth(3).click(modifiers=["Shift"])
    tab.click("Next page")
    assert "3 selected" in tab.text(".verdicts") and tab.cards == worst_first[24:]
    tab.click("Previous page")
    tab.press("5")
    assert server.judged() == dict.fromkeys(worst_first[1:4], "wrong-box")

    tab.press("s")
    tab.click("Select all 30")
    tab.press("a")
    assert server.judged() == dict.fromkeys(worst_first, "accepted")
    tab.press("u")

    texts = (" ".join(pair["captions"]) for pair in of_object if pair["id"] in worst_first[1:4])
    word = min(set.intersection(*({*plain_words(text)} for text in texts)))
    tab.page.get_by_label("Words in a caption").fill(word)
    tab.page.get_by_role("combobox", name="Status").select_option("flagged")
    expect(tab.page.locator(".card")).to_have_count(3)
    expect(tab.page.get_by_label("Words in a caption")).to_have_value(word)
    assert "status=flagged" in tab.page.url and f"words={word}" in tab.page.url
    tab.ready()
    tab.page.locator(".card a").first.click()
    tab.ready(".inspect")
    assert tab.pair == worst_first[1]

    tab.go_to("Groups", ".groups")
    tab.page.locator(".suspect").first.click()
    tab.ready(".dialog")
    count = int(tab.text(".dialog h1").split()[1])
    tab.press("3")
    assert list(server.judged().values()).count("bad-paste") >= count > 1
    tab.page.locator(".flagged-group button").click()
    tab.ready()
    assert len(server.judged()) == 3


def test_audit_overview_and_results(review, pairs_workspace):
    server, new_tab = review(pairs_workspace)
    store, tab = pairs_workspace.pairs, new_tab()
    total = len(server.listed())
    store.flag(list(server.listed())[:5], "bad-paste")

    tab.open("/audit", ".message")
    tab.click("Start an audit")
    assert "Noise score" not in tab.text()
    for key in "a2aa":
        tab.press(key)
    assert f"25.0% noisy\n95% interval: 4.6% to 69.9%\n1 of 4 drawn from {total - 5} pairs" in tab.text(".estimate")

    tab.go_to("Overview", ".overview")
    assert f"{total - 6}\nof {total} pairs would train step II" in tab.text(".tiles")
    assert tab.text(".command") == "synth generate --top-up"
    tab.go_to("bad paste", ".gallery")
    assert len(tab.cards) == 5

    tab.go_to("Results", ".message")
    assert "captioner eval" in tab.text()
    novel = pairs_workspace.catalog.novel()[0]
    for step, caption in (("step1", "<i>a</i> *thing*"), ("step3-sol2", f"a {novel}")):
        entries = [{"image_id": photo.id, "caption": caption} for photo in pairs_workspace.catalog.photos("test")]
        write_json(pairs_workspace.root / "runs" / "main" / step / "predictions-test.json", entries)
    tab.open(f"/results?object={novel}&outcome=hit", ".results")
    first_row = tab.page.locator(".results tr").nth(1).inner_text().split()
    assert " ".join(first_row).startswith(f"<i>a</i> *thing* {novel}: miss a {novel} {novel}: hit")

    older = store.current_set()
    generate(pairs_workspace, k=1, recipe="paper", seed=1, workers=1, set_name="newer")
    with (pairs_workspace.root / "psnoc.toml").open("a") as settings:
        settings.write('\n[curation]\npolicy = "accepted-only"\n')
    tab.open(f"/overview?pairs={older}", ".overview")
    assert f"3\nof {total} pairs" in tab.text(".tiles")
    assert tab.text(".command") == f"synth generate --top-up --pairs {older}"
    tab.go_to("Audit", ".message")
    assert "The curated set has changed" in tab.text()
