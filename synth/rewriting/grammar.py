"""Word classes. Taggers take "parks" and "rests" for nouns in captions, so the rules go by lists and endings."""

import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path

from synth.words.english import plural_of, verb_forms

_LISTS = tomllib.loads(Path(__file__).with_name("grammar.toml").read_text(encoding="utf-8"))


class Phrases:
    """A set of phrases that can be looked for at a place in a sentence."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first: dict[str, list[list[str]]] = {}
        self._by_last: dict[str, list[list[str]]] = {}
        for words in sorted((phrase.split() for phrase in set(phrases) if phrase), key=len, reverse=True):
            self._by_first.setdefault(words[0], []).append(words)
            self._by_last.setdefault(words[-1], []).append(words)

    def starting(self, words: list[str], start: int) -> int:
        """The length of the longest phrase that starts here, or 0."""
        for phrase in self._by_first.get(words[start], ()) if start < len(words) else ():
            if words[start : start + len(phrase)] == phrase:
                return len(phrase)
        return 0

    def ending(self, words: list[str], end: int) -> int:
        """The length of the longest phrase that ends just before `end`, or 0."""
        for phrase in self._by_last.get(words[end - 1], ()) if end > 0 else ():
            if words[max(0, end - len(phrase)) : end] == phrase:
                return len(phrase)
        return 0

    def spans(self, words: list[str]) -> list[range]:
        """Where phrases occur, from left to right, without overlaps."""
        found: list[range] = []
        for start, word in enumerate(words):
            free = word in self._by_first and (not found or start >= found[-1].stop)
            if free and (length := self.starting(words, start)):
                found.append(range(start, start + length))
        return found


def _listed(name: str) -> frozenset[str]:
    return frozenset(entry.replace("_", " ") for entry in _LISTS[name].split())


ARTICLES = _listed("articles")
DEFINITE = _listed("definite")
DETERMINERS = ARTICLES | DEFINITE | _listed("determiners")
FEW = _listed("few")
MANY = _listed("many")
QUANTIFIERS = _listed("quantifiers")
NUMBERS = {word: value for value, word in enumerate(_LISTS["numbers"].split(), 1)} | {str(n): n for n in range(1, 21)}
UNITS = _listed("units")
PORTIONS = _listed("portions")
PACKAGES = _listed("packages")
KINDS = _listed("kinds")
ASPECTS = _listed("aspects")
UNCOUNTABLE = _listed("uncountable")
PREPOSITIONS = _listed("prepositions")
CONJUNCTIONS = _listed("conjunctions")
SUBORDINATORS = _listed("subordinators")
BE = _listed("be")
AUXILIARIES = BE | _listed("auxiliaries")
PRONOUNS = _listed("pronouns")
ADVERBS = _listed("adverbs")
PARTICLES = _listed("particles")
BESIDE = _listed("beside")
PLACES = _listed("places")
BASE_VERBS = _listed("verbs")
IRREGULAR_VERBS = _listed("irregular_verbs")
VERBS = IRREGULAR_VERBS.union(*map(verb_forms, BASE_VERBS))
NOUNS_LIKE_VERBS = _listed("nouns_like_verbs")
VERBS_LIKE_NOUNS = _listed("verbs_like_nouns")
LIKENING = _listed("likening")
LIKENESSES = _listed("likenesses")
MODIFIERS_LIKE_VERBS = _listed("modifiers_like_verbs")
FIXED_MODIFIERS = Phrases(_listed("fixed_modifiers"))
FIXED_NOUNS = Phrases(_listed("fixed_nouns"))
COLOURS = _listed("colours")
LOOKS = COLOURS | _listed("looks")
LOOKS_LIKE_NOUNS = _listed("looks_like_nouns")
SIZES = _listed("sizes")
AGES = _listed("ages")
KIN = _listed("kin")
STATES = _listed("states")
PLACING = _listed("placing")
COMPANY = Phrases(_listed("company"))
SEVERAL_PEOPLE = frozenset({"people", "men", "women", "children", *map(plural_of, _listed("people"))})
PEOPLE = _listed("people") | SEVERAL_PEOPLE
USERS = _listed("users")
SUBJECTS = _listed("subjects")
GARMENTS = _listed("garments")
FEATURES = _listed("features")
FILLINGS = _listed("fillings")
DESCRIBERS = _listed("describers")
DIVIDING = _listed("dividing")
HOLDING = _listed("holding")
HAVING = _listed("having")
COVERING = _listed("covering")
DESCRIBING_PREPOSITIONS = _listed("describing_prepositions")
DESCRIBING_PHRASES = Phrases(_listed("describing_phrases"))
PLACING_VERBS = _listed("placing_verbs")
SITTING = _listed("sitting")
DRINKING = _listed("drinking")
TRANSITIVE = _listed("transitive")
HUMAN_VERBS = _listed("human_verbs")
POINTING_BACK = Phrases(_listed("pointing_back"))
FRAMING = _listed("framing")
LABELLED = _listed("labelled")
SETTINGS = _listed("settings")
OPENING_DETERMINERS = DETERMINERS - {"that", "'s", "'"}  # these always start a new noun phrase
PURE_ADJECTIVES = (LOOKS - KIN) | SIZES  # "baby" and "adult" are nouns as often
FUNCTION_WORDS = DETERMINERS.union(NUMBERS, PREPOSITIONS, CONJUNCTIONS, SUBORDINATORS, AUXILIARIES, PRONOUNS)


def at(words: Sequence[str], index: int) -> str:
    """The word at an index, or "" beyond either end."""
    return words[index] if 0 <= index < len(words) else ""


def is_content(word: str) -> bool:
    return word[:1].isalnum() and word not in FUNCTION_WORDS


def is_gerund(word: str) -> bool:
    return word.endswith("ing") and len(word) > 4 and word not in NOUNS_LIKE_VERBS


def is_participle(word: str) -> bool:
    regular = word.endswith("ed") and len(word) > 3 and not word.endswith("eed") and word not in NOUNS_LIKE_VERBS
    return regular or word in IRREGULAR_VERBS


def is_adverb(word: str) -> bool:
    return word in ADVERBS or (word.endswith("ly") and word not in FILLINGS and word not in PEOPLE)


def is_adjective(word: str) -> bool:
    return word in LOOKS or is_participle(word) or word.endswith(("ful", "ous", "ish", "less"))


def is_verb(word: str) -> bool:
    return word in AUXILIARIES or is_gerund(word) or is_participle(word) or word in VERBS


def follows_article(words: Sequence[str], index: int) -> bool:
    """Whether this word is in a noun phrase that starts with "a", and so is singular."""
    index -= 1
    while is_content(at(words, index)) and not is_gerund(words[index]):
        index -= 1
    return at(words, index) in ARTICLES


def opens_description(words: Sequence[str], index: int) -> bool:
    """A participle before a noun belongs to that noun: "a bed, striped rug and lamp"."""
    word, after = at(words, index), at(words, index + 1)
    before_noun = is_content(after) and not is_adverb(after) and after not in COLOURS and after not in STATES
    return word in DESCRIBERS or word in ("of", "cut") or (is_participle(word) and not before_noun)


def ends_like_plural(word: str) -> bool:
    """Also true of a verb such as "holds"."""
    return word in ("skis", "taxis") or (word.endswith("s") and not word.endswith(("ss", "us", "is")) and len(word) > 3)
