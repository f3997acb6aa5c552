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
