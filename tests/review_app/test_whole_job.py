"""From an empty folder to the end, with no command but `synth review`, and with the real models."""

import csv
import json
import os
import signal
from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect

from synth.jobs.records import jobs_in
from synth.workspace import Workspace
from tests.captioner.conftest import QUICK_SETTINGS

pytestmark = pytest.mark.slow

NOT_A_PHOTO = "notes.jpg is not a photo in a known format. Save it as JPEG, PNG or WebP."
TOO_LARGE = "huge.jpg is over 25 MB, the limit for one photo."


def drop(tab, *files):
    tab.page.get_by_label("Photos", exact=True).set_input_files(files)


def test_from_an_empty_folder_to_a_downloaded_caption_with_a_taught_name(review, shared, tmp_path):
    (root := tmp_path / "empty").mkdir()
    server, new_tab = review(Workspace(root))
    dog, tab = sorted((shared / "subjects/teach/dog2").iterdir()), new_tab()
    tab.open("/", ".start")
    assert list(root.iterdir()) == []
    tab.go_to("Teach a name", ".teach")

    (tmp_path / "notes.jpg").write_text("not a photo")
    (tmp_path / "huge.jpg").write_bytes(bytes(25_000_001))
    tab.page.get_by_label("Name", exact=True).fill("-Mochi <b>")
    drop(tab, *dog[:2], tmp_path / "notes.jpg", tmp_path / "huge.jpg")
    expect(tab.page.locator(".notice.failed")).to_have_text([NOT_A_PHOTO, TOO_LARGE])
    tab.click("Teach")
    tab.wait_for_jobs("Teach -Mochi <b>")
    assert (tab.page.locator(".waiting").count(), tab.page.locator(".crop").count()) == (0, 2)
    assert "dog, from 2 photos" in tab.text(".name")

    tab.click(f"Fix {dog[0].name}")
    tab.page.get_by_label("Left").fill("5")
    tab.click("Teach with this box")
    tab.wait_for_jobs("Fix a crop of -Mochi <b>")
    tab.click(f"Fix {dog[0].name}")
    expect(tab.page.get_by_label("Left")).to_have_value("5")
    tab.press("Escape")
    tab.click("Rename")
    tab.page.get_by_label("New name").fill("Søren")
    tab.press("Enter")
    tab.page.set_viewport_size({"width": 390, "height": 800})
    tab.assert_fits()

    tab.go_to("Try", ".try")
    drop(tab, dog[2])
    tab.ready(".job.running")
    tab.wait_for_jobs("Caption photos")
    with tab.page.expect_download() as download:
        tab.click("Download CSV")
    [row] = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert (row["file"], row["names"], row["caption"]) == (dog[2].name, "Søren", tab.text(".said"))
    assert "Søren" in row["caption"]
    tab.assert_fits()

    with (root / "psnoc.toml").open("a") as settings:
        settings.write(f"[names]\nthreshold = {float(row['confidence']) + 0.02}\n")
    tab.go_to("Try", ".try")
    tab.click("Caption")
    tab.wait_for_jobs("Caption photos")
    assert "Søren" not in tab.text(".said") and tab.text(".unsure") == "Perhaps Søren"
    assert "Is this Søren?" in tab.text(".question") and tab.page.locator(".question rect").count() == 1
    tab.assert_fits()
    tab.click("Yes")
    tab.wait_for_jobs("Teach the answer")
    assert tab.text(".said") == row["caption"] and tab.page.locator(".question").count() == 0

    tab.click("This is not Søren")
    tab.click("Teach 1 correction")
    tab.wait_for_jobs("Teach the corrections")
    assert "Søren" not in tab.text(".said") and "dog" in tab.text(".said")
    [worker] = (app := psutil.Process(server.process.pid)).children()
    assert {job.pid for job in jobs_in(root)} == {worker.pid}
    assert not any("libtorch" in each.path for each in app.memory_maps())

    tab.go_to("Teach", ".name")
    tab.click(f"Remove {dog[1].name}")
    assert "from 1 photo" in tab.text(".name")
    tab.click("Forget")
    tab.page.locator(".dialog").get_by_role("button", name="Forget").click()
    expect(tab.page.locator(".name")).to_have_count(0)
    assert list(root.glob(".uploads/teach/*")) == list(root.glob("taught/crops/*")) == []
    server.kill()
    with suppress(psutil.NoSuchProcess):
        with suppress(psutil.TimeoutExpired):
            worker.wait(10)
        assert worker.status() == psutil.STATUS_ZOMBIE, "it must end with the app"


def test_from_a_coco_folder_to_the_results_of_step_three(review, drawn_data, tmp_path):
    (root := tmp_path / "empty").mkdir()
    server, new_tab = review(Workspace(root), "--set", "step1.iterations=60")
    tab = new_tab()
    tab.open("/", ".start")
    tab.go_to("Choose the data", ".train")
    tab.page.get_by_label("Folder with").fill(str(drawn_data.coco.parent))
    tab.click("Browse")
    tab.click(drawn_data.coco.name)
    tab.click("Use this folder")
    tab.page.get_by_label("Novel objects").fill(", ".join(drawn_data.novel))
    tab.page.get_by_label("Size").select_option("demo")
    tab.click("Read the data")
    tab.wait_for_jobs("Read the data")
    with (root / "psnoc.toml").open("a") as settings:
        settings.write(QUICK_SETTINGS)

    tab.page.get_by_label("K", exact=True).fill("8")
    tab.page.get_by_label("Recipe").select_option("paper")
    tab.click("Generate")
    tab.wait_for_jobs("Generate pairs")
    assert len(server.listed()) == 8 * len(drawn_data.novel)

    tab.page.get_by_label("Model").select_option("updown")
    tab.click("Train and evaluate all three")
    tab.click("Cancel")
    tab.ready(".job.cancelled")
    tab.click("Resume")
    os.kill(jobs_in(root)[0].pid, signal.SIGKILL)
    tab.ready(".job.died")
    tab.click("Resume")

    tab.page.close()
    server.kill()
    server.start()
    tab = new_tab()
    tab.open("/?view=train", ".job")
    tab.wait_for_jobs("Evaluate step III")
    assert tab.page.locator(".step .badge").all_inner_texts() == ["done"] * 3
    assert "iterations 10–60" in tab.text(".step") and tab.page.locator(".scores").count() == 3
    tab.page.set_viewport_size({"width": 390, "height": 800})
    tab.assert_fits()
    tab.go_to("See the captions", ".results")
    saved = json.loads((root / "runs/default/step3-sol2/predictions-test.json").read_bytes())
    shown = tab.page.locator("td[data-heading='default:step3-sol2'] p").all_inner_texts()
    assert len(shown) == 12 and set(shown) <= {each["caption"] for each in saved}
    tab.assert_fits()
    tab.go_to("Start", ".start")
    assert "on the test photos" in tab.text(".start")
