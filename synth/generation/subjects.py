"""The thing that a caption is about: "lemon", in "A crate of green lemons on a table"."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from synth.data.records import PhotoId
from synth.rewriting import grammar
from synth.rewriting.grammar import at
from synth.words.english import is_plural, singular_of
from synth.words.lexicon import Lexicon, normalised
from synth.words.tokens import one_line


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What a heap lies in or on. A caption's word for it can be checked against the picture.
HOLDERS = _words("""bag barrel basket bin bowl box bucket cart carton case container counter crate floor ground pallet
plate platter rack sack shelf table tray tub""")
PLACES = _words("""aisle area bakery barn department display farm garden grocery kitchen market marketplace row section
shop stall stand store supermarket warehouse workshop""")
HEAPS = _words("bunch bundle cluster heap load lot mound pile stack")
_NO_THINGS = (
    (grammar.PEOPLE | grammar.SETTINGS | grammar.MANY | grammar.FEW | grammar.PORTIONS | grammar.KINDS)
    | (grammar.PLACES | grammar.FRAMING | grammar.GARMENTS | HOLDERS | PLACES | HEAPS)
    | _words("close-up hand finger arm background foreground day night sale scene")
)
_TOO_GENERAL = _words("animal food fruit good item object produce product thing vegetable veggie")
_BEFORE_A_NOUN = grammar.DETERMINERS.union(grammar.NUMBERS, ("", "of", "with"))


@dataclass(frozen=True)
class Subject:
    noun: str  # the lexicon's name for it
    is_plural: bool
    before: tuple[str, ...]  # the caption's tokens up to the noun's own modifiers
    after: tuple[str, ...]


def subject_of(caption: str, lexicon: Lexicon) -> Subject | None:
    """The first noun that is no person, place, container or quantity. None if it is as general as "fruit"."""
    tokens = re.findall(r"[\w'-]+|[^\w\s]", one_line(caption))
    words, start = [token.lower() for token in tokens], 0
    while start < len(words):
        end = phrase_end(words, start)
        head = words[end - 1] if end > start else ""
        # "Orange" is a colour too, and a fruit where it ends the phrase.
        describes = (grammar.is_adjective(head) and head != "orange") or grammar.is_adverb(head)
        describes |= at(words, end) == "," and not is_plural(head) and grammar.is_adjective(at(words, end + 1))
        is_verb = at(words, start - 1) == "to" and head in grammar.BASE_VERBS
        is_name = end > 1 and tokens[end - 1].istitle()
        if head and not (describes or is_verb or is_name) and _NO_THINGS.isdisjoint((head, singular_of(head))):
            names = [lexicon.canonical(" ".join(words[first:end])) for first in range(max(start, end - 2), end)]
            noun = next((name for name in names if name in lexicon.names()), None) or singular_of(normalised(head))
            if not noun or noun in _TOO_GENERAL:
                return None
            return Subject(noun, is_plural(head), tuple(tokens[:start]), tuple(tokens[end:]))
        start = max(end, start + 1)
    return None


def subjects_in(captions: Mapping[PhotoId, Sequence[str]], lexicon: Lexicon) -> dict[str, list[PhotoId]]:
    """For each noun, the photos with a caption about it."""
    found = defaultdict[str, list[PhotoId]](list)
    for key, texts in captions.items():
        for noun in dict.fromkeys(subject.noun for text in texts if (subject := subject_of(text, lexicon))):
            found[noun].append(key)
    return dict(found)


def phrase_end(words: list[str], start: int) -> int:
    """The end of the modifiers and nouns that begin here, in lower-case words."""
    end = start
    while word := at(words, end):
        last = at(words, end - 1)
        between_adjectives = word in ("and", ",") and end > start and grammar.is_adjective(last)
        if between_adjectives and grammar.is_adjective(at(words, end + 1)):
            end += 1
            continue
        noun_is_due = last in _BEFORE_A_NOUN or (end > start and grammar.is_adjective(last))
        is_noun = singular_of(word) in HOLDERS | PLACES and not is_plural(last)
        ends = grammar.is_verb(word) or grammar.is_adverb(word) or word in grammar.STATES
        # A verb that is on no list: "a dog yawns", "dogs yawn".
        ends |= end > start and (is_plural(last) or (is_plural(word) and at(words, start - 1) in grammar.ARTICLES))
        if not grammar.is_content(word) or (ends and not noun_is_due and not is_noun):
            break
        end += 1
    return end
