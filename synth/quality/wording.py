"""Slips of spelling and grammar, most of which a rewritten caption inherits from its source."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, takewhile

from synth.pairs.records import Signal
from synth.quality.noise import ramp
from synth.rewriting import grammar as g
from synth.words.english import article_for
from synth.words.tokens import plain_words

FEWEST_PHOTOS = 1000  # among fewer, everyday words are rare too
MOST_PHOTOS = 20_000
FEWEST_USES = 8  # of a noun with a determiner
USUAL = 0.8  # a noun that has a determiner this often needs one

_BROKEN = re.compile(
    r"^(?:and|or) \w+|\b(\w+) \1\b|\b(?:people|men|women|children) (?:is|was)\b|\b(?:a|an|the) (?:a|an|the|and|is)\b"
    r"|\b(?:person|man|woman|people) (?:they|he|she)\b|\b(?:two|three|four) (?:man|woman|person)\b"
    r"|\b(?:two|three|four) (?!\w*(?:men|people|children|sheep|deer|cattle|fish)\b)\w*[^s ] (?:in|on|under|near|with)\b"
    r"|\bon to of\b|\b(?:sitting|sits|standing|stands|lying|parked) (?:a|an|the)\b|\bwith \w+ed and an?\b"
)
_NOT_NOUNS = frozenset(
    {"all", "alone", "close", "half", "just", "not", "only", "quite", "ready", "round", "side", "such"}
)


class WordCounts:
    """In how many of the workspace's paired photos each word, and each pair of words, occurs."""

    def __init__(self, captions_by_photo: Iterable[Sequence[str]]) -> None:
        self.words: Counter[str] = Counter()
        self.pairs: Counter[tuple[str, str]] = Counter()
        self.photos = 0
        for captions in islice(captions_by_photo, MOST_PHOTOS):
            split = list(map(plain_words, captions))
            self.words.update({word for words in split for word in words})
            self.pairs.update({pair for words in split for pair in pairwise(words)})
            self.photos += 1
        self.total = self.words.total()

    def signals(self, caption: str, own: Collection[str]) -> Iterator[Signal]:
        """`own` are the words of the novel object's name, which no paired caption has."""
        if self.photos < FEWEST_PHOTOS:
            return
        for word in plain_words(caption):
            if self.words[word] <= 1 and word not in own:
                yield Signal("rare-word", f"'{word}' is unusual: a slip, or a detail of the old object", 0.22, word)
        for clause in caption.split(","):
            for left, right in pairwise(plain_words(clause)):
                if self.pairs[left, right] <= 1 and left not in own and right not in own:
                    # Two common words that never meet elsewhere are likelier a slip than two rare ones.
                    expected = self.words[left] * self.words[right] / self.total
                    strength = 0.04 + 0.16 * ramp(expected, 0.3, 3)
                    yield Signal("rare-phrase", f"'{left} {right}' is unusual", strength, f"{left} {right}")


class Articles:
    """Finds a lost article, as in "a sink in small bathroom". The paired captions show which nouns need one."""

    def __init__(self, captions_by_photo: Iterable[Sequence[str]]) -> None:
        captions = chain.from_iterable(islice(captions_by_photo, MOST_PHOTOS))
        self._uses = Counter(
            (phrase[-1], determined) for caption in captions for phrase, determined in _phrases(plain_words(caption))
        )

    def signals(self, words: Sequence[str]) -> Iterator[Signal]:
        for phrase, determined in _phrases(words):
            with_one, without = self._uses[phrase[-1], True], self._uses[phrase[-1], False]
            needs_one = with_one >= max(FEWEST_USES, USUAL * (with_one + without))
            if needs_one and not determined and not g.ends_like_plural(phrase[-1]) and phrase[-1] not in g.PEOPLE:
                yield Signal("slip", f"'{' '.join(phrase)}' may have lost its article", 0.5, phrase[-1])


def slips(caption: str, own: Collection[str]) -> Iterator[Signal]:
    for found in dict.fromkeys(_slips(caption, own)):
        yield Signal("slip", f"'{found}' looks like a slip", 0.4, found)


def _slips(caption: str, own: Collection[str]) -> Iterator[str]:
    if found := _BROKEN.search(" ".join(plain_words(caption))):
        yield found[0]
    for clause in re.split(r"[,.;:]| - ", caption):
        words = plain_words(clause)
        yield from (word for word in words if len(word) == 1 and word.isalpha() and word not in "aitxu")
        for left, right in pairwise(words):
            wrong_article = left in g.ARTICLES and right.isalpha() and left != article_for(right)
            # A list that has lost its commas: "some people a couch some trees".
            runs_on = right in ("a", "an", "some") and (left in own or _is_noun(left))
            runs_on |= left in own and right not in own and _is_noun(right)
            runs_on |= (
                right in own
                and left not in own
                and g.ends_like_plural(left)
                and not g.is_verb(left)
                and g.is_content(left)
            )
            if wrong_article or runs_on:
                yield f"{left} {right}"


def _is_noun(word: str) -> bool:
    other = g.is_verb(word) or g.is_adverb(word) or g.ends_like_plural(word) or word in _NOT_NOUNS
    return g.is_content(word) and not other


def _phrases(words: Sequence[str]) -> Iterator[tuple[list[str], bool]]:
    """Each preposition with the words up to its noun, and whether a determiner stands between them."""
    for place, word in enumerate(words):
        if word in g.PREPOSITIONS and word not in ("to", "up"):  # as in "to ride" and "close up picture"
            determined = g.at(words, place + 1) in g.DETERMINERS
            if nouns := list(takewhile(_may_be_in_a_name, words[place + 1 + determined :])):
                yield [word, *nouns], determined


def _may_be_in_a_name(word: str) -> bool:
    return g.is_content(word) and not g.is_gerund(word) and not g.is_adverb(word)
