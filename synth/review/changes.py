"""Which words a rewrite changed."""

from difflib import SequenceMatcher
from typing import NamedTuple

from synth.words.tokens import plain_words


class MarkedWord(NamedTuple):
    text: str  # as written, with its punctuation
    plain: str  # as groups and search see it
    changed: bool


def marked_changes(before: str, after: str) -> tuple[list[MarkedWord], list[MarkedWord]]:
    """The words of both captions. A difference in case or punctuation alone is no change."""
    written = before.split(), after.split()
    old, new = ([" ".join(plain_words(word)) for word in words] for words in written)
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()

    def marked(side: int, plain: list[str]) -> list[MarkedWord]:
        same = {block[side] + offset for block in blocks for offset in range(block.size)}
        return [MarkedWord(word, plain[at], at not in same) for at, word in enumerate(written[side])]

    return marked(0, old), marked(1, new)
