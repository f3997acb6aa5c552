import io

import pytest
from PIL import Image

from synth.core.errors import UserError
from synth.workbench import trying, uploads
from synth.workbench.bench import Bench
from synth.workbench.teaching import Teaching


def photo(colour):
    Image.new("RGB", (8, 8), colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("Søren 1.PNG", "Søren 1.PNG"),
        ("../../up.png", "_.._up.png"),
        (".hidden.png", "hidden.png"),
        ("captions.csv", "captions.csv.jpg"),
        ("", "photo.jpg"),
        ("犬" * 200 + ".png", "犬" * 50 + ".png"),
    ],
)
def test_an_upload_stays_in_its_folder_under_a_photos_name(tmp_path, given, kept):
    assert uploads.save(tmp_path, given, photo("red")) == tmp_path / kept


def test_two_photos_of_one_name_are_both_kept_up_to_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(trying, "MOST_DROPPED", 2)
    trial = trying.Trial(Bench(tmp_path, {}))
    with pytest.raises(UserError, match=r"^cut\.png cannot be read"):
        trial.drop("cut.png", photo("red")[:-30])
    for colour in ("red", "red", "blue"):
        trial.drop("a.png", photo(colour))
    with pytest.raises(UserError, match="more than 2 photos"):
        trial.drop("b.png", photo("green"))
    assert sorted(path.read_bytes() for path in trial.photos) == sorted([photo("red"), photo("blue")])


def test_a_corrections_copy_does_not_wait_for_the_next_name(tmp_path):
    (tmp_path / "other.png").write_bytes(photo("blue"))
    teaching = Teaching(Bench(tmp_path, {}))
    teaching.keep(tmp_path / "other.png")
    teaching.drop("a.png", photo("red"))
    assert [path.name for path in teaching.waiting().values()] == ["a.png"]
    teaching.discard(*teaching.waiting(), "..")
    assert [path.name for path in tmp_path.glob(".uploads/teach/*/*")] == ["other.png"]
