"""Which XMP fields hold a caption and its names, and whose text each one has.

A sidecar lists, in `psnoc:Written`, a hash of each text and keyword that psnoc put there. So on any machine psnoc can
renew or remove its own, and it does not bring back a keyword that the user took away.
"""

import hashlib
import re
import textwrap
from collections.abc import Callable, Mapping

from captioner.library.embedded import is_cameras_text
from captioner.library.xmp import Packet, storable

DESCRIPTIONS = ("dc:description", "tiff:ImageDescription")  # Immich prefers the second
ALT_TEXT, LONGEST_ALT_TEXT = "Iptc4xmpCore:AltTextAccessibility", 250
FLAT_KEYWORDS = "dc:subject"
SEPARATORS = {"lr:hierarchicalSubject": "|", "digiKam:TagsList": "/"}
KEYWORDS = (FLAT_KEYWORDS, *SEPARATORS)
RECORD = "psnoc:Written"
# The record also has these two, in the place of a field's name.
_SEEN = "seen"  # the photo had this description when psnoc wrote a caption, so it is no later edit
_COPIED = "copied"  # psnoc put this into dc:description, but the words are the user's


class Fields:
    def __init__(self, packet: Packet, embedded: Callable[[], Packet], wrote: Callable[[str], bool]) -> None:
        """`embedded` gives the photo's own metadata. `wrote` knows psnoc's captions if a program dropped the record."""
        self.packet, self._embedded, self._wrote = packet, embedded, wrote
        self._record = {*packet.text(RECORD).split()}

    def users_description(self) -> str:
        """The sidecar's, or else the photo's own: some programs save an edit there, which a caption would hide."""
        if own := self._users_in(self.packet):
            return own[0]
        in_photo = self._users_in(self._embedded())
        if any(map(self.packet.has, DESCRIPTIONS)):
            was_emptied = not any(map(self.packet.text, DESCRIPTIONS))
            in_photo = [text for text in in_photo if not (was_emptied or _mark(_SEEN, text) in self._record)]
        shown = self.packet.text(DESCRIPTIONS[0])
        return next(iter(in_photo), shown if _mark(_COPIED, shown) in self._record else "")

    def put_caption(self, caption: str) -> None:
        self._record |= {_mark(_SEEN, text) for text in map(self._embedded().text, DESCRIPTIONS) if text}
        for name in DESCRIPTIONS:
            self._put(name, caption)
        if not self._is_users(ALT_TEXT, self.packet.text(ALT_TEXT)):
            self._put(ALT_TEXT, caption)
        self._save_record()

    def follow_edit(self, description: str) -> None:
        """Editors change one field. psnoc's copies in the others would go on showing the old caption."""
        for name in (*DESCRIPTIONS, ALT_TEXT):
            if (text := self.packet.text(name)) and text != description and not self._is_users(name, text):
                self._put(name, description)
                if name == DESCRIPTIONS[0]:
                    self._record.add(_mark(_COPIED, description))
        self._save_record()

    def put_names(self, kinds: Mapping[str, str]) -> None:
        """Each name goes under its kind, as "Dog|Mochi", unless the user has a keyword for it."""
        others = self._users_keywords() if kinds else []
        for field in KEYWORDS:
            before, separator = self.packet.items(field), SEPARATORS.get(field)
            mine = [each for each in before if _mark(field, each) in self._record]
            items = [each for each in before if each not in mine]
            if not self.packet.has(field):  # programs read only the first list that they find, so each must be whole
                items = [*dict.fromkeys(separator.join(path) if separator else path[-1] for path in others)]
            leaves = {(each.rpartition(separator)[2] if separator else each).casefold() for each in items}
            wanted = [
                f"{_level(kind).capitalize()}{separator}{_level(name)}" if separator else storable(name)
                for name, kind in kinds.items()
                if leaves.isdisjoint({name.casefold(), _level(name).casefold()})
            ]
            added = [each for each in wanted if each in mine or _mark(field, each) not in self._record]
            if {*added} != {*mine}:
                self.packet.set_items(field, [*items, *added], "rdf:Seq" if separator == "/" else "rdf:Bag")
            self._record -= {_mark(field, each) for each in mine}
            self._record |= {_mark(field, each) for each in wanted}
        self._save_record()

    def _users_keywords(self) -> list[list[str]]:
        """Each as its levels, from the sidecar, or from the photo for a field that the sidecar lacks."""
        paths = list[list[str]]()
        for field in reversed(KEYWORDS):
            known = {level for path in paths for level in path}
            for item in (self.packet if self.packet.has(field) else self._embedded()).items(field):
                if _mark(field, item) not in self._record and (field in SEPARATORS or item not in known):
                    paths.append(item.split(SEPARATORS[field]) if field in SEPARATORS else [item])
        return paths

    def _users_in(self, packet: Packet) -> list[str]:
        return [text for name in DESCRIPTIONS if self._is_users(name, text := packet.text(name))]

    def _is_users(self, name: str, text: str) -> bool:
        return bool(text) and not (_mark(name, text) in self._record or is_cameras_text(text) or self._wrote(text))

    def _put(self, name: str, text: str) -> None:
        text, before = storable(_shortened(text) if name == ALT_TEXT else text), self.packet.text(name)
        if text != before:
            self.packet.set_text(name, text)
        self._record = self._record - {_mark(name, before)} | {_mark(name, text)}

    def _save_record(self) -> None:
        if (record := " ".join(sorted(self._record))) != self.packet.text(RECORD):
            self.packet.set_plain(RECORD, record)


def _mark(field: str, text: str) -> str:
    return hashlib.sha256(f"{field}={text}".encode()).hexdigest()[:10]


def _level(text: str) -> str:
    """Without what would divide a keyword. darktable also cuts one at a comma."""
    return re.sub(r"[|/\\]", "-", storable(text).replace(",", ""))


def _shortened(text: str) -> str:
    """To its first sentences, or else its first words."""
    if len(text) <= LONGEST_ALT_TEXT:
        return text
    if sentences := re.match(r"(?s).{40,}([.!?](?=\s)|[。！？](?=.))", text[: LONGEST_ALT_TEXT + 1]):
        return sentences[0]
    return textwrap.wrap(text, LONGEST_ALT_TEXT - 1)[0] + "…"
