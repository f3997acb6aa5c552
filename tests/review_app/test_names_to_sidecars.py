"""From an empty folder and a folder of look-alikes, through the questions, to sidecars. With the real models."""

from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect

from synth.jobs.records import jobs_in
from synth.workspace import Workspace
from tests.captioner.library.test_xmp import exiftool
from tests.review_app.conftest import JOB_PATIENCE_MS

pytestmark = pytest.mark.slow

NOT_A_PHOTO = "notes.jpg is not a photo in a known format. Save it as JPEG, PNG or WebP."
TOO_LARGE = "huge.jpg is over 25 MB, the limit for one photo."
NAME = "Søren <b>"


def settle(tab):
    expect(tab.page.locator(".running")).to_have_count(0, timeout=JOB_PATIENCE_MS)
    assert {job.state for job in jobs_in(tab.root)} == {"done"}, tab.text("main")
    tab.ready()


def test_from_look_alikes_through_the_questions_to_sidecars(review, shared, tmp_path):
    dogs, (root, album) = shared / "lookalikes/dogs", (tmp_path / "empty", tmp_path / "album")
    for folder in (root, album):
        folder.mkdir()
    for whose, photo in (("own", "tan094/05.jpg"), ("other", "tan012/03.jpg")):
        data = (dogs / "test" / photo).read_bytes()
        for number in (1, 2):  # two files of one picture, so that one answer must settle both
            (album / f"{whose}-{number}.jpg").write_bytes(data + b" " * number)
    server, new_tab = review(Workspace(root))
    (tab := new_tab()).open("/?view=teach", ".teach")
    assert list(root.iterdir()) == []

    (tmp_path / "notes.jpg").write_text("not a photo")
    (tmp_path / "huge.jpg").write_bytes(bytes(25_000_001))
    lesson = sorted((dogs / "teach/tan094").iterdir())
    stray = shared / "coco-sample/images/000000000785.jpg"
    tab.page.get_by_label("Name", exact=True).fill(NAME)
    tab.page.get_by_label("Photos", exact=True).set_input_files(
        [*lesson, stray, tmp_path / "notes.jpg", tmp_path / "huge.jpg"]
    )
    expect(tab.page.locator(".notice.failed")).to_have_text([NOT_A_PHOTO, TOO_LARGE])
    tab.click("Teach")
    settle(tab)
    assert "dog, from 3 photos" in tab.text(".name")
    assert tab.text(".job.done .caution p").endswith(f"the other photos: {stray.name}.")
    tab.click("Draw its box")
    assert f"Drag a box around {NAME}" in tab.text(".dialog")
    tab.press("Escape")
    tab.click(f"Fix {lesson[0].name}")
    tab.page.get_by_label("Left").fill("1")
    tab.click("Teach with this box")
    settle(tab)
    tab.click(f"Fix {lesson[0].name}")
    expect(tab.page.get_by_label("Left")).to_have_value("1")
    tab.press("Escape")

    with (root / "psnoc.toml").open("a") as settings:
        settings.write("[names]\nthreshold = 0.82\n")  # at which it is unsure of both dogs
    tab.go_to("Captions", ".album")
    tab.page.get_by_label("Or a folder").fill(str(album))
    tab.click("Open the folder")
    settle(tab)
    assert NAME not in " ".join(tab.page.locator(".said").all_inner_texts())
    tab.go_to("Confirm 4 unsure →", ".question")
    tab.page.set_viewport_size({"width": 390, "height": 800})
    tab.assert_fits()

    def answer(truly=True):
        tab.press("y" if tab.text(".asked figcaption").startswith("own") == truly else "n")

    answer(truly=False)
    tab.press("u")
    settle(tab)
    assert tab.text(".total") == "4 open"
    answer()
    answer()
    settle(tab)
    states = tab.page.locator(".tile").evaluate_all("tiles => tiles.map((tile) => [tile.title, tile.innerText])")
    assert sorted((file[:-6], text.split("\n")[-1]) for file, text in states) == [
        *(("other", "no"), ("other", "settled: no"), ("own", "settled: yes"), ("own", "yes"))
    ]

    tab.go_to("Captions", ".photo")
    assert f"{NAME} is now named in 2 photos" in tab.text(".outcome")
    tab.page.locator(".photo[data-id='own-2.jpg'] .said").click()
    tab.page.get_by_label("Caption of own-2.jpg").fill("On our way home.")
    tab.press("Enter")
    tab.click("Export…")
    tab.click("Write into the folder")
    settle(tab)
    read = exiftool("-T", "-XMP-dc:Description", "-XMP-dc:Subject", *sorted(album.glob("*.xmp"))).decode().splitlines()
    captions, keywords = zip(*(line.split("\t") for line in read), strict=True)
    assert keywords == ("-", "-", NAME, NAME) and [NAME in each for each in captions] == [False, False, True, False]
    assert captions[3] == "On our way home."

    [worker] = (app := psutil.Process(server.process.pid)).children()
    assert {job.pid for job in jobs_in(root)} == {worker.pid}
    assert not any("libtorch" in each.path for each in app.memory_maps())
    tab.go_to("Teach", ".name")
    tab.click(f"Forget {NAME}")
    tab.click("Forget")
    expect(tab.page.locator(".name")).to_have_count(0)
    assert list(root.glob(".uploads/teach/*")) == list(root.glob("taught-from/crops/*")) == []
    server.kill()
    with suppress(psutil.NoSuchProcess):
        with suppress(psutil.TimeoutExpired):
            worker.wait(10)
        assert worker.status() == psutil.STATUS_ZOMBIE, "it must end with the app"
