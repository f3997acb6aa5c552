"""Whether, and where, a caption names an object. The split, the rewriter, the reward, F1 and the app all ask here.

A name is matched as whole words, whatever their case and accents. Punctuation ends a word ("chair,couch", "bus's").
A hyphen reads as a space or as nothing ("teddy-bear", "suit-case"). The longest name wins: "hot dog" names no dog.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from synth.words.tokens import folded, one_line, plain_text

K = TypeVar("K")

# A hyphen or slash inside a word belongs to the gap, so "fire-truck" is read as "fire truck" is.
_TOKEN = re.compile(r"( ?|(?<=\w)[-/])((?<=\w)'[sS]\b|[^\W_]+(?:'(?![sS]\b)[^\W_]+)*|(?!(?<=\w)[-/][^\W_])\S)")
_TITLES = frozenset({"dr", "jr", "mr", "mrs", "ms", "mt", "st"})


class Words:
    """A caption's words and punctuation marks: as typed, folded, and with the gap before each."""

    def __init__(self, caption: str) -> None:
        line = one_line(caption)
        tokens = _TOKEN.findall(line)
        self.gaps: list[str] = [gap for gap, _ in tokens]
        self.texts: list[str] = [text for _, text in tokens]
        self.words: list[str] = list(map(str.lower if line.isascii() else folded, self.texts))


class Match(NamedTuple):
    span: range  # of words
    name: str
    inside: range | None  # a longer name of something else, which wins


class NameMatcher:
    def __init__(
        self, forms: Mapping[str, Iterable[str]], others: Mapping[str, Iterable[str]] = {}, published: bool = False
    ) -> None:
        """`forms` are looked for, and `others` are all the names that could win over them. Both are normalised.

        With `published`, `named` follows Hendricks et al.: it deletes all punctuation, and no name wins over another.
        """
        self.forms = {name: tuple(each) for name, each in forms.items()}
        self._published = published
        self._wanted: dict[str, list[str]] = {}
        self._owners: dict[str, set[str]] = {}
        for name, each in self.forms.items():
            for form in each:
                self._wanted.setdefault(form, []).append(name)
        own_words = {word for form in self._wanted for word in form.split()}
        for name, spellings in (*self.forms.items(), *others.items()):
            for form in spellings:
                if not own_words.isdisjoint(form.split()):
                    self._owners.setdefault(form, set()).add(name)
        self._beginnings = {form[:size] for form in self._owners for size in range(1, len(form) + 1)}
        self._first_words = re.compile("|".join(re.escape(form.partition(" ")[0]) for form in self._wanted) or "$^")

    def may_occur(self, text: str) -> bool:
        """A cheap pre-filter, which most captions fail before they are tokenised."""
        return self._first_words.search(plain_text(text)) is not None

    def named(self, *captions: str) -> frozenset[str]:
        """The objects that any of the captions names."""
        if not self.may_occur(" ".join(captions)):
            return frozenset()
        if self._published:
            lines = "".join(f" {' '.join(plain_text(caption).split())} \n" for caption in captions)
            return frozenset(name for form, names in self._wanted.items() if f" {form} " in lines for name in names)
        readings = map(Words, filter(self.may_occur, captions))
        return frozenset(match.name for words in readings for match in self.matches(words) if not match.inside)

    def photos_naming(self, captions: Mapping[K, Sequence[str]]) -> set[K]:
        return {photo for photo, texts in captions.items() if self.named(*texts)}

    def spans(self, words: Words) -> list[range]:
        return [match.span for match in self.matches(words) if not match.inside]

    def matches(self, words: Words) -> list[Match]:
        """From left to right. An object's matches do not overlap, and each is as long as it can be."""
        starts = [start for start, word in enumerate(words.words) if word.partition("'")[0] in self._beginnings]
        found = [each for start in starts for each in reversed(list(self._spelled(words, start)))]
        matches, free_from = [], dict.fromkeys(self.forms, 0)
        for span, form in found:
            for name in self._wanted.get(form, ()):
                if span.start >= free_from[name]:
                    free_from[name] = span.stop
                    rivals = (other for other, its in found if name not in self._owners[its] and other != span)
                    inside = next((other for other in rivals if span.start in other and span[-1] in other), None)
                    matches.append(Match(span, name, inside))
        return matches

    def _spelled(self, words: Words, start: int) -> Iterator[tuple[range, str]]:
        """The forms that begin here, shortest first. Forms have no punctuation: "Ben's M&Ms" spells "bens mms"."""
        spellings = {""}
        for index in range(start, len(words.words)):
            word = words.words[index]
            if word == "&" or (word == "." and _is_abbreviation(words.words[index - 1])):
                continue
            if not word[-1:].isalnum() or (word == "'s" and not spellings.isdisjoint(self._owners)):
                return
            joints = [""] if index == start else [" "] if words.gaps[index] == " " else ["", " "]
            letters = word.replace("'", "")
            spellings = {text + joint + letters for text in spellings for joint in joints} & self._beginnings
            if not spellings:
                return
            yield from ((range(start, index + 1), form) for form in sorted(spellings & self._owners.keys()))


def _is_abbreviation(word: str) -> bool:
    return len(word) == 1 or word in _TITLES
