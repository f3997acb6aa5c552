"""The base model's own tokenizer, with one added token for each new word."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from captioner.families.vlm.base import ChatTemplate
from captioner.families.vlm.sentences import bare, capitalised, sentence

_INSIDE = "a"  # a word after which text is encoded or decoded as it is inside a caption
_STOP = re.compile(r" ?[.!?]|.*\n", re.DOTALL)


class SubwordTokenizer:
    def __init__(self, tokenizer: Any, template: ChatTemplate) -> None:
        self._base, self._template = tokenizer, template
        self.base_size = len(tokenizer)
        self.words: list[str] = []  # their tokens follow the base's
        self.verbatim = False  # an answer to a user's prompt is not tidied into a caption
        self.full_stop = self._after(_INSIDE, ".")[0]

    def encode(self, caption: str) -> list[int]:
        text = bare(caption)
        has_token = self._template.lead and text.partition(" ")[0].lower() in self.words
        opening = text[0].lower() + text[1:] if has_token else capitalised(text)
        return self._after(self._template.last_words, self._template.lead + opening)

    def text(self, ids: Iterable[int]) -> str:
        text = self._base.decode(list(ids), clean_up_tokenization_spaces=False)
        return " ".join(text.split()) if self.verbatim else sentence(text)

    def spellings(self, phrase: str) -> list[tuple[int, ...]]:
        ids = tuple(self._after(_INSIDE, f" {phrase}"))
        return [ids] if ids and set(ids).isdisjoint(self.banned) else []

    def add(self, words: Sequence[str]) -> None:
        from tokenizers import AddedToken

        self._base.add_tokens([AddedToken(f" {word}", normalized=False) for word in words])
        self.words += words

    @cached_property
    def continuing(self) -> frozenset[int]:
        # U+FFFD is how a part of a character's bytes is decoded.
        firsts = ((token, text[0]) for token, text in enumerate(self._texts) if text)
        return frozenset(t for t, first in firsts if unicodedata.category(first)[0] in "LMN" or first == "\ufffd")

    @cached_property
    def stops(self) -> list[int]:
        """The tokens that close a sentence or a line."""
        return [token for token, text in enumerate(self._texts) if _STOP.match(text)]

    @cached_property
    def banned(self) -> list[int]:
        added = self._base.added_tokens_decoder
        return sorted(token for token, each in added.items() if each.special or token == self._template.end)

    @cached_property
    def _texts(self) -> list[str]:
        anchor = self._ids(_INSIDE)
        rows = [anchor, *([*anchor, token] for token in range(self.base_size))]
        opening, *texts = self._base.batch_decode(rows, clean_up_tokenization_spaces=False)
        return [text.removeprefix(opening) for text in texts]

    def _after(self, context: str, text: str) -> list[int]:
        return self._ids(context + text)[len(self._ids(context)) :]

    def _ids(self, text: str) -> list[int]:
        """A caption that says "<image>" stays text."""
        return list(self._base.encode(text, add_special_tokens=False, split_special_tokens=True))
