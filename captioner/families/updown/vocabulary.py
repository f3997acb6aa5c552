"""Words and their ids."""

from collections.abc import Iterable, Sequence

from synth.words.tokens import caption_words

BOUNDARY = 0  # starts and ends a caption, and pads it
UNKNOWN = 1  # stands for a rare word in training, and is never said
RESERVED = ("<boundary>", "<unknown>")


class Vocabulary:
    continuing: frozenset[int] = frozenset()

    def __init__(self, words: Sequence[str]) -> None:
        self.words = tuple(words)
        self._ids = {word: number for number, word in enumerate(self.words)}

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    def encode(self, caption: str) -> list[int]:
        return [self._ids.get(word) or UNKNOWN for word in caption_words(caption)]

    def spellings(self, phrase: str) -> list[tuple[int, ...]]:
        ids = tuple(self.encode(phrase))
        return [ids] if ids and UNKNOWN not in ids else []

    def text(self, ids: Iterable[int]) -> str:
        # The tokeniser splits "man's" and "isn't" in two.
        return " ".join(self.words[number] for number in ids).replace(" '", "'").replace(" n't", "n't")
