"""The tokens that COCO's caption scores count: Stanford's PTB tokens, in lower case and less punctuation.

Published scores depend on that tokeniser's habits, so the ones that occur in captions are kept: brackets become
words such as "-lrb-", and abbreviations keep their full stop.
"""

import re
import unicodedata
from functools import lru_cache

_PLAIN = str.maketrans(
    {"‘": "'", "’": "'", "‛": "'", "“": '"', "”": '"', "„": '"', "–": " -- ", "—": " -- ", "‐": "-", "\u00ad": ""}
)
_RENAMED = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}
_PUNCTUATION = frozenset("'\"`.?!,:;-")
_ABBREVIATIONS = (
    "mr|mrs|ms|dr|prof|st|mt|ft|ave|blvd|rd|jr|sr|bros|inc|co|corp|ltd|dept|etc|vs|sq"
    "|jan|feb|mar|apr|jun|jul|aug|sep|sept|oct|nov|dec"
)
_LETTER, _ALNUM = r"[^\W\d_]", r"[^\W_]"
_PART = rf"(?:[dol]'(?={_ALNUM}{{2}}))?{_ALNUM}+"
_TOKEN = re.compile(
    "|".join(
        [
            rf"(?:can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b)|{_LETTER}+(?=n't\b))",
            r"n't\b|'(?:s|m|d|re|ve|ll|em|[2-9]0s)\b|'n'|'n\b|'\d\d$",
            rf"{_ALNUM}[a-z0-9.,]*(?:-{_ALNUM}+)+(?![/_]|{_ALNUM}|'{_LETTER}{{3}})",
            rf"[a-z](?:\.[a-z])*\.(?!{_LETTER})|(?:{_ABBREVIATIONS})\.(?!{_LETTER})",
            rf"{_LETTER}{_ALNUM}*(?:[.!?]{_LETTER}{_ALNUM}*)+",
            r"[-+]?\d*(?:[.:,]\d+)+|[-+]\d+",
            rf"{_PART}\.(?=[,;:])",
            rf"{_PART}(?:[-_/]{_PART})*",
            rf"[#@]{_LETTER}+|[?!]+|\*+|_+|\.+|-+|\S",
        ]
    )
)


def scoring_tokens(caption: str) -> list[str]:
    """Tokenise a caption. Line breaks, `|||`, capitals, curly quotes and accents make no difference."""
    if not caption.isascii():
        decomposed = unicodedata.normalize("NFKD", caption.translate(_PLAIN))
        caption = "".join(mark for mark in decomposed if unicodedata.category(mark) not in ("Mn", "Cf"))
    return [token for word in caption.replace("|||", " ").lower().split() for token in _word_tokens(word)]


@lru_cache(maxsize=1 << 16)
def _word_tokens(word: str) -> tuple[str, ...]:
    tokens = (token for token in _TOKEN.findall(word) if token not in _PUNCTUATION and token.strip(".-"))
    return tuple(_RENAMED.get(token, token) for token in tokens)
