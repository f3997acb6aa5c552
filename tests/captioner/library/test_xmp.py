"""ExifTool stands for the photo managers: it writes their sidecars, and reads psnoc's."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from captioner.index.store import Index
from captioner.library.descriptions import Description
from captioner.library.updating import write_captions
from captioner.library.xmp_files import XmpFiles
from tests.captioner.library.conftest import caption, counts, table

pytestmark = pytest.mark.usefixtures("engine")
SIDECAR = Path("pics/a.png.xmp")
TEXTS = ("XMP-dc:Description", "XMP-tiff:ImageDescription", "XMP-iptcCore:AltTextAccessibility")
KEYWORDS = ("XMP-dc:Subject", "XMP-lr:HierarchicalSubject", "XMP-digiKam:TagsList")
DARKTABLE = """<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="XMP Core 4.4.0-Exiv2">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:darktable="http://darktable.sf.net/"
    xmp:Rating="4" xmp:Label="Café&#xA;two" darktable:history_end="1">
   <!-- a note -->
   <darktable:history>
    <rdf:Seq><rdf:li darktable:operation="exposure" darktable:params="00ff"/></rdf:Seq>
   </darktable:history>
  </rdf:Description>
  <rdf:Description rdf:about="" xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:d="http://purl.org/dc/elements/1.1/">
   <d:subject><rdf:Bag><rdf:li>Places</rdf:li><rdf:li>Rome</rdf:li><rdf:li>summer</rdf:li></rdf:Bag></d:subject>
   <lr:hierarchicalSubject><rdf:Bag><rdf:li>Places|Rome</rdf:li></rdf:Bag></lr:hierarchicalSubject>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>""".encode()


def exiftool(*arguments):
    if not shutil.which("exiftool"):
        pytest.skip("needs ExifTool")
    return subprocess.run(["exiftool", *map(str, arguments)], capture_output=True, check=True).stdout


def read(path=SIDECAR):
    [tags] = json.loads(exiftool("-json", "-G1", "-struct", "-XMP:all", "-warning", path))
    assert "ExifTool:Warning" not in tags
    return tags


def change(path, *assignments):
    exiftool("-overwrite_original", *assignments, path)


def fields(names, path=SIDECAR):
    return [*map(read(path).get, names)]


def write(text, *names, photo="pics/a.png", overwrite=False):
    with Index.opened(None) as index:
        into = XmpFiles(index, overwrite, dict.fromkeys(names, "dog"))
        return write_captions(lambda due: [Description(each, text, [*names]) for each in due], index, [into], [photo])


def test_a_folder_gets_sidecars_once_and_its_photos_do_not_change(engine):
    photos = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path("pics").rglob("*.png")}
    assert counts("pics", "--xmp") == (3, 0, 0)
    assert fields(TEXTS) == [engine.caption_of(1)] * 3
    saved = SIDECAR.stat().st_mtime_ns
    assert (counts("pics", "--xmp"), SIDECAR.stat().st_mtime_ns) == ((0, 3, 0), saved)
    assert photos == {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in photos}


def test_the_captions_stay_psnocs_without_the_index_or_without_the_record(engine, user_data):
    caption("pics", "--xmp")
    shutil.rmtree(user_data)
    engine.fingerprint = "two"
    assert counts("pics", "--xmp") == (3, 0, 0)
    change(SIDECAR, "-XMP-psnoc:all=")
    assert b"psnoc" not in SIDECAR.read_bytes()
    engine.fingerprint = "three"
    assert (counts("pics", "--xmp"), fields(TEXTS)) == ((3, 0, 0), [engine.caption_of(1)] * 3)


def test_another_programs_fields_stay_and_no_keyword_is_hidden():
    SIDECAR.write_bytes(DARKTABLE)
    before = {key: value for key, value in read().items() if key not in KEYWORDS}
    write(text := 'Mochi & <b>"犬"</b>.', "Mochi")
    assert read().items() >= before.items() and b"a note" in SIDECAR.read_bytes()
    assert b"<d:description" in SIDECAR.read_bytes()  # Exiv2 refuses a second prefix for a namespace
    assert fields((*TEXTS, *KEYWORDS)) == [
        *[text] * 3,
        ["Places", "Rome", "summer", "Mochi"],
        ["Places|Rome", "Dog|Mochi"],
        ["Places/Rome", "summer", "Dog/Mochi"],
    ]


def test_keywords_follow_the_names_and_respect_the_user():
    write("Two dogs.", "Mochi", "AC/DC, Jr|2")
    assert fields(KEYWORDS)[::2] == [["Mochi", "AC/DC, Jr|2"], ["Dog/Mochi", "Dog/AC-DC Jr-2"]]
    change(SIDECAR, "-Subject+=Rex", "-HierarchicalSubject+=Family|Rex", "-TagsList-=Dog/Mochi")
    write("Two dogs.", "Mochi", "Rex")
    assert fields(KEYWORDS) == [["Rex", "Mochi"], ["Family|Rex", "Dog|Mochi"], ["Dog/Rex"]]
    write("Two dogs.")
    assert fields(KEYWORDS) == [["Rex"], ["Family|Rex"], None]


@pytest.mark.parametrize("edited", TEXTS[:2])
def test_an_edited_description_is_the_users_in_every_field(edited, engine):
    caption("pics", "--xmp")
    engine.fingerprint = "two"
    for text in ("Mine", "Mine, again"):
        change(SIDECAR, f"-{edited}={text}")
        assert (counts("pics", "--xmp")[2], fields(TEXTS)) == (1, [text] * 3)
    assert engine.seen == 5
    assert (counts("pics", "--xmp", "--overwrite"), fields(TEXTS)) == ((1, 2, 0), [engine.caption_of(1)] * 3)


def test_a_photo_with_the_users_description_still_gets_its_names():
    exiftool("-Description-de=Mein Hund", SIDECAR)
    assert write("Mochi.", "Mochi").kept == 1
    assert fields(("XMP-dc:Description-de", *TEXTS, KEYWORDS[0])) == ["Mein Hund", None, None, None, ["Mochi"]]
    write("Mochi.", "Mochi", overwrite=True)
    assert fields(("XMP-dc:Description-de", TEXTS[0])) == ["Mein Hund", "Mochi."]


def test_an_edit_during_the_run_and_the_users_alt_text_are_kept(engine):
    exiftool("-AltTextAccessibility=For a reader", "pics/b.png.xmp")
    engine.meanwhile = lambda: engine.seen or exiftool("-XMP-dc:Description=Mine", SIDECAR)
    assert counts("pics", "--xmp", "--overwrite") == (2, 0, 1)
    assert fields(TEXTS)[0] == "Mine" and fields(TEXTS, "pics/b.png.xmp")[1:] == [engine.caption_of(2), "For a reader"]


@pytest.mark.parametrize("text", ["A dog runs on the long beach at noon. " * 9, "dog " * 99, "犬" * 300])
def test_alt_text_is_at_most_250_characters(text):
    write(text.strip())
    description, _, alt = fields(TEXTS)
    assert description == text.strip() and 200 < len(alt) <= 250 and text.startswith(alt.rstrip("…"))


def test_a_new_sidecar_hides_nothing_that_the_photo_holds():
    Image.open("pics/a.png").save(photo := "a.jpg")
    own = "-IPTC:Keywords=café", "-XPKeywords=sea;sun", "-HierarchicalSubject=Places|Rome", "-XMP:Rating=5"
    change(photo, *own, "-XMP-crs:Exposure2012=1", "-XMP:CreateDate=2020:01:01", "-ImageDescription=SONY DSC")
    assert write("Mochi.", "Mochi", photo=photo).captioned == 1
    tags = read("a.jpg.xmp")
    assert tags["XMP-digiKam:TagsList"] == ["Places/Rome", "café", "sea", "sun", "Dog/Mochi"]
    assert tags["XMP-xmp:Rating"] == 5 and not {"XMP-crs:Exposure2012", "XMP-xmp:CreateDate"} & tags.keys()


@pytest.mark.parametrize("field", ["XMP-dc:Description", "IPTC:Caption-Abstract", "EXIF:ImageDescription"])
def test_a_description_in_the_photo_is_the_users(field):
    Image.open("pics/a.png").save(photo := "a.jpg")
    change(photo, f"-{field}=At the café")
    assert write("A dog.", photo=photo).kept == 1 and not Path("a.jpg.xmp").exists()
    write("Mochi.", "Mochi", photo=photo)
    assert fields(TEXTS, "a.jpg.xmp") == ["At the café", None, None]


def test_a_caption_does_not_hide_what_the_user_later_types_into_the_photo():
    Image.open("pics/a.png").save(photo := "a.jpg")

    def shown_after(text, **options):
        write(text, photo=photo, **options)
        [shown] = {*fields(TEXTS, "a.jpg.xmp")}
        return shown

    write("A dog.", photo=photo)
    change(photo, "-XMP-dc:Description=A dog.")  # a manager copied the sidecar into the photo
    assert [shown_after("A cat."), shown_after("A cat.")] == ["A cat."] * 2
    for text in ("Mine", "Mine, again"):
        change(photo, f"-XMP-dc:Description={text}")
        assert [shown_after("A cat."), shown_after("A cat.")] == [text] * 2
    assert [shown_after("A cat.", overwrite=True), shown_after("A fox.")] == ["A cat.", "A fox."]


def test_an_edit_outlives_the_field_that_it_was_made_in():
    write("A dog.")
    for assignment in ("=Mine", "="):
        change(SIDECAR, f"-{TEXTS[1]}{assignment}")
        assert write("A dog.").kept == 1
    assert fields(TEXTS)[0] == "Mine"


def test_a_sidecar_named_as_lightroom_does_is_merged_unless_a_raw_file_shares_it(engine):
    for name in "ab":
        Path(f"pics/{name}.xmp").write_bytes(DARKTABLE)
    Path("pics/b.NEF").touch()
    caption("pics", "--xmp")
    assert not SIDECAR.exists() and fields(TEXTS, "pics/a.xmp")[0] == engine.caption_of(1)
    assert Path("pics/b.xmp").read_bytes() == DARKTABLE and b"exposure" not in Path("pics/b.png.xmp").read_bytes()
    assert fields((TEXTS[0], "XMP-xmp:Rating"), "pics/b.png.xmp") == [engine.caption_of(2), 4]


@pytest.mark.parametrize(
    "content", [DARKTABLE[:400], b"\0\1", b"<html/>", DARKTABLE.replace(b"?>", b'?><!DOCTYPE x [<!ENTITY a "b">]>')]
)
def test_a_file_that_is_not_xmp_is_named_and_left_alone(content):
    SIDECAR.write_bytes(content)
    assert "a.png.xmp is not XMP" in caption("pics", "--xmp", "--overwrite", status=1).stderr
    assert SIDECAR.read_bytes() == content and Path("pics/b.png.xmp").exists()


def test_a_sidecar_that_was_left_behind_follows_its_photo_and_no_other_moves(engine):
    SIDECAR.write_bytes(DARKTABLE)
    caption("pics", "--xmp")
    Path("pics/a.png").rename("pics/trip/d.png")
    for suffix in (".png", ".png.xmp"):
        for old, new in (("b", "x"), ("trip/c", "b"), ("x", "trip/c")):
            Path(f"pics/{old}{suffix}").rename(f"pics/{new}{suffix}")
    assert counts("pics", "--xmp") == (0, 3, 0)
    assert not SIDECAR.exists() and b"exposure" in Path("pics/trip/d.png.xmp").read_bytes()


def test_one_run_fills_every_destination(engine):
    Path("pics/a.txt").write_text("Mine")
    assert (counts("pics", "--xmp", "--txt", "--out", "c.csv"), engine.seen) == ((3, 0, 0), 3)
    assert table()[0][1] == fields(TEXTS)[0] == engine.caption_of(1)
    assert counts("pics", "--xmp", "--txt", "--out", "c.csv") == (0, 2, 1)
