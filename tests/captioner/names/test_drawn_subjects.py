"""Teaching and what follows it, with the real models on drawn photos."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from PIL import Image

import captioner
from captioner.index.store import Index
from captioner.names.findings import Finder
from captioner.names.store import Taught
from synth import UserError, Workspace, init_workspace
from synth.demo import backdrops
from synth.demo.figures import FIGURES
from synth.demo.pen import Pen
from tests.captioner.names.conftest import run, seen

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def taught_once(tmp_path_factory):
    """Each subject's fourth photo is left for the tests."""
    root = tmp_path_factory.mktemp("drawn-subjects")
    for kind in ("zebra", "truck", "cake"):
        (folder := root / kind).mkdir()
        for number, backdrop in enumerate((backdrops.field, backdrops.road, backdrops.table, backdrops.field)):
            backdrop(pen := Pen((backdrops.WIDTH, backdrops.HEIGHT), opaque=True), Random(number))
            sprite = FIGURES[kind].draw(150 + 10 * number, next(iter(FIGURES[kind].looks)), Random(number))
            (photo := pen.finish()).paste(sprite, (50 + 15 * number, 215 - sprite.height), sprite)
            photo.save(folder / f"{kind}-{number}.png")
    captioner.teach("Zed", of("zebra", root)[:3], kind="zebra", workspace=root)
    captioner.teach("Kvarn hauler", of("truck", root)[:3], kind="truck", workspace=root)
    return root


@pytest.fixture
def here(taught_once, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(taught_once, tmp_path / "here"))
    return Path.cwd()


def of(kind, root=Path()):
    return sorted((root / kind).iterdir())


def captions(path):
    return [(row["names"], row["caption"]) for row in map(json.loads, Path(path).read_text().splitlines())]


def test_from_an_empty_folder_to_a_caption_on_another_machine(taught_once, tmp_path, monkeypatch):
    zebras, cakes = of("zebra", taught_once), of("cake", taught_once)
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    assert run("names", "--json").stdout.strip() == "[]"
    told = run("teach", "TK-40 <b>", "--photos", *zebras[:2], "--article", "none")
    assert "Taking 'zebra' as the kind" in told.stderr and "too few" in told.stderr
    assert Image.open(re.search(r"crops in (.*\.png)", told.stdout)[1]).width > 300
    rows = json.loads(run("caption", zebras[3], cakes[0], "--json").stdout)
    assert re.fullmatch(r"(A [a-z ,-]+ )?TK-40 <b> [a-z ,-]+\.", rows[0]["caption"])
    assert rows[0]["names"] == ["TK-40 <b>"] and 0.76 <= rows[0]["confidence"][0] < 1
    assert (rows[1]["names"], "cake" in rows[1]["caption"]) == ([], True)

    folder = shutil.move("taught", tmp_path / "sent")
    monkeypatch.chdir(tmp_path)
    assert captioner.Captioner(folder).caption(zebras[3]) == rows[0]["caption"]


def test_what_is_handed_on_tells_nothing_of_the_photos(here):
    run("teach", "Zed", "--not", of("zebra")[3], "--library", "cake")
    listed = json.loads(run("names", "--json").stdout)[0]["examples"]
    assert [each["file"] for each in listed if each["role"] == "not"][:1] == ["zebra-3.png"]
    assert all(Path(each["crop"]).is_file() for each in listed)
    assert [path.name for path in Path("taught").iterdir()] == ["names.json"]
    stored = Path("taught/names.json").read_text()
    assert not any(each["file"] in stored or each["photo"] in stored for each in listed)

    shutil.rmtree("taught-from")  # as it is for whoever gets the folder
    assert captioner.teach("Zed", of("zebra")[3]).photos == 4


def test_corrections_and_renames_reach_the_captions_and_load_only_what_they_need(here):
    def imports_torch():
        command = [sys.executable, "-X", "importtime", "-m", "captioner", *arguments]
        return " torch\n" in subprocess.run(command, capture_output=True, text=True, check=True).stderr

    arguments = "caption", of("zebra")[3], of("truck")[3], "--out", "c.jsonl"
    run(*arguments)
    zebra, truck = captions("c.jsonl")
    assert zebra[0] == ["Zed"] and "a kvarn hauler" in truck[1].lower()
    run("rename", "Zed", "Søren")
    assert not imports_torch()
    assert captions("c.jsonl") == [(["Søren"], zebra[1].replace("Zed", "Søren")), truck]

    assert "was named, and is now known not" in run("teach", "søren", "--not", of("zebra")[3]).stdout
    assert not imports_torch()
    assert "Søren" not in captions("c.jsonl")[0][1] and captions("c.jsonl")[1] == truck
    run("forget", "Søren", "--photo", "zebra-3.png")
    assert not imports_torch()
    assert captions("c.jsonl")[0][0] == ["Søren"]


@pytest.fixture
def doubtful(here):
    """Two near copies of a zebra's photo, each just short of the threshold."""
    Path("album").mkdir()
    for quality in (95, 90):
        Image.open(of("zebra")[3]).convert("RGB").save(f"album/{quality}.jpg", quality=quality)
    [one, other] = captioner.questions(Workspace.open(overrides={"names": {"threshold": 0.99}}), "album")
    with Path("psnoc.toml").open("a") as settings:
        settings.write(f"[names]\nthreshold = {max(one.confidence, other.confidence) + 0.01}\n")


def test_an_unsure_name_stays_out_of_the_caption_until_one_answer_settles_it(doubtful):
    told = run("caption", "album", "--json")
    assert [(row["names"], row["unsure"], "Zed" in row["caption"]) for row in json.loads(told.stdout)] == [
        ([], ["Zed"], False)
    ] * 2
    assert "Next: captioner confirm" in told.stderr
    assert [each["name"] for each in json.loads(run("confirm", "--json").stdout)] == ["Zed"] * 2
    assert "Still open: 2 questions" in run("confirm", typed="maybe\ns\nq\n").stdout
    assert "settled 1 other question" in run("confirm", typed="y\n").stdout
    rows = json.loads(run("caption", "album", "--json").stdout)
    assert [(row["names"], row["unsure"], "Zed" in row["caption"]) for row in rows] == [(["Zed"], [], True)] * 2


def test_a_no_settles_the_like_photos_and_leaves_the_taught_ones(doubtful):
    assert "nothing to ask" in run("confirm", "album", typed="no\n").stdout
    assert [seen(photo) for photo in (*of("album"), of("zebra")[0])] == [[], [], ["Zed"]]


def test_of_two_of_a_kind_a_no_concerns_one_and_the_other_gets_no_part(here):
    pair = Image.new("RGB", (2 * backdrops.WIDTH, backdrops.HEIGHT))
    for place, photo in enumerate((of("zebra")[0], of("zebra")[3])):
        pair.paste(Image.open(photo), (place * backdrops.WIDTH, 0))
    pair.save("pair.png")
    run("teach", "Zed", "--not", "pair.png", "--box", "0.63,0.3,0.95,0.92")
    with Index.opened(here) as index:
        finder = Finder(index, Taught.read(Path("taught")), 0.76, None)
        [found] = finder.find(scene := finder.scene(index.photo("pair.png")))
    assert (found.sure, found.unnamed) == (True, 1) and scene.corners(found.box)[2] < 0.55


def test_a_drawn_box_is_cropped_as_it_was_drawn(here):
    run("teach", "Zed", "--photos", of("zebra")[0], "--box", "0.1,0.25,0.7,0.9")
    [*_, drawn] = json.loads(run("names", "--json").stdout)[0]["examples"]
    assert (drawn["corners"], Image.open(drawn["crop"]).size) == ([0.1, 0.25, 0.7, 0.9], (192, 156))
    assert "under 16 pixels" in run("teach", "Zed", "--photos", of("zebra")[0], "--box", "0,0,.01,1", status=1).stderr


def test_unlike_photos_are_taught_with_a_request_for_boxes_and_a_stray_is_left_out(here):
    mixed = [of(each)[0] for each in ("zebra", "truck", "cake")]
    told = run("teach", "Odd", "--photos", *mixed, "--kind", "toy", "--json")
    assert json.loads(told.stdout)["photos"] == 3 and told.stderr.count("--box 0.") == 3
    assert Image.open(json.loads(told.stdout)["sheet"]).height > 300  # a second row, of the likeliest crops
    run("forget", "Odd")
    Path("cake/cut.png").write_bytes(mixed[0].read_bytes()[:2000])
    shutil.copy(mixed[0], "cake/stray.png")
    told = run("teach", "Rex", "--photos", "cake", "--kind", "cake", "--json")
    assert json.loads(told.stdout)["photos"] == 4
    assert "stray.png" in told.stderr and "cut.png cannot be read" in told.stderr
    assert captioner.teach("Rex", not_photos="cake/cake-0.png", workspace=Workspace.open()).photos == 3
    assert captioner.teach("Rex", "cake").photos == 3


def test_many_at_once_then_renamed_and_forgotten(here):
    shutil.copytree("cake", "pets/Quibble")
    Path("pets/Nobody").mkdir()
    assert "Nobody was not taught" in run("teach", "--each", "pets", "--kind", "cake", status=1).stderr
    assert "taught already" in run("rename", "Quibble", "ZED", status=1).stderr
    run("rename", "quibble", "../Q/1")
    assert seen(of("cake")[0]) == ["../Q/1"]
    assert "Did you mean 'Zed'" in run("forget", "Zedd", status=1).stderr
    run("forget", "Zed")
    assert [each.name for each in captioner.list_names(Workspace.open())] == ["Kvarn hauler", "../Q/1"]
    assert seen(of("zebra")[0]) == []
    assert [len([*Path("taught-from", each).iterdir()]) for each in ("crops", "sheets")] == [7, 2]


def test_data_can_join_the_workspace_later(here, drawn_data):
    assert "Run `synth init --coco DIR`" in run("train", "all", status=1).stderr
    workspace = init_workspace(here, drawn_data.coco, drawn_data.splits, drawn_data.novel)
    assert workspace.catalog.count("paired") and len(captioner.list_names(workspace)) == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:99], "is damaged"),
        (lambda _: "[" * 100_000, "is damaged"),
        (lambda text: text.replace('"format": 3', '"format": 9'), "format 9"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(here, damage, message):
    path = Path("taught/names.json")
    path.write_text(damage(path.read_text()))
    with pytest.raises(UserError, match=message):
        captioner.Captioner("taught")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Rex"], "has not been taught"),
        (["Rex", "--photos", "absent"], "does not exist"),
        (["Rex", "--photos", "empty"], "holds no photos"),
        (["Rex", "--photos", "many"], "more than 100 photos"),
        (["Rex", "--photos", "many/1.jpg"], "could be read"),
        (["Rex", "--photos", "many/1.jpg", "--set", "names.threshold=7"], "names.threshold"),
        (["Rex", "--set", "name.threshold=1"], "no effect on teaching"),
        ([], "Give NAME"),
    ],
)
def test_a_mistake_leaves_nothing_behind(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("empty", "many"):
        Path(folder).mkdir()
    for number in range(101):
        Path(f"many/{number}.jpg").touch()
    assert message in run("teach", *arguments, status=1).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["empty", "many"]
