"""Pascal VOC's boxes: an XML file for each photo."""

import re
from xml.etree import ElementTree

from synth.core.errors import UserError
from synth.core.text_files import read_text
from synth.data.readers import split_lists
from synth.data.readers.folder import CocoBuilder, Folder, without_suffix

_XML_FOLDER = re.compile(r"^(|.*/)(?:annotations?|labels|xmls?)/", re.IGNORECASE)


def find(folder: Folder) -> list[str]:
    files = [file for file in folder.files if file.lower().endswith(".xml")]
    # The first few tell VOC from other XML, such as CVAT's, whose root is <annotations>.
    if not any(
        re.search(rb"<annotation[\s>]", (folder.root / file).read_bytes()[:4000].replace(b"\0", b""))
        for file in files[:5]
    ):
        return []
    return files


def read(files: list[str], found: CocoBuilder) -> None:
    root, photos = found.folder.root, {}
    for file in files:
        with found.problems.catching("unreadable-file"):
            try:
                document = ElementTree.fromstring(read_text(root / file).lstrip())
                if document.tag == "annotation" and (photo := _photo(file, document, found)):
                    _take(document, photo, found)
                    photos[file] = photo
            except (ElementTree.ParseError, ValueError, LookupError, OverflowError) as error:
                raise UserError(f"{root / file} is not Pascal VOC XML: {error}. Export it again.") from None
    split_lists.read_voc(photos, found)


def _photo(file: str, document: ElementTree.Element, found: CocoBuilder) -> str | None:
    """By the XML's own name first, since <filename> is seldom changed when a photo is renamed."""
    stem = without_suffix(file)
    stems = [stem, *(_XML_FOLDER.sub(rf"\1{name}/", stem) for name in ("JPEGImages", "images"))]
    photos, named = next(filter(None, map(found.folder.photos_of, stems)), []), document.findtext("filename", "")
    return photos[0] if len(photos) == 1 else found.photo_called(named or stem, file)


def _take(document: ElementTree.Element, photo: str, found: CocoBuilder) -> None:
    width, height = (round(float(document.findtext(f"size/{side}") or 0)) for side in ("width", "height"))
    if width and height:
        found.sizes[photo] = width, height
    for thing in document.iterfind("object[bndbox]"):
        left, top, right, bottom = (
            float(thing.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")
        )
        if not (name := thing.findtext("name", "").strip()):
            raise ValueError("an object has no name")
        found.box(photo, name, [left - 1, top - 1, right - left + 1, bottom - top + 1])  # VOC counts pixels from 1
