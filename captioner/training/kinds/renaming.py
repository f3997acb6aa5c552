"""Finds the nouns of a caption, and puts a kind's name in the place of one."""

from collections.abc import Collection

from synth.rewriting import grammar as g
from synth.rewriting.sentence import Sentence
from synth.words.lexicon import Entry

_JOINING = ("and", ",", "or", "other")
_SINGULAR_VERBS = ("is", "was", "has")


def nouns_of(caption: str) -> list[str]:
    """The words that may end a noun phrase: "store", and not "grocery". A few verbs pass, and lose by their score."""
    words = Sentence(caption).words
    return [
        word
        for index, word in enumerate(words)
        if word.isalpha() and _may_be_noun(word) and not _goes_on(word, g.at(words, index + 1))
    ]


def renamed(caption: str, noun: str, kind: Entry, stand_ins: Collection[str] = ()) -> str:
    """With the kind's name for `noun`. Its adjectives stay, since they were said of this photo.

    `stand_ins` are other words that the kind is mistaken for, so "apples and pears" becomes one name.
    """
    sentence = Sentence(caption)
    words = sentence.words
    start = words.index(noun)
    stop = start + 1
    while (step := _joined(words, stop, 1)) and g.at(words, stop + step) in stand_ins:
        stop += step + 1
    while (step := _joined(words, start - 1, -1)) and g.at(words, start - step - 1) in stand_ins:
        start -= step + 1
    several = any(map(g.ends_like_plural, words[start:stop]))
    before = g.at(words, start - 1)
    if _may_be_noun(before) and not (g.ends_like_plural(before) or g.is_verb(before)):  # "spring onions"
        start -= 1
    opening = start - 1
    while g.is_adjective(g.at(words, opening)) or (g.at(words, opening) == "and" and words[opening - 1] in g.LOOKS):
        opening -= 1
    after = g.at(words, stop)
    one = g.at(words, opening) in g.DETERMINERS - {"some"} or after in _SINGULAR_VERBS or g.ends_like_plural(after)
    sentence.replace(start, stop, (kind.singular if one and not several else kind.plural).split())
    return str(sentence)


def _may_be_noun(word: str) -> bool:
    other = g.is_adjective(word) and word not in g.LOOKS_LIKE_NOUNS
    return g.is_content(word) and not (other or g.is_gerund(word) or g.is_adverb(word) or word in g.MANY | g.STATES)


def _goes_on(word: str, after: str) -> bool:
    return after in ("of", "full", "filled") or (
        not g.ends_like_plural(word) and _may_be_noun(after) and not g.is_verb(after)
    )


def _joined(words: list[str], index: int, direction: int) -> int:
    """The number of words such as "and other" from here on."""
    count = 0
    while g.at(words, index + count * direction) in _JOINING:
        count += 1
    return count
