from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from synth.core.errors import UserError
from synth.data import survey
from synth.data.photos import check_photo, read_alpha, read_photo
from synth.data.records import Photo

ORANGE = (230, 120, 20)


def orange(mode):
    return Image.new("RGB", (8, 6), ORANGE).convert(mode, palette=Image.Palette.ADAPTIVE)


@pytest.mark.parametrize(
    ("name", "image", "colour"),
    [
        ("a.JPG", orange("RGB"), ORANGE),
        ("cmyk.jpg", orange("CMYK"), ORANGE),
        ("palette.png", orange("P"), ORANGE),
        ("opaque.png", orange("RGBA"), ORANGE),
        ("a b é.webp", orange("RGB"), ORANGE),
        ("grey.jpg", Image.new("L", (8, 6), 90), (90, 90, 90)),
        ("deep.png", Image.new("I;16", (8, 6), 90 * 257), (90, 90, 90)),
        ("clear.png", Image.new("RGBA", (8, 6), (0, 0, 0, 0)), (255, 255, 255)),
        ("half.png", Image.new("LA", (8, 6), (0, 128)), (127, 127, 127)),
    ],
)
def test_colours(tmp_path, name, image, colour):
    image.save(tmp_path / name)
    pixels = read_photo(Photo(1, tmp_path / name, 8, 6))
    assert (pixels.shape, pixels.dtype) == ((6, 8, 3), np.uint8)
    assert np.abs(pixels.astype(int) - colour).max() <= 4


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_orientation_follows_the_annotated_size(tmp_path, suffix):
    stored = np.zeros((32, 48, 3), np.uint8)
    stored[:16, :16] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    path = tmp_path / f"turned.{suffix}"
    Image.fromarray(stored).save(path, exif=exif)
    for photo, expected in [
        (path, np.rot90(stored, -1)),
        (Photo(1, path, 32, 48), np.rot90(stored, -1)),
        (Photo(1, path, 48, 32), stored),
    ]:
        assert np.array_equal(read_photo(photo) > 127, expected > 127)


def test_only_transparent_photos_have_alpha(tmp_path):
    image = orange("RGBA")
    image.save(tmp_path / "opaque.png")
    image.putpixel((2, 1), (0, 0, 0, 0))
    image.save(tmp_path / "holed.png")
    assert read_alpha(tmp_path / "opaque.png") is None
    assert np.argwhere(~read_alpha(tmp_path / "holed.png")).tolist() == [[1, 2]]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [16_000, 60_000])
def test_a_photo_past_the_limit_is_refused_by_its_header(tmp_path, side):
    orange("RGB").save(tmp_path / "huge.jpg")
    data = (tmp_path / "huge.jpg").read_bytes()
    (tmp_path / "huge.jpg").write_bytes(data.replace(b"\x08\x00\x06\x00\x08", b"\x08" + side.to_bytes(2) * 2))
    with pytest.raises(UserError, match="past the limit of 250 megapixels"):
        read_photo(tmp_path / "huge.jpg")


def damage(coco):
    images = coco.root / "images"
    Image.new("RGB", (80, 60)).save(images / "1.jpg")
    Image.effect_noise((40, 30), 90).save(images / "3.jpg")
    (images / "3.jpg").write_bytes((images / "3.jpg").read_bytes()[:-300])
    (images / "5.jpg").unlink()
    (images / "7.jpg").write_text("not a photo")
    (images / "8.jpg").write_bytes((images / "8.jpg").read_bytes() + b"a camera's trailer")


def test_bad_photos_are_left_out_and_listed(coco, capsys):
    damage(coco)
    catalog = coco.init().catalog
    assert [key for key in range(1, 9) if catalog.part_of(key)] == [2, 4, 6, 8]
    notes = capsys.readouterr().err
    assert "1.jpg is 80×60, but its annotation says 40×30" in notes
    assert "3.jpg cannot be read" in notes
    assert "1 missing photo: 5.jpg" in notes
    assert "7.jpg is not a photo" in notes


def test_in_large_data_they_are_found_by_check(coco, synth, monkeypatch):
    monkeypatch.setattr(survey, "MOST_PHOTOS_OPENED_AT_INIT", 4)
    damage(coco)
    workspace = coco.init()
    with pytest.raises(UserError, match=r"3\.jpg cannot be read"):
        read_photo(workspace.catalog.photo(3))
    assert "Left out 3 photos" in synth("check", "--workspace", workspace.root).stdout


@pytest.mark.parametrize(
    "name", ["turned-bad-tag.jpg", "exif-not-exif.png", "long-history.png", "panorama-trailer.jpg"]
)
def test_no_metadata_or_trailer_stops_a_photo(shared, name):
    plain, path = read_photo(shared / "odd-photos/plain.jpg"), shared / "odd-photos" / name
    assert np.abs(read_photo(path).astype(int) - plain).mean() < 5
    check_photo(Photo(1, path, *plain.shape[1::-1]))


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_needs_its_pixels_but_not_its_end_marker(tmp_path, progressive):
    noise = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    Image.fromarray(noise).save(path := tmp_path / "a.jpg", progressive=progressive)
    whole, data = read_photo(path), path.read_bytes()
    for trailer in (b"", b"trailer \xff\x77 SEFT"):
        path.write_bytes(data[:-2] + trailer)
        assert (read_photo(path) == whole).all()
    for lost in (30, 200, len(data) // 2):
        path.write_bytes(data[:-lost])
        with pytest.raises(UserError, match="Replace it with a whole copy"):
            read_photo(path)


def test_heic_and_avif_are_read_upright(tmp_path):
    image, exif = Image.new("RGB", (64, 32), (0, 0, 255)), Image.Exif()
    image.paste((255, 0, 0), (0, 0, 32, 32))
    exif[274] = 6
    image.save(tmp_path / "a.avif", exif=exif)
    for path in (tmp_path / "a.avif", Path(__file__).with_name("turned.heic")):  # the same drawing
        pixels = read_photo(path)
        assert (pixels.shape, pixels[8, 16].argmax(), pixels[56, 16].argmax()) == ((64, 32, 3), 0, 2)


@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_a_phones_200_megapixels_are_read_at_half_size(tmp_path):
    Image.new("L", (16_320, 12_240), 90).save(tmp_path / "a.jpg")
    assert read_photo(tmp_path / "a.jpg").shape == (6120, 8160, 3)
