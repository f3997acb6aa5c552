"""With the real detector, recogniser and captioner, on real photos: how well it tells subjects apart."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import captioner
from synth.data.photos import read_photo
from tests.captioner.names.conftest import run, seen

pytestmark = pytest.mark.slow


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


def test_two_subjects_are_both_named_beside_an_up_down_model(here, of, trained):
    Image.fromarray(np.hstack([read_photo(of(each)[2]) for each in ("can", "dog2")])).save("both.png")
    model = captioner.Captioner(trained.root / "runs/default/step1/model", names="taught")
    both, other = model.describe(["both.png", of("vase")[0]], must="pizza")
    assert both.names == ["Kvarn IPA", "Mochi"] and all(name in both.caption for name in both.names)
    assert other.names == [] and other.caption.islower() and "pizza" in both.caption


def test_it_knows_the_subject_and_not_its_background(here, of):
    captioner.teach("Mr Buttons", of("bear_plushie"), kind="stuffed animal")
    assert seen(of("candle")[0]) == []  # on the same rock
    assert [seen(of(each)[2]) for each in ("dog2", "cat2", "can")] == [["Mochi"], ["Søren"], ["Kvarn IPA"]]
    assert [seen(of(each)[1]) for each in ("dog", "dog3", "dog5", "cat")] == [[]] * 4


def test_corrections_take_effect_and_say_so(here, of):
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


def test_a_library_gives_look_alikes_but_never_the_subject(here, of, tmp_path):
    (library := tmp_path / "library").mkdir()
    for name, photo in (("own.jpg", of("dog2")[2]), ("other.jpg", of("dog5")[2]), ("vase.jpg", of("vase")[2])):
        shutil.copy(photo, library / name)
    assert seen(of("dog5")[2], 0.45) == ["Mochi"]
    told = run("teach", "Mochi", "--library", library).stdout
    assert "1 look-alike." in told and "own.jpg" in told
    assert (seen(of("dog5")[2], 0.45), seen(of("dog2")[2])) == ([], ["Mochi"])


def test_a_small_subject_is_found_in_clutter(here, of, shared):
    host = Image.open(min((shared / "coco-sample/images").iterdir())).convert("RGB").resize((960, 720))
    host.paste(Image.open(of("dog2")[2]).resize((160, 160)), (600, 400))
    host.save("small.png")
    assert seen("small.png") == ["Mochi"]
