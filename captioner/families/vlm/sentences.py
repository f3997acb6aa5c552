"""A caption as the model learns it, and as a reader gets it."""

import re

from synth.words.tokens import one_line

_PICTURE = r"(?:the|this) (?:image|picture|photo|photograph)"
_SEEING = r"(?:(?:we|I|you) (?:can )?(?:see|observe)|there (?:is|are))"
_PREAMBLE = re.compile(
    rf"^(?:{_PICTURE} (?:shows|depicts|features|displays|captures|contains|is of)|in {_PICTURE},?(?: {_SEEING})?),? ",
    re.IGNORECASE,
)


def bare(caption: str) -> str:
    """One line without its full stop. A caption typed all in capitals is put in lower case."""
    line = one_line(caption).rstrip(".!? ")
    return line.lower() if line.isupper() else line


def capitalised(text: str) -> str:
    """A first word that has a capital already, such as "iPhone", stays as it is."""
    return text[0].upper() + text[1:] if text.partition(" ")[0].islower() else text


def sentence(text: str) -> str:
    line = _PREAMBLE.sub("", " ".join(text.split())).rstrip(",;: ")
    return capitalised(line) + ("." if line and line[-1] not in ".!?" else "")
