"""From a folder of captioned photos to compared runs, by every way that once led nowhere."""

import json
import os
import shutil
import signal

import pytest
from playwright.sync_api import expect

from synth.intake.creation import NO_SPLITS, init_workspace
from synth.jobs.records import jobs_in
from synth.workspace import Workspace
from tests.captioner.conftest import QUICK_SETTINGS

pytestmark = pytest.mark.slow


def badges(tab):
    return tab.page.locator(".step > .row > .badge").all_inner_texts()


def test_the_data_can_be_changed_read_again_and_found_again(review, drawn_data, tmp_path):
    (root := tmp_path / "empty").mkdir()
    coco = shutil.copytree(drawn_data.coco, tmp_path / "data")
    shutil.copytree(drawn_data.splits, coco / "splits", dirs_exist_ok=True)
    server, new_tab = review(Workspace(root))
    tab = new_tab()
    tab.open("/?view=train", ".message")
    tab.click("Choose captioned data")
    tab.page.get_by_label("Folder with").fill(str(tmp_path))
    tab.click("Browse")
    tab.click("data")
    tab.click("Use this folder")
    tab.page.get_by_label("Size").select_option("demo")
    tab.page.reload()
    tab.ready(".data")
    tab.click("Read the data")
    tab.wait_for_jobs("Read the data")
    offered = {text.split()[0] for text in tab.page.locator(".offers button").all_inner_texts()}
    assert {*drawn_data.novel} <= offered and "microwave" not in offered
    assert (Workspace.open(root).catalog.novel(), Workspace.open(root).preset) == ((), "demo")
    tab.click("zebra")
    tab.click("Read it with these choices")
    tab.wait_for_jobs("Read the data")
    assert "Held out: zebra." in tab.text(".summary")

    captions = coco / "annotations/captions.json"
    captions.write_text(captions.read_text().replace(" zebra", " fine zebra", 1))
    server.restart()
    tab.go_to("Start", ".start")
    assert "out of date" in tab.text(".start") and "Teach a name" in tab.text(".start")
    tab.go_to("Train", ".message")
    assert "synth" not in tab.text(".message")
    tab.click("Read the data again")
    tab.wait_for_jobs("Read the data")

    moved, split = coco.rename(tmp_path / "moved"), tab.text(".summary")
    server.restart()
    tab.go_to("Make pairs", ".message")
    tab.click("Choose the data")
    tab.page.get_by_label("Folder with").fill(str(root))
    tab.click("Read it with these choices")
    assert str(root) in tab.wait_for_failure()
    assert Workspace.open(root).sources.splits == coco / "splits"  # a wrong folder changes nothing
    tab.page.get_by_label("Folder with").fill(str(moved))
    tab.click("Read it with these choices")
    tab.wait_for_jobs("Read the data")
    assert tab.text(".summary") == split and tab.page.locator(".job.failed").count() == 0


def test_from_pairs_to_the_results_of_two_runs(review, workspace):
    root = workspace.root
    with (root / "psnoc.toml").open("a") as settings:
        settings.write(QUICK_SETTINGS)
    server, new_tab = review(workspace, "--set", "step1.iterations=60")
    tab = new_tab()
    tab.open("/?view=train", ".train")
    tab.page.get_by_label("Model").select_option("updown")
    for step in ("II", "III"):
        expect(tab.page.get_by_role("button", name=f"Train Step {step}", exact=True)).to_be_disabled()

    tab.go_to("Make pairs", ".pairs")
    tab.page.get_by_label("K", exact=True).fill("8")
    tab.click("Generate")
    tab.click("Cancel")
    tab.ready(".job.cancelled")
    tab.page.get_by_label("Recipe").select_option("paper")
    tab.click("Generate")
    tab.wait_for_jobs("Generate pairs")
    assert len(server.listed()) == 16 and "16 pairs" in tab.text(".summary") and "pairs=paper-0" in tab.page.url

    tab.go_to("Train →", ".train")
    tab.click("Train and evaluate all three")
    assert badges(tab) == ["training", "waiting", "waiting"]
    tab.click("Cancel")
    tab.ready(".job.cancelled")
    assert "training" not in badges(tab)
    tab.click("Resume")
    os.kill(jobs_in(root)[0].pid, signal.SIGKILL)
    tab.ready(".job.died")
    tab.click("Resume")

    tab.page.close()
    server.restart()
    tab = new_tab()
    tab.open("/?view=train", ".job")
    expect(tab.page.locator(".job.running")).to_contain_text("Evaluate step I", timeout=900_000)
    tab.click("Cancel")
    tab.ready(".job.cancelled")
    assert "running" not in {job.state for job in jobs_in(root)}
    tab.click("Resume")
    tab.wait_for_jobs("Evaluate step III")
    record = json.loads((root / "runs/default/step3-sol2/record.json").read_bytes())
    [kept] = (each for each in record["validations"] if each["iteration"] == record["chosen_iteration"])
    headline = tab.page.locator(".step").last.locator(".curve strong").first.inner_text()
    assert float(headline) == pytest.approx(kept["cider"], rel=0.01)
    assert (record["spec"]["settings"]["train.family"], badges(tab)) == ("updown", ["done"] * 3)
    assert "iterations 10–60" in tab.text(".step") and tab.page.locator(".scores").count() == 3

    shutil.copytree(root / "runs/default", root / "runs/other")
    tab.go_to("Train", ".train")
    tab.page.get_by_label("Run").select_option("other")
    tab.ready()
    tab.page.set_viewport_size({"width": 390, "height": 800})
    tab.assert_fits()
    tab.go_to("See the captions", ".results")
    saved = json.loads((root / "runs/other/step3-sol2/predictions-test.json").read_bytes())
    shown = tab.page.locator("td[data-heading='other: after step III'] p").all_inner_texts()
    assert len(shown) == 12 and set(shown) <= {each["caption"] for each in saved}
    assert tab.page.locator("td[data-heading^='default']").count() == 0
    tab.assert_fits()

    server.run("flag", next(iter(server.listed())), "--reason", "other")
    tab.go_to("Overview", ".overview")
    tab.click("Top up")
    tab.wait_for_jobs("Top up the pairs")
    tab.go_to("Train", ".train")
    expect(tab.page.get_by_label("Run")).to_have_value("other")
    tab.page.get_by_label("Run").select_option("default")
    expect(tab.page.locator(".step .caution").last).to_contain_text("step II is too, since its curated set has changed")

    (root / "psnoc.toml").write_text((root / "psnoc.toml").read_text().replace("iterations = 12", "iterations = 8"))
    tab.ready()
    tab.page.get_by_role("button", name="Train Step II", exact=True).click()
    assert "step2.iterations was 12, now 8" in tab.wait_for_failure()
    tab.click("Train it anew")
    assert badges(tab) == ["done", "training", "waiting"]
    assert {"--restart", "--from=default:step1"} <= {*jobs_in(root)[0].command.arguments}
    tab.click("Cancel")
    tab.ready(".job.cancelled")
    tab.click("New run")
    tab.press("Enter")
    assert badges(tab) == ["not trained"] * 3 and "run=run-2" in tab.page.url
    expect(tab.page.get_by_label("Model")).to_be_enabled()


def test_a_folder_without_a_split_does_not_keep_the_last_folders(drawn_data, tmp_path):
    coco = shutil.copytree(drawn_data.coco, tmp_path / "data")
    assert init_workspace(tmp_path / "root", coco, drawn_data.splits, drawn_data.novel).sources.splits
    assert init_workspace(tmp_path / "root", coco, NO_SPLITS).sources.splits is None
