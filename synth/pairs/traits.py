"""What pairs can have in common: a host, a donor, a word. Groups, search and the learning queue go by these."""

import json
import struct
import zlib
from collections.abc import Iterable, Sequence

from synth.data.records import PhotoId, Rect
from synth.pairs.records import Pair, PairCaption, Paste
from synth.words.tokens import plain_words


def host_key(pair: Pair) -> str:
    return json.dumps(pair.host_id)


def donor_key(paste: Paste) -> str:
    return json.dumps([paste.donor_id, [float(side) for side in paste.donor_box]])


def word_key(novel: str, word: str) -> str:
    """A word offends beside one object only: a zebra may graze, and a bus may not."""
    return json.dumps([novel, word])


def parse_donor_key(key: str) -> tuple[PhotoId, Rect]:
    photo_id, box = json.loads(key)
    return photo_id, Rect(*box)


def source_keys(pair: Pair) -> set[tuple[str, str]]:
    """(kind, key) of each group that the pair suggests: its host, its donors and its offending words."""
    return {
        ("host", host_key(pair)),
        *(("donor", donor_key(paste)) for paste in pair.pastes),
        *(("word", word_key(pair.novel, word)) for word in offending_words(pair)),
    }


def offending_words(pair: Pair) -> list[str]:
    """The words of its captions that the noise score blames, worst first."""
    worst_first = sorted(pair.signals, key=lambda signal: -signal.strength)
    blamed = dict.fromkeys(word for signal in worst_first for word in plain_words(signal.word or ""))
    written = words_of(pair.captions) if blamed else []
    return [word for word in blamed if word in written]


def words_of(captions: Iterable[PairCaption]) -> list[str]:
    return sorted({word for caption in captions for word in plain_words(caption.text)})


def trait_hashes(pair: Pair, words: Sequence[str]) -> bytes:
    """The pair's traits as little-endian 32-bit hashes, which load without parsing. A word's is odd."""
    traits = {
        f"novel {pair.novel}",
        f"swap {pair.candidate} {pair.novel}",
        *(f"{kind} {key}" for kind, key in source_keys(pair)),
        *(f"signal {signal.kind}" for signal in pair.signals),
        *(f"strong signal {signal.kind}" for signal in pair.signals if signal.strength >= 0.5),
    }
    hashes = {zlib.crc32(trait.encode()) & ~1 for trait in traits}
    hashes |= {zlib.crc32(f"{pair.novel} {word}".encode()) | 1 for word in words}
    return struct.pack(f"<{len(hashes)}I", *sorted(hashes))
