"""The migrations of taught names and of the app's captions."""

import shutil
from pathlib import Path

import pytest

import captioner
from captioner.index.store import Index
from captioner.library.album import Album
from captioner.names.roster import examples_of
from captioner.names.store import Taught
from synth import Workspace
from tests.captioner.names.conftest import seen


def test_a_workspaces_names_lose_what_is_private_and_a_copy_is_only_read(unpack, tmp_path):
    unpack("v2")
    sent, crops = shutil.copytree("taught", tmp_path / "sent"), len([*Path("taught/crops").iterdir()])
    examples = [each for own in examples_of(Workspace.open()).values() for each in own]
    assert [path.name for path in Path("taught").iterdir()] == ["names.json"]
    assert "private" not in Path("taught/names.json").read_text()
    assert any(each["file"] == "private-not-bolt.jpg" for each in examples)
    assert len({each["crop"] for each in examples if Path(each["crop"]).is_file()}) == crops

    assert captioner.Captioner(sent).names == ["Bolt", "Pip"]
    assert "private" in (sent / "names.json").read_text()


@pytest.mark.slow
def test_teaching_a_name_again_takes_the_background_from_its_saved_crops(unpack):
    unpack("v2")
    assert captioner.teach("Pip").photos == 3
    assert [{each.view for each in name.exemplars} for name in Taught.read(Path("taught")).names] == [
        {"crop"},
        {"cutout"},
    ]
    assert [seen(f"album/{photo}.jpg") for photo in ("trip/pip", "bolt")] == [["Pip"], ["Bolt"]]


def test_the_apps_captions_are_shown_as_outdated(unpack):
    unpack("v2")
    (uploads := Path(".uploads/try")).mkdir(parents=True)
    shutil.copy("album/bolt.jpg", uploads)
    rows = "file,caption,names,confidence\r\nbolt.jpg,Bolt is here.,Bolt,0.9\r\ngone.jpg,A cow.,,\r\n"
    (uploads / "captions.csv").write_text(rows)
    with Index.opened(Path.cwd()) as index:
        [shown] = Album(uploads).photos(index, captioner.Captioner(workspace=Workspace.open()).describer)
    assert (*shown.last[:3], shown.outdated) == ("Bolt is here.", ["Bolt"], [0.9], True)
