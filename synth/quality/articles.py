"""Finds a lost article, as in "a sink in small bathroom". The paired captions show which nouns need one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile

from synth.pairs.records import Signal
from synth.quality.wording import MOST_PHOTOS
from synth.rewriting import grammar as g
from synth.words.tokens import plain_words

FEWEST_USES = 8
USUAL = 0.8  # a noun that has a determiner this often needs one


class Articles:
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


def _phrases(words: Sequence[str]) -> Iterator[tuple[list[str], bool]]:
    """Each preposition with the words up to its noun, and whether a determiner stands between them."""
    for place, word in enumerate(words):
        if word in g.PREPOSITIONS and word not in ("to", "up"):  # as in "to ride" and "close up picture"
            determined = g.at(words, place + 1) in g.DETERMINERS
            if nouns := list(takewhile(_may_be_in_a_name, words[place + 1 + determined :])):
                yield [word, *nouns], determined


def _may_be_in_a_name(word: str) -> bool:
    return g.is_content(word) and not g.is_gerund(word) and not g.is_adverb(word)
