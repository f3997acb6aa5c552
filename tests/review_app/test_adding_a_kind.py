"""From an empty folder to a downloaded adapter. The base is a tiny LLaVA, and the other models are the real ones."""

import json
import shutil
import threading
import zipfile

import pytest
from playwright.sync_api import expect

from synth.data.additions import Additions
from synth.workspace import Workspace
from tests.captioner.vlm.conftest import tiny_llava, tiny_tokenizer  # noqa: F401
from tests.captioner.vlm.test_kinds import SETTINGS, cutouts, library_of
from tests.stand_in_hub import Hub

pytestmark = pytest.mark.slow


@pytest.fixture
def hub_that_is_down(tmp_path):
    with Hub(tmp_path / "no models") as hub:
        hub.outage = "503"
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.shutdown()


def test_from_an_empty_folder_to_a_downloaded_adapter(review, tiny_llava, drawn_data, hub_that_is_down, tmp_path):  # noqa: F811
    (root := tmp_path / "empty").mkdir()
    photos, library = cutouts(tmp_path / "papayas", (240, 160, 0)), library_of(drawn_data, tmp_path / "library", 10)
    (photos / "notes.txt").write_text("not a photo")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", hub_that_is_down.url)
        patch.setenv("HF_HUB_CACHE", str(hub_that_is_down.cache))
        patch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        patch.delenv("HF_HUB_OFFLINE", raising=False)
        server, new_tab = review(Workspace(root))
    tab = new_tab()
    tab.open("/", ".start")
    tab.go_to("Add a kind", ".kinds")

    large = (photo := min(library.iterdir())).read_bytes().ljust(25_000_000, b"\0")
    (tmp_path / "large.jpg").write_bytes(large)
    tab.drop("[data-place=library]", tmp_path / "large.jpg")
    tab.ready(".dropped")
    assert [path.read_bytes() for path in root.glob(".uploads/kinds/library/*")] == [large] != [photo.read_bytes()]
    tab.click("Clear")
    shutil.copytree(tiny_llava, root / "tiny")
    with (root / "psnoc.toml").open("a") as settings:
        settings.write(SETTINGS)

    tab.page.get_by_label("Name of the kind").fill("Papaya")
    tab.drop("[data-place=kind]", photos)
    expect(tab.page.locator(".dropped")).to_contain_text("10 photos to add")
    tab.click("Add the kind")
    assert "Give a library too" in tab.text(".notice")
    tab.page.get_by_label("Photos of other things, as a folder").set_input_files(library)
    expect(tab.page.locator(".dropped")).to_have_count(2)
    tab.click("Add the kind")
    assert "answers with error 503. Check the connection and try again" in tab.wait_for_failure()
    server.restart()  # with the real hub
    tab.click("Try again")
    tab.wait_for_jobs("Add papaya")
    assert "10 photos, 2 of them kept back" in tab.text(".kind") and "library has 10 photos" in tab.text(".kinds")
    expect(tab.page.get_by_label("Name of the kind")).to_have_value("")

    for label in ("Drop 0.png", "Drop 1.png", "Restore 0.png"):
        tab.click(label)
    by_id = {each.photo.id: each.source.name for each in Additions(root).photos_of("papaya")}
    assert [by_id[photo] for photo, _ in Additions(root).dropped("papaya")] == ["1.png"]
    tab.page.set_viewport_size({"width": 390, "height": 800})
    tab.assert_fits()

    tab.go_to("Make pairs →", ".pairs")
    tab.click("Generate")
    tab.wait_for_jobs("Generate pairs")
    tab.go_to("Train →", ".train")
    tab.click("Train and evaluate all three")
    tab.click("Cancel")
    tab.ready(".job.cancelled")
    tab.click("Resume")
    tab.wait_for_jobs("Evaluate step III")
    assert "of 2 kept photos" in tab.text(".scores")

    tab.go_to("See the captions", ".results")
    for step, title in (("base", "Before training"), ("step3-xe", "After step III")):
        saved = json.loads((root / "runs/default" / step / "predictions-kept.json").read_bytes())
        shown = tab.page.locator(f"tr:has-text('a kept photo') td[data-heading='{title}'] p").all_text_contents()
        assert sorted(shown) == sorted(each["caption"] for each in saved) and len(shown) == 2
    assert tab.page.get_by_text("None of the kinds").count() == 2
    with tab.page.expect_download() as download:
        tab.click("Download the adapter")
    with zipfile.ZipFile(download.value.path()) as archive:
        packed = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    assert packed == {path.name: path.read_bytes() for path in (root / "runs/default/step3-xe/model").iterdir()}
    assert download.value.suggested_filename == "adapter-default.zip" and "adapter_config.json" in packed

    tab.go_to("Add a kind", ".kinds")
    tab.click("Rename")
    tab.page.get_by_label("New name").fill("pawpaw")
    tab.press("Enter")
    tab.click("Forget pawpaw")
    tab.click("Forget")
    assert tab.page.locator(".kind").count() == 0 and not list(root.glob(".uploads/kinds/kind*"))
