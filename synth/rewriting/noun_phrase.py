"""How far a name's noun phrase reaches: "[two] [slices of] [rich chocolate] cake"."""

from dataclasses import dataclass

from synth.rewriting import grammar as g
from synth.rewriting.grammar import at
from synth.rewriting.mentions import is_plural
from synth.rewriting.outcome import MANY
from synth.rewriting.sentence import Sentence
from synth.rewriting.swap import Names


@dataclass(frozen=True, slots=True)
class NounPhrase:
    start: int  # its first word, the determiner included
    modifiers: range
    end: int
    determiner: str  # "" if it has none
    plural: bool  # by the form of its last word
    portion: str  # "slices", if it names a part of the object
    quantity: tuple[int, int] | None  # by the words before it, where they make it more than one


def noun_phrase(sentence: Sentence, name: range, names: Names) -> NounPhrase:
    words = sentence.words
    first = _first_modifier(sentence, name.start, names)
    end, plural, portion = name.stop, is_plural(sentence, name, names), ""
    if (found := _portion_before(words, first, names)) is not None:
        portion = words[found]
        plural = g.ends_like_plural(portion)
        first = _first_modifier(sentence, found, names)
    elif at(words, end) in g.PORTIONS and "food" in names.groups:
        portion = words[end]
        plural = g.ends_like_plural(portion)
        end += 1
    elif at(words, end) == "'s" and _is_misspelt_plural(words, first, end):
        plural, end = True, end + 1  # "two giraffe's standing"
    before = at(words, first - 1)
    determined = before in g.DETERMINERS or before in g.NUMBERS or before in g.FEW or before in g.MANY
    if before == "that" and plural:
        determined = False
    return NounPhrase(
        start=first - determined,
        modifiers=range(first, name.start),
        end=end,
        determiner=before if determined else "",
        plural=plural,
        portion=portion,
        quantity=_quantity(words, first),
    )


def _is_misspelt_plural(words: list[str], first: int, apostrophe: int) -> bool:
    after = at(words, apostrophe + 1)
    owns_nothing = not g.is_content(after) and at(words, first - 1) not in g.ARTICLES | {"the"}
    return bool(_quantity(words, first)) or after in g.AUXILIARIES or owns_nothing


def _portion_before(words: list[str], first: int, names: Names) -> int | None:
    """Where "slice" is in "a slice of a cake", "half" in "half a cake", and "pair" in "a pair of scissors"."""
    index = first - 1 - (at(words, first - 1) in ("a", "an", "the"))
    if at(words, index) == "half" and "food" in names.groups:
        return index
    if at(words, index) != "of":
        return None
    word = at(words, index - 1)
    if "paired" in names.groups:
        return index - 1 if word in ("pair", "pairs", "set", "sets") else None
    if words[first] in g.UNCOUNTABLE and word.removesuffix("s") in ("bag", "set", "item", "case"):
        return index - 1 if "food" not in names.groups else None
    is_portion = word in g.PORTIONS if "food" in names.groups else word in ("piece", "pieces") and index == first - 1
    return index - 1 if is_portion else None


def _quantity(words: list[str], first: int) -> tuple[int, int] | None:
    index = first - 1
    if at(words, index) == "of":
        index -= 1
    word = at(words, index)
    if (number := g.NUMBERS.get(word, 0)) > 1:
        return number, number
    if word in ("pair", "both", "couple"):
        return 2, 3 if word == "couple" else 2
    if word in g.MANY:
        return 3, MANY
    return (2, MANY) if word in g.FEW - {"some", "other", "more", "all"} else None


def _first_modifier(sentence: Sentence, index: int, names: Names) -> int:
    """Walk left from a noun, over everything that describes it."""
    words, noun = sentence.words, index
    plural = any(word in names.entry.plurals or word == names.entry.plural for word in words[noun : noun + 2])
    while index > 0:
        word = words[index - 1]
        doubled = word in g.ARTICLES and at(words, index - 2) in g.ARTICLES
        if doubled or sentence.joined(index) or (index < noun and sentence.gaps[index] == "/"):
            index -= 1
        elif length := g.FIXED_MODIFIERS.ending(words, index):
            index -= length
        elif word in g.PREPOSITIONS and _is_leading_participle(words, index - 2):
            index -= 2  # "a tipped over chair"
        elif _completes_compound(sentence, index):
            index -= 1 + (word == "like")
        elif word in g.NUMBERS and index < noun and _measures(words, index - 1, plural):
            index -= 1
        elif word in g.CONJUNCTIONS or word == ",":
            if not _joins_modifiers(words, index - 1, noun, names):
                break
            index -= 1
        elif sentence.joined(index - 1) or _is_modifier(words, index - 1, plural, names):
            index -= 1
        else:
            break
    return index


def _completes_compound(sentence: Sentence, index: int) -> bool:
    """Whether the word before this one is part of "a box like van" or "a Star Wars themed cake"."""
    words = sentence.words
    word = words[index - 1]
    if word == "like":
        is_noun = g.is_content(at(words, index - 2)) and not g.is_verb(words[index - 2])
        return is_noun and at(words, index - 3) in g.ARTICLES and not g.ends_like_plural(words[index])
    return words[index] in ("themed", "shaped", "style") and g.ends_like_plural(word) and not g.is_verb(word)


def _measures(words: list[str], index: int, plural: bool) -> bool:
    """Tell "three tier cake" from "three layer cakes"."""
    after_article = at(words, index - 1) in g.ARTICLES or at(words, index - 1) in g.LOOKS
    return words[index + 1] in g.UNITS and (after_article or not plural)


def _joins_modifiers(words: list[str], index: int, noun: int, names: Names) -> bool:
    """Tell "a red and white vase" from "a picture and white vase"."""
    left = index - 1 - (at(words, index - 1) == ",")
    before, after = at(words, left), words[index + 1]
    if index + 1 == noun:
        return words[index] == "," and before in g.COLOURS - {"orange"} and at(words, left - 1) not in g.BE
    if "food" in names.groups and before in g.FILLINGS:
        while at(words, left) in g.FILLINGS or at(words, left) == ",":
            left -= 1
        return after in g.FILLINGS or at(words, left) in g.ARTICLES or at(words, index + 2) in g.FILLINGS
    if at(words, left - 1) in g.BE or at(words, left - 1) == "in":
        return False
    if before in g.LOOKS_LIKE_NOUNS and after not in g.LOOKS and after != "and":
        return False
    described = before in g.LOOKS or (g.is_adjective(before) and _opens_phrase(words, left))
    return described or (before == "looking" and at(words, left - 1) in g.LOOKS)


def _is_modifier(words: list[str], index: int, plural: bool, names: Names) -> bool:
    word, before = words[index], at(words, index - 1)
    if not g.is_content(word) or (before, word) == ("along", "side"):
        return False
    if word in g.FEW or word in g.MANY:
        # Before a singular, a collective only describes: "a row boat".
        return word in ("other", "assorted", "various") or not (plural or word in g.QUANTIFIERS)
    if word in g.MODIFIERS_LIKE_VERBS:
        return word not in g.VERBS or word == "looking" or before not in g.PEOPLE | g.BE
    if word in g.TRANSITIVE:
        return before in g.ARTICLES
    if g.is_gerund(word):
        return _opens_phrase(words, index) and (before not in g.PREPOSITIONS or word in names.traits.placing)
    if g.ends_like_plural(word):
        return before in g.ARTICLES or (word not in g.VERBS and not plural and _follows_article(words, index))
    if word in g.PEOPLE or word in names.traits.neighbours:
        return word in g.USERS and (before in g.ARTICLES or before in g.PURE_ADJECTIVES)
    has_subject = before in g.PEOPLE or before in g.PRONOUNS or before in ("who", "that", "which")
    if g.is_participle(word):
        return not has_subject and (before not in g.BE or word in g.LOOKS or at(words, index - 2) == "there")
    if word in g.BASE_VERBS:
        infinitive = before == "to" and at(words, index - 2) not in ("next", "close")
        plural_subject = g.ends_like_plural(before) and not g.is_verb(before) and word not in g.LOOKS
        plural_subject |= before in g.QUANTIFIERS and word not in g.VERBS_LIKE_NOUNS and word not in g.LOOKS
        return not (has_subject or infinitive or plural_subject or before in g.AUXILIARIES - g.BE - {"has", "have"})
    return before not in g.SUBJECTS or g.is_adjective(word)


def _follows_article(words: list[str], index: int) -> bool:
    """Whether only describing words lie between this word and "a": "a large chocolate sheets cake"."""
    index -= 1
    while at(words, index) in g.PURE_ADJECTIVES or at(words, index) in g.FILLINGS:
        index -= 1
    return at(words, index) in g.ARTICLES


def _is_leading_participle(words: list[str], index: int) -> bool:
    return index > 0 and g.is_participle(words[index]) and _opens_phrase(words, index)


def _opens_phrase(words: list[str], index: int) -> bool:
    """Whether only adjectives lie between this word and the start of a noun phrase."""
    index -= 1
    while at(words, index) in g.PURE_ADJECTIVES or g.is_adverb(at(words, index)):
        index -= 1
    word = at(words, index)
    opens = word in g.DETERMINERS or word in g.NUMBERS or word in ("several", "many", "of", "with")
    return index < 0 or (opens and word not in ("one", "that", "each", "another", "both"))
