import re
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from synth.core.errors import UserError
from synth.data.photos import read_alpha, read_photo, upright_size
from synth.data.records import Photo

HERE = Path(__file__).parent
RED, RED_IN_P3 = (255, 0, 0), (234, 51, 35)  # sRGB's red, as CSS Color 4 converts it
P3 = {"whitepoint": (0.3127, 0.329), "primaries": (0.68, 0.32, 0.265, 0.69, 0.15, 0.06), "gamma": 2.2}
RAMP = np.arange(256, dtype=np.uint8).reshape(8, 32)


def distance(path, expected):
    return np.abs(read_photo(path).astype(int) - expected).mean()


@pytest.mark.parametrize("name", ["phone.jxl", "wide-gamut.jpg", "scan-turned.tif", "float.tif"])
def test_odd_photos_come_out_like_the_plain_one(shared, name):
    plain = Image.open(shared / "odd-photos/plain.jpg").convert("L" if name.endswith(".tif") else "RGB")
    assert distance(shared / "odd-photos" / name, np.asarray(plain.convert("RGB"))) < 1.5


@pytest.mark.parametrize("kind", ["PCX", "TGA", "JPEG2000", "PPM", "SGI", "DDS", "ICO", "EPS", "QOI"])
def test_a_format_that_is_not_listed_is_not_decoded_under_any_name(tmp_path, kind):
    Image.new("RGB", (32, 32)).save(tmp_path / "a.jpg", kind)
    for read in (read_photo, read_alpha, upright_size):
        with pytest.raises(UserError, match="not a photo in a known format"):
            read(tmp_path / "a.jpg")


def test_only_one_module_calls_a_decoder():
    decoder = re.compile(
        r"Image\.open\(|imread\(|imdecode\(|(load|read|decode)_image\(|imagecodecs\.\w+_decode|st\.image\("
    )
    files = (file for top in ("synth", "captioner", "review_app") for file in (HERE.parents[2] / top).rglob("*.py"))
    assert [file.name for file in files if decoder.search(file.read_text("utf-8"))] == ["image_files.py"]


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P", "CMYK", "F"])
def test_every_orientation_of_a_tiff(tmp_path, mode, compression):
    for orientation in range(1, 9):
        stored = Image.fromarray(RAMP)
        stored.getexif()[274] = orientation
        stored.convert(mode).save(path := tmp_path / "a.tif", compression=compression, tiffinfo={274: orientation})
        upright = np.asarray(ImageOps.exif_transpose(stored).convert("RGB"))
        assert distance(path, upright) == 0
        assert upright_size(path) == upright.shape[1::-1]
        assert distance(Photo(1, path, 32, 8), RAMP[..., None] if orientation > 4 else upright) == 0


@pytest.mark.parametrize(
    ("kind", "black", "white"),
    [("f4", 0, 1), ("f4", 0, 255), ("f4", 0, 65535), ("f4", -1, 1), ("f4", 0, 0.01), ("f4", 0, 1e6), ("f8", 0, 1),
     ("f2", 0, 1), ("i4", 0, 255), ("i4", 0, 2**31 - 1), ("u2", 0, 4095), ("i2", -32768, 32767)],
)  # fmt: skip
def test_floats_and_wide_integers_fill_the_range(tmp_path, kind, black, white):
    values = (black + RAMP / 255 * (white - black)).astype(kind)
    (tmp_path / "a.tif").write_bytes(imagecodecs.tiff_encode(values))
    assert distance(tmp_path / "a.tif", RAMP[..., None]) < 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("planar", [False, True])
def test_a_dim_float_tiff_in_colour_keeps_its_brightness_despite_gaps(tmp_path, planar):
    expected = np.dstack([RAMP // 2, RAMP // 3, RAMP // 4])
    values = (expected / 255).astype("f4")
    values[0, 0] = np.nan, -np.inf, -3e38
    values = np.moveaxis(values, -1, 0).copy() if planar else values
    data = imagecodecs.tiff_encode(values, photometric="rgb", planarconfig="separate" if planar else "contig")
    (tmp_path / "a.tif").write_bytes(data)
    assert distance(tmp_path / "a.tif", expected) == 0


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif", "heic"])
def test_a_profile_is_converted_to_srgb(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.new("RGB", (64, 64), RED_IN_P3).save(path, icc_profile=imagecodecs.cms_profile("rgb", **P3))
    assert distance(path, RED) < 3


def test_colour_codes_are_converted_to_srgb(tmp_path):
    image, chunks = Image.new("RGB", (64, 64), RED_IN_P3), PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([12, 13, 0, 1]))
    image.save(tmp_path / "a.png", pnginfo=chunks)
    image.save(tmp_path / "a.heic", color_primaries=12, transfer_characteristics=13, matrix_coefficients=6)
    image.save(avif := tmp_path / "a.avif")
    avif.write_bytes(avif.read_bytes().replace(b"nclx\0\x01", b"nclx\0\x0c"))
    assert max(distance(path, RED) for path in tmp_path.iterdir()) < 4


def test_a_camera_states_adobe_rgb_in_exif(tmp_path):
    exif = Image.Exif()
    exif[0x8769] = {0xA005: {1: "R03"}}
    Image.new("RGB", (8, 8), (219, 0, 0)).save(tmp_path / "a.jpg", exif=exif)
    assert distance(tmp_path / "a.jpg", RED) < 3


def test_a_grey_profile_applies_beneath_transparency(tmp_path):
    image = Image.new("LA", (2, 1), (55, 255))
    image.putpixel((1, 0), (0, 0))
    image.save(tmp_path / "a.png", icc_profile=imagecodecs.cms_profile("gray", gamma=1.0))
    assert distance(tmp_path / "a.png", [[[128], [255]]]) <= 1


def test_a_cmyk_profile_applies(tmp_path):
    """In this press, any full ink prints mid grey, and black prints black."""
    corners = bytes(x for n in range(16) for x in (0 if n & 1 else 137 if n else 255, 128, 128))
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + struct.pack(">9i", *(np.eye(3, dtype=int).ravel() << 16))
    table += bytes(range(256)) * 4 + corners + bytes(range(256)) * 3
    head = struct.pack(">I4xI12s12x4s88x", 144 + len(table), 0x2100000, b"prtrCMYKLab ", b"acsp")
    profile = head + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
    Image.new("CMYK", (8, 8), (255, 0, 0, 0)).save(tmp_path / "a.jpg", icc_profile=profile)
    assert distance(tmp_path / "a.jpg", 128) < 3


@pytest.mark.parametrize(
    "profile",
    [b"junk", imagecodecs.cms_profile("rgb", **P3)[:200], imagecodecs.cms_profile("gray", gamma=1.0),
     imagecodecs.cms_profile("srgb"),
     imagecodecs.cms_profile("rgb", **P3 | {"gamma": None}, transferfunction=np.full(8, 65535, "u2"))],
    ids=["junk", "cut", "for grey", "sRGB", "all white"],
)  # fmt: skip
def test_a_broken_or_srgb_profile_changes_nothing(tmp_path, profile):
    Image.new("RGB", (8, 8), RED_IN_P3).save(tmp_path / "a.png", icc_profile=profile)
    assert distance(tmp_path / "a.png", RED_IN_P3) == 0


@pytest.mark.parametrize("container", [False, True])
def test_jpeg_xl_in_grey_with_alpha_deep_and_animated(tmp_path, container):
    def saved(pixels, **options):
        (tmp_path / "a.jxl").write_bytes(imagecodecs.jpegxl_encode(pixels, usecontainer=container, **options))
        return tmp_path / "a.jxl"

    colour = np.dstack([RAMP, RAMP // 2, RAMP // 3])
    assert distance(saved(RAMP), RAMP[..., None]) == 0
    assert distance(saved(np.stack([colour, 255 - colour])), colour) == 0
    assert (read_alpha(saved(np.dstack([colour, RAMP]))) == (RAMP >= 128)).all()
    # imagecodecs marks deep pixels as linear light, of which 21.6% is mid grey.
    assert distance(saved(np.full((8, 8, 3), 221, np.uint16), bitspersample=10), 128) <= 1
    assert distance(saved(np.full((8, 8, 3), 0.216, np.float32)), 128) <= 1


@pytest.mark.parametrize("name", ["p3.jxl", "turned-profile.jxl", "turned-jpeg.jxl"])
def test_jpeg_xl_is_upright_and_in_srgb(name):
    """cjxl made these from one drawing in P3, which is red above and black below when upright."""
    pixels = read_photo(HERE / name).astype(int)
    assert upright_size(HERE / name) == (32, 64) == pixels.shape[1::-1]
    assert np.abs(pixels[8, 16] - RED).mean() < 6 and pixels[56, 16].max() < 6


def test_a_huge_or_cut_jpeg_xl_is_refused(tmp_path):
    side = 2 << 1 | (100_000 - 1) << 3  # not in eighths, and in 18 bits
    (tmp_path / "huge.jxl").write_bytes(b"\xff\x0a" + (side | 1 << 21 | 1 << 24).to_bytes(4, "little"))
    with pytest.raises(UserError, match="past the limit of 250 megapixels"):
        read_photo(tmp_path / "huge.jxl")
    whole = (HERE / "turned-jpeg.jxl").read_bytes()
    for length in range(1, len(whole) - 8, 7):
        (tmp_path / "cut.jxl").write_bytes(whole[:length])
        with pytest.raises(UserError, match=r"cut\.jxl"):
            read_photo(tmp_path / "cut.jxl")
