"""With the real detector, recogniser and captioner, on real photos."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from PIL import Image

import captioner
from captioner.cli import main
from captioner.names.recognising import Recogniser
from captioner.names.scenes import Scene, eyes_for
from captioner.names.store import Taught
from synth import UserError, Workspace, init_workspace
from synth.data.photos import read_photo


def run(*arguments, status=0):
    result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


@pytest.fixture(scope="module")
def of(shared):
    return lambda subject: sorted((shared / "subjects/teach" / subject).iterdir())


@pytest.fixture(scope="module")
def taught_once(of, tmp_path_factory):
    """The third photo of each is left for the tests."""
    root = tmp_path_factory.mktemp("taught")
    for name, subject, kind in (("Mochi", "dog2", "dog"), ("Søren", "cat2", None), ("Kvarn IPA", "can", "can")):
        captioner.teach(name, of(subject)[:2], kind=kind, workspace=root)
    return root


@pytest.fixture
def here(taught_once, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(taught_once, tmp_path / "here"))
    return Path.cwd()


def seen(photo, threshold=0.76):
    taught = Taught.read(Path("taught"))
    scene = Scene(read_photo(photo), eyes_for(taught, torch.device("cpu")))
    return [each.name.name for each in Recogniser(taught.names).recognise(scene, threshold)]


def test_from_an_empty_folder_to_a_caption_on_another_machine(of, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    assert run("names", "--json").stdout.strip() == "[]"
    told = run("teach", "TK-40 <b>", "--photos", *of("dog2")[:2], "--article", "none")
    assert "Taking 'dog' as the kind" in told.stderr and "too few" in told.stderr
    assert Image.open(re.search(r"crops in (.*\.png)", told.stdout)[1]).width > 300
    rows = json.loads(run("caption", of("dog2")[2], of("dog3")[0], "--json").stdout)
    assert re.fullmatch(r"TK-40 <b> is [a-z ,-]+\.", rows[0]["caption"])
    assert rows[0]["names"] == ["TK-40 <b>"] and 0.76 <= rows[0]["confidence"][0] < 1
    assert (rows[1]["names"], "dog" in rows[1]["caption"]) == ([], True)

    folder = shutil.move("taught", tmp_path / "sent")
    monkeypatch.chdir(tmp_path)
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 500_000
    assert str(of("dog2")[0].parent) not in (folder / "names.json").read_text()
    assert captioner.Captioner(folder).caption(of("dog2")[2]).startswith("TK-40 <b> is ")


def test_two_subjects_are_both_named_beside_an_up_down_model(here, of, trained):
    Image.fromarray(np.hstack([read_photo(of(each)[2]) for each in ("can", "dog2")])).save("both.png")
    model = captioner.Captioner(trained.root / "runs/default/step1/model", names="taught")
    both, other = model.describe(["both.png", of("vase")[0]], must="pizza")
    assert both.caption.startswith("A Kvarn IPA and Mochi are ")
    assert other.names == [] and other.caption.islower() and "pizza" in both.caption


def test_it_knows_the_subject_and_not_its_background(here, of):
    captioner.teach("Mr Buttons", of("bear_plushie"), kind="stuffed animal")
    assert seen(of("candle")[0]) == []  # on the same rock
    assert [seen(of(each)[2]) for each in ("dog2", "cat2", "can")] == [["Mochi"], ["Søren"], ["Kvarn IPA"]]
    assert [seen(of(each)[1]) for each in ("dog", "dog3", "dog5", "cat")] == [[]] * 4


def test_corrections_take_effect_and_say_so(here, of):
    bear, sloth, lenient = of("bear_plushie"), of("grey_sloth_plushie"), ("--set", "names.threshold=0.6")
    captioner.teach("Dozer", sloth[:2], kind="stuffed animal")
    assert [seen(photo, 0.6) for photo in bear[:2]] == [["Dozer"]] * 2
    assert f"{bear[0]} was named, and is now known not" in run("teach", "dozer", "--not", bear[0], *lenient).stdout
    assert [seen(photo, 0.6) for photo in bear[:2]] == [[], []]
    assert seen(sloth[2]) == ["Dozer"]

    corgi = of("dog")
    assert "was missed" in run("teach", "Mochi", "--photos", corgi[0]).stdout
    assert seen(corgi[0]) == ["Mochi"]
    assert "was one of its photos" in run("teach", "Mochi", "--not", corgi[0], "--photos", *of("dog2")).stdout
    assert seen(corgi[0]) == []
    listed = json.loads(run("names", "--json").stdout)[0]
    assert sum(each["role"] == "photo" and Path(each["crop"]).is_file() for each in listed.pop("examples")) == 3
    assert listed == {"name": "Mochi", "kind": "dog", "photos": 3, "source": "teach"}

    before = Path("taught/names.json").read_bytes()
    assert "last photo" in run("teach", "Mochi", "--not", *of("dog2"), status=1).stderr
    assert Path("taught/names.json").read_bytes() == before


def test_a_correction_reaches_the_captions_that_were_written(here, of):
    Path("pictures").mkdir()
    for name, subject in (("a.jpg", "dog2"), ("b.jpg", "can")):
        shutil.copy(of(subject)[2], f"pictures/{name}")
    run("caption", ".", "--out", "captions.jsonl")
    first = [*map(json.loads, Path("captions.jsonl").read_text().splitlines())]
    assert [row["names"] for row in first] == [["Mochi"], ["Kvarn IPA"]]
    run("teach", "Mochi", "--not", "pictures/a.jpg")
    run("caption", ".", "--out", "captions.jsonl")
    second = [*map(json.loads, Path("captions.jsonl").read_text().splitlines())]
    assert "Mochi" not in second[0]["caption"] and second[1] == first[1]


def test_a_library_gives_look_alikes_but_never_the_subject(here, of, tmp_path):
    (library := tmp_path / "library").mkdir()
    for name, photo in (
        ("own.jpg", of("grey_sloth_plushie")[2]),
        ("other.jpg", of("bear_plushie")[0]),
        ("vase.jpg", of("vase")[2]),
    ):
        shutil.copy(photo, library / name)
    captioner.teach("Dozer", of("grey_sloth_plushie")[:2], kind="stuffed animal")
    assert seen(of("bear_plushie")[2], 0.6) == ["Dozer"]
    told = run("teach", "Dozer", "--library", library, "--set", "names.threshold=0.83").stdout
    assert "1 look-alike." in told and "own.jpg" in told
    assert (seen(of("bear_plushie")[2], 0.6), seen(of("grey_sloth_plushie")[2])) == ([], ["Dozer"])


def test_photos_that_do_not_show_one_thing(here, of):
    mixed = [of(each)[0] for each in ("dog", "dog3", "dog5")]
    assert "do not show one dog" in run("teach", "Rex", "--photos", *mixed, "--kind", "dog", status=1).stderr
    Path("cut.jpg").write_bytes(mixed[0].read_bytes()[:2000])
    told = run("teach", "Rex", "--photos", *of("dog"), mixed[1], "cut.jpg", of("dog")[0], "--json")
    assert json.loads(told.stdout)["photos"] == 3
    assert str(mixed[1]) in told.stderr and "cut.jpg cannot be read" in told.stderr


def test_the_same_folder_again_brings_back_no_stray_photo(here, of):
    shutil.copytree(of("dog")[0].parent, "rex", copy_function=shutil.copyfile)
    Path("rex").chmod(0o755)
    shutil.copy(of("dog3")[0], "rex/stray.jpg")
    assert [captioner.teach("Rex", "rex", kind="dog").photos for _ in range(2)] == [3, 3]
    assert captioner.teach("Rex", not_photos="rex/00.jpg", workspace=Workspace.open()).photos == 2
    assert captioner.teach("Rex", "rex").photos == 2


def test_many_at_once_then_renamed_and_forgotten(here, of):
    shutil.copytree(of("duck_toy")[0].parent, "pets/Quibble")
    Path("pets/Nobody").mkdir()
    assert "Nobody was not taught" in run("teach", "--each", "pets", status=1).stderr
    assert "taught already" in run("rename", "Quibble", "MOCHI", status=1).stderr
    run("rename", "quibble", "../Q/1")
    assert seen(of("duck_toy")[0]) == ["../Q/1"]
    assert "Did you mean 'Mochi'" in run("forget", "Moshi", status=1).stderr
    run("forget", "Mochi")
    assert [each.name for each in captioner.list_names(Workspace.open())] == ["Søren", "Kvarn IPA", "../Q/1"]
    assert seen(of("dog2")[0]) == []
    assert (len([*Path("taught/crops").iterdir()]), len([*Path("taught/sheets").iterdir()])) == (7, 3)


def test_data_can_join_the_workspace_later(here, drawn_data):
    assert "Run `synth init --coco DIR`" in run("train", "all", status=1).stderr
    workspace = init_workspace(here, drawn_data.coco, drawn_data.splits, drawn_data.novel)
    assert workspace.catalog.count("paired") and len(captioner.list_names(workspace)) == 3


@pytest.mark.parametrize(
    ("damage", "message"),
    [(lambda text: text[:99], "is damaged"), (lambda text: text.replace('"format": 1', '"format": 9'), "format 9")],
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
