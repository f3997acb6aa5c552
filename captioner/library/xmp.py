"""An XMP packet. It reads and sets text and lists, in any of RDF's spellings, and keeps all else as it is."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from lxml import etree

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "psnoc": "urn:psnoc:xmp:1.0/",
}
DEFAULT_LANGUAGE = "x-default"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EMPTY = f"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>""".encode()


class NotXmp(ValueError):
    pass


class Packet:
    """A property goes by its usual prefix, such as "dc:subject", whichever prefix the packet has for it."""

    def __init__(self, data: bytes | None = None) -> None:
        data = data if data and data.strip() else _EMPTY
        try:
            self._tree = etree.fromstring(data, etree.XMLParser(resolve_entities=False)).getroottree()
        except etree.XMLSyntaxError as error:
            raise NotXmp(error.msg) from None
        self._rdf: Any = next(self._tree.iter(_tag("rdf:RDF")), None)
        if self._rdf is None or self._tree.docinfo.doctype:
            raise NotXmp("it has no rdf:RDF" if self._rdf is None else "it has a DOCTYPE")
        self._has_declaration = b"<?xml" in data[:8]
        if not self._descriptions():
            _add(self._rdf, "rdf:Description").set(_tag("rdf:about"), "")

    def data(self) -> bytes:
        return bytes(etree.tostring(self._tree, encoding="UTF-8", xml_declaration=self._has_declaration)) + b"\n"

    def has(self, name: str) -> bool:
        return self._element(name) is not None or any(_tag(name) in each.attrib for each in self._descriptions())

    def items(self, name: str) -> list[str]:
        """Those of a list that are not blank. A plain text counts as a list of one."""
        if (element := self._element(name)) is None:
            texts = [each.get(_tag(name), "") for each in self._descriptions()]
        else:
            items = sorted(element.iter(_tag("rdf:li")), key=lambda item: item.get(_LANGUAGE) != DEFAULT_LANGUAGE)
            texts = [*map(_text_in, items or [element])]
        return [text.strip() for text in texts if text.strip()]

    def text(self, name: str) -> str:
        """In the default language, or else in the first."""
        return next(iter(self.items(name)), "")

    def set_text(self, name: str, text: str) -> None:
        """In the default language. Translations stay."""
        items = (choices := self._list(name, "rdf:Alt", replace=True)).findall(_tag("rdf:li"))
        item = next((each for each in items if each.get(_LANGUAGE, DEFAULT_LANGUAGE) == DEFAULT_LANGUAGE), None)
        if item is None:
            choices.insert(0, item := _add(choices, "rdf:li"))
        del item[:]
        item.set(_LANGUAGE, DEFAULT_LANGUAGE)
        item.text = storable(text)

    def set_plain(self, name: str, text: str) -> None:
        self.remove(name)
        _add(self._descriptions()[0], name).text = text

    def set_items(self, name: str, texts: Sequence[str], kind: str = "rdf:Bag") -> None:
        if not texts:
            return self.remove(name)
        del (items := self._list(name, kind))[:]
        for text in texts:
            _add(items, "rdf:li").text = storable(text)

    def remove(self, name: str) -> None:
        self.keep_only(lambda namespace, local: f"{{{namespace}}}{local}" != _tag(name))

    def keep_only(self, is_kept: Callable[[str, str], bool]) -> None:
        """`is_kept` gets each property's namespace and local name."""
        for description in self._descriptions():
            for key in [*description.attrib]:
                if (name := etree.QName(key)).namespace != NAMESPACES["rdf"] and not is_kept(*_parts(name)):
                    del description.attrib[key]
            for element in description.findall("*"):
                if not is_kept(*_parts(etree.QName(element))):
                    description.remove(element)

    def _descriptions(self) -> list[Any]:
        return [*self._rdf.iterchildren(_tag("rdf:Description"))]

    def _elements(self, name: str) -> Iterator[Any]:
        return (element for each in self._descriptions() for element in each.iterchildren(_tag(name)))

    def _element(self, name: str) -> Any:
        return next(self._elements(name), None)

    def _list(self, name: str, kind: str, replace: bool = False) -> Any:
        """The property's list, or a new one of that kind in the place of a plain text."""
        element = self._element(name)
        kinds = [kind] if replace else ["rdf:Bag", "rdf:Seq"]
        if element is not None and (found := next(element.iterchildren(*map(_tag, kinds)), None)) is not None:
            return found
        self.remove(name)
        return _add(_add(self._descriptions()[0], name), kind)


def storable(text: str) -> str:
    return _NOT_IN_XML.sub("", text).strip()


def _tag(name: str) -> str:
    prefix, local = name.split(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def _parts(name: Any) -> tuple[str, str]:
    return name.namespace or "", name.localname


def _text_in(element: Any) -> str:
    return "".join(element.itertext())


def _add(parent: Any, name: str) -> Any:
    """A last child, on a line of its own."""
    usual, depth = name.partition(":")[0], len([*parent.iterancestors()])
    # Exiv2, which digiKam and darktable use, refuses a packet that has two prefixes for one namespace.
    in_use = parent.xpath("//namespace::*[. = $uri]", uri=NAMESPACES[usual])
    prefix = next((each for each, _ in in_use if each), usual)
    if len(parent):
        parent[-1].tail = "\n" + " " * (depth + 1)
    else:
        parent.text = "\n" + " " * (depth + 1)
    child = etree.SubElement(parent, _tag(name), nsmap={prefix: NAMESPACES[usual]})
    child.tail = "\n" + " " * depth
    return child
