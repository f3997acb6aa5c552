"""Two ways to split a caption into words: for counting and searching them, and for training."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

_STRAIGHT = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": " - "})
_NOT_PLAIN = re.compile(r"[^\w ]|_")
# Treebank splits off only a text's last full stop, and keeps "black/white" whole.
_INNER_PUNCTUATION = re.compile(r"(?<!\d)\.|\.(?!\d)|[/\\_*|=+~^]")
_ALPHANUMERIC = re.compile(r"[^\W_]")


def one_line(text: str) -> str:
    """Make every kind of break a single space, and curly quotes straight."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_STRAIGHT)
    return " ".join(text.replace("|||", " ").split())


def folded(text: str) -> str:
    """One line in lower case, without accents."""
    text = one_line(text)
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if unicodedata.category(c) not in ("Mn", "Cf"))
    return text.lower()


def plain_text(text: str) -> str:
    """Lower case, with all but letters, digits and spaces deleted."""
    return _NOT_PLAIN.sub("", folded(text))


def plain_words(text: str) -> list[str]:
    return plain_text(text).split()


def caption_words(text: str) -> list[str]:
    """Words as the captioner learns them: Treebank tokens in lower case, without punctuation."""
    tokens = _treebank()(_INNER_PUNCTUATION.sub(" ", folded(text)))
    return [token if token == "'s" else token.strip("-'") for token in tokens if _ALPHANUMERIC.search(token)]


@cache
def _treebank() -> Callable[[str], list[str]]:
    from nltk.tokenize import TreebankWordTokenizer  # takes a second or more, so only when needed

    tokenize: Callable[[str], list[str]] = TreebankWordTokenizer().tokenize
    return tokenize
