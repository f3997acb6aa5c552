"""From an empty folder to the end, with no command but `synth review`, and with the real models."""

import json
import os
import signal

import pytest

from synth.jobs.records import jobs_in
from synth.workspace import Workspace
from tests.captioner.conftest import QUICK_SETTINGS

pytestmark = pytest.mark.slow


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
