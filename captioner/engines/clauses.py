"""Where a caption can end early, and still be a caption."""

import re
from collections.abc import Collection, Iterator

from synth.rewriting import grammar as g
from synth.rewriting.sentence import Sentence

LEAST_WORDS = 4
_OPENERS = (g.PREPOSITIONS - {"of", "as", "like", "up", "down", "out", "off"}) | {"and", "while"}
_WAITING = ("between", "from", "both", "putting", "puts", "placing")  # a sentence with one needs its second half
_PLACE = r"(?:(?:very|top|bottom|upper|lower|left|right|cent(?:er|re)|middle|side|corner|edge)[ -])+"
_FRAMING = re.compile(
    r",?(?: (?:is|are|can be)(?: (?:seen|shown|visible|located|positioned|placed))?)? "
    rf"(?:in|at|on|to|towards?) the {_PLACE}of (?:the|this) (?:frame|shot|scene|view|image|picture|photo|photograph)\b"
)


def shortened(caption: str, needed: Collection[str] = ()) -> Iterator[str]:
    """The caption without its last clause, then without the last two, and so on. The `needed` words stay."""
    words = Sentence(caption).words
    for cut in range(len(words) - 1, LEAST_WORDS - 1, -1):
        if words[cut] in needed:
            return
        if _opens_clause(words, cut) and _is_whole(words[:cut]):
            sentence = Sentence(caption)
            sentence.replace(cut, len(words))
            yield f"{sentence}."


def finished(caption: str, needed: Collection[str] = ()) -> str:
    """Without "in the center of the frame", or a clause that the search ended at an initial's full stop."""
    caption = _FRAMING.sub(lambda found: found[0] if {*found[0].split()} & {*needed} else "", caption)
    return next(shortened(caption, needed), caption) if re.search(r" ([A-Z]|St|Mrs?|Dr|Mt)\.$", caption) else caption


def _opens_clause(words: list[str], index: int) -> bool:
    word, after = words[index], g.at(words, index + 1)
    if word == "and":  # "a knife and fork" is one thing
        return after in g.DETERMINERS
    if word == ",":
        return after in _OPENERS - {"and"} or g.is_gerund(after)
    return word in _OPENERS or (g.is_gerund(word) and after in g.DETERMINERS)


def _is_whole(words: list[str]) -> bool:
    """Whether it ends with a noun that needs nothing after it."""
    last = words[-1]
    if not g.is_content(last) or g.is_adjective(last) or g.is_adverb(last) or last in g.PLACES | g.MANY:
        return False
    return not any(word in _WAITING for word in words) and (not g.is_verb(last) or _follows_determiner(words))


def _follows_determiner(words: list[str]) -> bool:
    """Then a word such as "park" is a noun."""
    return words[-2] in g.DETERMINERS or words[-2] in g.PURE_ADJECTIVES
