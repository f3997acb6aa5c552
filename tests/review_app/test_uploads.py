import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from review_app import uploads
from review_app.transfers import Upload
from review_app.views import captions
from synth.core.errors import UserError


def photo(colour):
    Image.new("RGB", (8, 8), colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("Søren 1.PNG", "Søren 1.PNG"),
        ("../../up.png", "up.png"),
        ("trip/../@eaDir/a.png", "trip/_@eaDir/a.png"),
        (".hidden.png", "hidden.png"),
        ("captions.csv", "captions.csv.jpg"),
        ("", "photo.jpg"),
        ("犬" * 200 + ".png", "犬" * 50 + ".png"),
    ],
)
def test_an_upload_stays_in_its_folder_under_a_photos_name(tmp_path, given, kept):
    assert uploads.save(tmp_path, given, photo("red")) == tmp_path / kept


def test_jpeg_xl_is_taken_under_its_own_name(tmp_path):
    data = bytes(imagecodecs.jpegxl_encode(np.zeros((8, 8, 3), np.uint8)))
    assert uploads.save(tmp_path, "phone.jxl", data) == tmp_path / "phone.jxl"


def test_two_photos_of_one_name_are_both_kept_up_to_the_limit(app_root, monkeypatch):
    def drop(file, data):
        captions.receive(Upload("", file, data))

    monkeypatch.setattr(captions, "MOST_DROPPED", 2)
    with pytest.raises(UserError, match=r"^cut\.png cannot be read"):
        drop("cut.png", photo("red")[:-30])
    for colour in ("red", "red", "blue"):
        drop("a.png", photo(colour))
    with pytest.raises(UserError, match="more than 2 dropped photos"):
        drop("b.png", photo("green"))
    assert sorted(path.read_bytes() for path in app_root.glob(".uploads/try/*")) == sorted(map(photo, ("red", "blue")))


def test_a_copy_stays_while_it_waits_or_is_needed(app_root):
    for colour in ("red", "green", "blue"):
        uploads.keep(f"pets/{colour}.png", photo(colour))
    red, green, blue = sorted(uploads.waiting(), key=lambda path: path.name, reverse=True)
    uploads.release(red, green)
    uploads.sweep({green.parent.name})
    assert uploads.waiting() == [blue] and {*app_root.rglob("*.png")} == {green, blue}
