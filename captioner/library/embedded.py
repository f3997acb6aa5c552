"""What a photo's own file says of it. Photo managers prefer a sidecar, so a new one must not hide this."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from captioner.library.xmp import NAMESPACES, NotXmp, Packet

# What people add to a photo. Develop settings are left out, since an exported picture has them applied already.
_DESCRIPTIVE = {
    *(NAMESPACES[prefix] for prefix in ("dc", "Iptc4xmpCore", "lr", "digiKam", "psnoc")),
    "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "http://ns.adobe.com/photoshop/1.0/",
    "http://ns.adobe.com/xap/1.0/rights/",
    "http://ns.microsoft.com/photo/1.0/",
    "http://ns.microsoft.com/photo/1.2/",
    "http://www.metadataworkinggroup.com/schemas/regions/",
}
_ALSO_DESCRIPTIVE = re.compile(r"Rating|Label|ImageDescription|DateTimeOriginal|CreateDate|GPS\w+")
_CAMERAS_TEXT = re.compile(r"[A-Z\d _-]*(DIGITAL (STILL )?CAMERA|CAMERA PICTURES|\bDSC)|DCIM[\\/]\S*")
_IPTC_KEYWORDS, _IPTC_CAPTION = (2, 25), (2, 120)
_EXIF_DESCRIPTION, _WINDOWS_KEYWORDS = 0x010E, 0x9C9E


def is_descriptive(namespace: str, name: str) -> bool:
    return namespace in _DESCRIPTIVE or _ALSO_DESCRIPTIVE.fullmatch(name) is not None


def is_cameras_text(description: str) -> bool:
    """Such as "OLYMPUS DIGITAL CAMERA", which editors then copy into XMP."""
    return _CAMERAS_TEXT.fullmatch(description) is not None


def embedded_packet(photo: str) -> Packet:
    """The descriptive part of its XMP, with the caption and the keywords that it has only in IPTC or EXIF.

    Dates and places are left out: EXIF has them more exactly, and is read beside a sidecar.
    """
    xmp, iptc, exif = _metadata(photo)
    try:
        packet = Packet(xmp.strip(b"\0"))
    except NotXmp:
        packet = Packet()
    packet.keep_only(lambda space, name: is_descriptive(space, name) and not re.search("^GPS|Date|^date$", name))
    older = [*_texts(iptc.get(_IPTC_KEYWORDS))]
    if isinstance(windows := exif.get(_WINDOWS_KEYWORDS), bytes):
        older += windows.decode("utf-16-le", errors="ignore").strip("\0").split(";")
    if older := [*filter(None, map(str.strip, older))]:
        packet.set_items("dc:subject", [*dict.fromkeys([*packet.items("dc:subject"), *older])])
    # Phones leave codes such as "dav" or "default" in EXIF's description.
    typed = [each for each in _texts(exif.get(_EXIF_DESCRIPTION)) if not re.fullmatch(r"[a-z\d_]+", each)]
    if not packet.text("dc:description") and (captions := [*_texts(iptc.get(_IPTC_CAPTION)), *typed]):
        packet.set_text("dc:description", captions[0])
    return packet


def _metadata(photo: str) -> tuple[bytes, dict[Any, Any], dict[int, Any]]:
    """Metadata can be wrong in any way, and none of them stops a photo."""
    from PIL import Image, IptcImagePlugin

    from synth.data.image_files import open_image

    xmp, iptc, exif = b"", dict[Any, Any](), dict[int, Any]()
    with suppress(Exception), Path(photo).open("rb") as file:
        image = open_image(file)
        with suppress(Exception):
            exif = dict(Image.Image.getexif(image))  # a PNG's own method would decode its pixels
        found = image.info.get("xmp") or b""
        xmp = found if isinstance(found, bytes) else found.encode()
        iptc = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
    return xmp, iptc, exif


def _texts(values: object) -> list[str]:
    """These fields are in UTF-8 or in a Western code page, and seldom say which. Pillow reads EXIF's as Latin-1."""
    texts = []
    for value in values if isinstance(values, list) else [values]:
        if isinstance(data := value.encode("latin-1", errors="replace") if isinstance(value, str) else value, bytes):
            try:
                texts.append(data.decode())
            except UnicodeDecodeError:
                texts.append(data.decode("cp1252", errors="replace"))
    return [text for text in (each.strip("\0 \t\r\n") for each in texts) if text]
