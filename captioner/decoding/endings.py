"""The post-processing of `sol2`: a caption does not end on a word such as "with" or "a"."""

from collections.abc import Collection, Sequence

from captioner.families.protocol import Tokenizer
from synth.words.tokens import plain_words

BAD_ENDINGS = frozenset({"with", "in", "on", "of", "a", "at", "to", "for", "an", "this", "his", "her", "that", "the"})


def ends_badly(caption: str, endings: Collection[str] = BAD_ENDINGS) -> bool:
    return any(word in endings for word in plain_words(caption)[-1:])


def stripped(caption: Sequence[int], tokenizer: Tokenizer, endings: Collection[str] = BAD_ENDINGS) -> list[int]:
    kept = list(caption)
    while ends_badly(tokenizer.text(kept), endings):
        kept.pop()
    return kept
