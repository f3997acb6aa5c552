"""The Teach and Captions pages with the real server, worker and index, around an engine that needs no weights."""

import csv
import io
import json
import os
from pathlib import Path
from zipfile import ZipFile

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from captioner.index.store import Index
from captioner.names.findings import Finder
from captioner.names.store import Exemplar, Name, Source, Taught, crop_path
from captioner.settings import NameSettings
from synth.workspace import Workspace, make_if_absent
from tests.captioner.library.conftest import draw

pytestmark = pytest.mark.slow

# A sitecustomize.py, since the app starts its processes by itself. A file "hold-SHADE" holds that photo up.
ENGINE = """
import time
from pathlib import Path
import captioner.api
from captioner.engines.engine import Caption
from synth.core.errors import UserError

class Engine:
    first_batch, batch_size, takes_names = 1, 1, False
    fingerprint = property(lambda _: Path("model").read_text())

    def caption(self, photos, requests):
        if Path("fail").exists():
            raise UserError("The model is away.")
        shade = int(photos[0][0, 0, 0])
        while Path(f"hold-{shade}").exists():
            time.sleep(0.02)
        return [Caption(f"A dog in shade {shade}, by {self.fingerprint}.", shade % 10 == 7)]

captioner.api.chosen_engine = lambda *_, **__: Engine()
"""


@pytest.fixture
def app(review, tmp_path, monkeypatch):
    """A workspace with the folder "pics" of three photos, and a function that opens a tab."""
    for folder in ("site", "root"):
        (tmp_path / folder).mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(ENGINE)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path / "site"), str(Path(__file__).parents[2])]))
    monkeypatch.chdir(tmp_path / "root")
    Path("model").write_text("one")
    for name, shade in (("a", 1), ("b", 2), ("c", 7)):
        draw(f"pics/{name}.png", shade)
    return review(Workspace(Path.cwd()))[1]


def open_folder(tab, folder):
    tab.page.get_by_label("Or a folder").fill(folder)
    tab.click("Open the folder")


def row(tab, file):
    return tab.page.locator(f".photo[data-id='{file}']")


def expect_rows(tab, *files):
    expect(tab.page.locator(".facts small")).to_have_text(files)


def download(tab, format):
    tab.click("Export…")
    tab.page.get_by_label(format).check()
    with tab.page.expect_download() as started:
        tab.click("Download")
    expect(tab.page.locator(".running")).to_have_count(0)
    return started.value.path().read_bytes()


def table(data):
    return {each["file"]: each["caption"] for each in csv.DictReader(io.StringIO(data.decode("utf-8-sig")))}


def drop(tab, *files):
    tab.page.get_by_label("Photos", exact=True).set_input_files(files)


def pretend_to_teach(**files):
    """Each name is known by two crops, and is found in that file alone."""
    make_if_absent(root := Path.cwd())
    with Taught.changing(root / "taught") as taught:
        for name in files:
            sources = [
                Source(photo=f"{name.encode().hex()}{n}", file=f"{name}-{n}.png", corners=(0, 0, 1, 1)) for n in (1, 2)
            ]
            exemplars = [Exemplar(role="photo", embedding=each.file.encode(), source=each) for each in sources]
            taught.names.append(Name(name=name, kind="dog", exemplars=exemplars))
            for each in sources:
                draw(crop_path(root / "taught", each), 50)
    with Index.opened(root) as index:
        source = Finder(index, taught, NameSettings.of({}).threshold, None)._source
        for path in Path("pics").iterdir():
            found = [(place, 0.9, True, 0, 0) for place, file in enumerate(files.values()) if file == path.name]
            index.put(index.photo(str(path)), "names", source, json.dumps(found))


def test_captions_come_one_by_one_and_follow_the_folder(app):
    Path("pics/broken.png").write_text("not a photo")
    Path("empty").mkdir()
    for shade in (1, 7):
        Path(f"hold-{shade}").touch()
    (tab := app()).open("/?view=captions", ".album")
    open_folder(tab, "empty")
    assert "There are no photos in" in tab.text(".caution")
    open_folder(tab, "pics")
    expect(tab.page.locator(".activity")).to_contain_text("Captioning: 0 of 4")
    Path("hold-1").unlink()
    expect(tab.page.locator(".said")).to_have_count(2)

    row(tab, "b.png").locator(".said").click()
    tab.page.keyboard.type(" And more")
    Path("hold-7").unlink()
    expect(tab.page.locator(".total")).to_have_text("3 of 4 photos captioned")
    expect_rows(tab, "a.png", "b.png", "broken.png", "c.png")  # nothing moves while someone types
    tab.page.keyboard.type(".")
    tab.press("Enter")
    expect_rows(tab, "c.png", "a.png", "b.png", "broken.png")
    assert "This file is not a photo" in row(tab, "broken.png").inner_text()
    expect(tab.page.locator(".job.done .caution")).to_contain_text("broken.png")

    tab.go_to("Teach", ".teach")
    draw("pics/a.png", 3)
    Path("pics/c.png").unlink()
    Path("pics/b.png").rename("pics/moved.png")
    Path("model").write_text("two")
    tab.go_to("Captions", ".photo")
    expect_rows(tab, "a.png", "broken.png", "moved.png")
    assert table(download(tab, "A table")) == {"moved.png": "A dog in shade 2, by one. And more."}
    tab.click("Caption 1 photo")
    expect(row(tab, "a.png")).to_contain_text("shade 3, by two")
    tab.click("Bring 1 up to date")
    expect(tab.page.locator(".outcome")).not_to_be_empty()

    Path("pics/a.txt").write_text("Typed elsewhere.")
    tab.click("Export…")
    tab.page.get_by_label(".txt files").check()
    tab.click("Write into the folder")
    expect(tab.page.locator(".outcome")).to_have_text("Wrote 1 caption. Kept the text that was there for 1.")
    assert Path("pics/moved.txt").read_text() == "A dog in shade 2, by one. And more.\n"
    tab.click("Use psnoc's")
    assert tab.text(".photo[data-id='moved.png'] .said") == "A dog in shade 2, by two."
    tab.click("Undo")
    assert tab.text(".photo[data-id='moved.png'] .said").endswith("And more.")

    Path("pics").rename("elsewhere")
    tab.go_to("Captions", ".album")
    assert "is no longer there" in tab.text(".caution")
    open_folder(tab, "elsewhere")
    expect(row(tab, "moved.png")).to_contain_text("And more.")


def test_a_failed_card_goes_once_the_same_work_succeeds(app):
    Path("fail").touch()
    (tab := app()).open("/?view=captions", ".album")
    open_folder(tab, "pics")
    assert tab.wait_for_failure() == "The model is away."
    Path("fail").unlink()
    tab.click("Caption 3 photos")
    expect(tab.page.locator(".total")).to_have_text("3 of 3 photos captioned")
    expect(tab.page.locator(".running, .job")).to_have_count(0)


def test_filters_pages_and_two_tabs_on_one_caption(app):
    for shade in range(10, 40):
        draw(f"pics/more/{shade}.png", shade)
    (tab := app()).open("/?view=captions", ".album")
    open_folder(tab, "pics")
    expect(tab.page.locator(".total")).to_have_text("33 of 33 photos captioned")
    assert tab.page.locator(".facts small").all_inner_texts()[:5] == [
        *("c.png", "more/17.png", "more/27.png", "more/37.png", "a.png")
    ]
    row(tab, "c.png").locator(".said").click()
    tab.page.get_by_label("Caption of c.png").fill("Half done")
    tab.click("Next page")
    assert tab.page.locator(".photo").count() == 9
    tab.page.get_by_label("Show").select_option("doubtful")
    tab.page.get_by_label("Words").press_sequentially("SHADE c.p")
    expect_rows(tab, "c.png")
    expect(tab.page.get_by_label("Caption of c.png")).to_have_value("Half done")

    (other := app()).open("/?view=captions", ".photo")
    row(other, "c.png").locator(".said").click()
    other.page.get_by_label("Caption of c.png").fill("Theirs.")
    other.press("Enter")
    assert other.page.locator(".facts small").first.inner_text() == "c.png"  # it keeps its place for now
    tab.page.get_by_label("Caption of c.png").press("Enter")
    expect(tab.page.locator(".notice.failed")).to_contain_text("another tab has changed it to “Theirs.”")
    tab.ready()
    tab.page.get_by_label("Caption of c.png").press("Enter")
    expect(row(other, "c.png").locator(".said")).to_have_text("Half done")
    for width in (390, 1366):
        other.page.set_viewport_size({"width": width, "height": 800})
        other.assert_fits()


def test_a_dropped_folder_keeps_its_shape_and_a_photo_dropped_meanwhile_is_queued(app):
    draw("pics/trip/a.png", 4)
    draw("late.png", 5)
    os.truncate("late.png", 24_999_999)  # just under the limit
    Path("hold-2").touch()
    (tab := app()).open("/?view=captions", ".album")
    tab.drop(".drop", Path("pics").resolve())
    tab.ready(".activity.running")
    drop(tab, "late.png")
    expect(tab.page.locator(".photo")).to_have_count(5)
    Path("hold-2").unlink()
    expect(tab.page.locator(".said")).to_have_count(5)
    files = ["late", "pics/a", "pics/b", "pics/c", "pics/trip/a"]
    texts = ZipFile(io.BytesIO(download(tab, ".txt files")))
    assert sorted(texts.namelist()) == [f"{each}.txt" for each in files]
    assert texts.read("pics/trip/a.txt") == b"A dog in shade 4, by one.\n"
    assert b"A dog in shade 5" in ZipFile(io.BytesIO(download(tab, "XMP"))).read("late.png.xmp")
    tab.click("Clear the dropped photos")
    tab.click("Clear")
    expect(tab.page.locator(".photo")).to_have_count(0)


def test_names_change_on_their_cards_and_the_captions_follow_at_once(app):
    pretend_to_teach(Mochi="a.png", Rex="b.png")
    (tab := app()).open("/?view=captions", ".album")
    open_folder(tab, "pics")
    expect(tab.page.locator(".total")).to_have_text("3 of 3 photos captioned")
    tab.page.get_by_label("Name", exact=True).select_option("Mochi")
    expect(tab.page.locator(".said")).to_have_text(["Mochi in shade 1, by one."])

    def answer(button, text):
        tab.click(button)
        tab.page.locator(".dialog input").fill(text)
        tab.press("Enter")

    tab.go_to("Teach", ".name")
    answer("Rename Mochi", "Søren")
    tab.go_to("Captions", ".photo")
    assert table(download(tab, "A table"))["a.png"] == tab.text(".photo[data-id='a.png'] .said")
    assert tab.text(".photo[data-id='a.png'] .said") == "Søren in shade 1, by one."

    Path("pics").rename("away")  # an update would now need the detector
    tab.go_to("Teach", ".name")
    before = Path("taught/names.json").read_text()
    tab.click("Remove Rex-1.png")
    assert "from 1 photo" in tab.text(".name")
    tab.click("Undo")
    assert Path("taught/names.json").read_text() == before and tab.page.locator(".crop img").count() == 4
    answer("Change the kind of Rex", "--")
    assert "cannot be a kind. Give an English word" in tab.text(".notice.failed")
    tab.page.locator(".dialog input").fill("A toy")
    tab.press("Enter")
    assert "toy, from 2 photos" in tab.text(".name")
    tab.click("Forget Søren")
    tab.click("Forget")
    expect(tab.page.locator(".name")).to_have_count(1)
    Path("away").rename("pics")
    tab.go_to("Captions", ".photo")
    assert table(download(tab, "A table"))["a.png"] == "A dog in shade 1, by one."


def test_marks_stay_with_their_photos_and_each_lesson_gets_an_empty_form(app):
    pretend_to_teach(Mochi="a.png")
    (tab := app()).open("/?view=captions", ".album")
    open_folder(tab, "pics")
    expect(tab.page.locator(".total")).to_have_text("3 of 3 photos captioned")
    with FileLock("taught-from/.lock"):  # holds the lessons up
        tab.click("This is not Mochi")
        tab.go_to("Teach", ".teach")
        for name, kind, files in (("Rex", "dog", ["pics/b.png"]), ("Pip", "", ["pics/a.png", "pics/c.png"])):
            expect(tab.page.get_by_label("Kind", exact=True)).to_have_value("")
            drop(tab, *files)
            expect(tab.page.locator(".waiting.card")).to_have_count(len(files))
            tab.page.get_by_label("Name", exact=True).fill(name)
            tab.page.get_by_label("Kind", exact=True).fill(kind)
            tab.click("Teach")
        expect(tab.page.locator(".job.running strong")).to_have_text(["Teach Pip", "Teach Rex"])

        Path("pics/a.png").rename("pics/z.png")
        draw("pics/a.png", 9)
        tab.go_to("Captions", ".photo")
        expect(tab.page.locator(".photo:has([aria-pressed=true]) .facts small")).to_have_text(["z.png"])
        tab.click("This is not Mochi")
        expect(tab.page.locator("[aria-pressed=true]")).to_have_count(0)
        for order in Path(".jobs/waiting").iterdir():
            order.unlink()
        expect(tab.page.locator(".activity")).to_contain_text("Learning from 1 answer")
        tab.click("Cancel")
        expect(row(tab, "z.png").locator(".job.cancelled")).to_be_visible()


# Teaching without weights: it takes the photo, and warns as a lesson does of one that looks unlike the others.
LESSON = """
from captioner.index.paths import digest_of
from captioner.names.findings import Finder
from captioner.names.store import Exemplar, Source, Taught
from synth.core import events
from synth.core.errors import Remedy

def teach(name, photos, **_):
    source = Source(photo=digest_of(photos[0]), file="b.png", corners=(0, 0, 1, 1))
    with Taught.changing(Path("taught")) as taught:
        taught.named(name).exemplars.append(Exemplar(role="photo", embedding=b"b", source=source))
    events.warn("It looks little like the others.", Remedy("", "remove-photo", {"name": name, "photo": source.photo}))

captioner.teach, Finder.stored = teach, lambda *_: []
"""


def test_a_corrections_warning_stays_until_its_photo_is_removed(app, tmp_path):
    (tmp_path / "site/sitecustomize.py").write_text(ENGINE + LESSON)
    pretend_to_teach(Mochi="a.png")
    before = Path("taught/names.json").read_text()
    (tab := app()).open("/?view=captions", ".album")
    open_folder(tab, "pics")
    expect(tab.page.locator(".total")).to_have_text("3 of 3 photos captioned")
    row(tab, "b.png").get_by_role("button", name="This is Mochi").click()
    expect(tab.page.locator(".outcome")).not_to_be_empty()  # of the update that follows
    assert tab.text(".photo[data-id='b.png'] .caution p") == "It looks little like the others."
    tab.ready()
    tab.click("Remove that photo")
    expect(row(tab, "b.png").locator(".caution, [aria-pressed=true]")).to_have_count(0)
    assert Path("taught/names.json").read_text() == before
