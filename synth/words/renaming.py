"""Protocol `renamed`: each novel object goes by an invented word, which no pretrained model can know."""

import hashlib
import re
from collections.abc import Iterable
from itertools import count

from synth.words.english import plural_of
from synth.words.lexicon import Lexicon
from synth.words.naming import Words

_CONSONANTS, _VOWELS = "bdfgklmnprtvz", "aeiou"
_ENDINGS = ("ovik", "uzan", "ibek", "umak", "ezul", "ogun", "avok", "ufel")  # no English word ends so


class Renaming:
    """With no names, it changes nothing."""

    def __init__(self, lexicon: Lexicon, names: Iterable[str] = ()) -> None:
        self._lexicon = lexicon
        self.words: dict[str, str] = {}
        for name in sorted(names):
            tries = (_invented(name, attempt) for attempt in count())
            self.words[name] = next(word for word in tries if word not in self.words.values())
        self._matcher = lexicon.matcher({name: self._phrases(name) for name in self.words})

    def forms(self, name: str) -> tuple[str, ...]:
        """How captions name the object."""
        return (word, plural_of(word)) if (word := self.words.get(name)) else self._lexicon.forms(name)

    def caption(self, text: str) -> str:
        if not self.words or not self._matcher.may_occur(text):
            return text
        words = Words(text)
        parts = [gap + typed for gap, typed in zip(words.gaps, words.texts, strict=True)]
        for span, name, inside in self._matcher.matches(words):
            if inside:
                continue
            plural = " ".join(words.words[span.start : span.stop]) in self._lexicon.entry(name).plurals
            word = self.forms(name)[plural]
            parts[span.start : span.stop] = [""] * len(span)
            parts[span.start] = words.gaps[span.start] + (word.title() if words.texts[span.start].istitle() else word)
            if span.start and words.words[span.start - 1] == "an":
                parts[span.start - 1] = parts[span.start - 1][:-1]
        return "".join(parts)

    def undone(self, text: str) -> str:
        """With the real names again, for a model that must understand the caption."""
        for name, word in self.words.items():
            entry = self._lexicon.entry(name)
            for invented, real in ((plural_of(word), entry.plural), (word, entry.singular)):
                text = re.sub(rf"(?i)\b{invented}\b", real, text)
        return text

    def _phrases(self, name: str) -> tuple[str, ...]:
        """With the longer names that hold a form, so that nothing is left of "tennis racket"."""
        entry = self._lexicon.entry(name)
        longer = (entry.singular, entry.plural, *entry.synonyms)
        return (*entry.forms, *(phrase for phrase in longer if not set(entry.forms).isdisjoint(phrase.split())))


def _invented(name: str, attempt: int) -> str:
    """Stored pairs and models hold these words, so the rule can never change."""
    digest = hashlib.sha256(f"{name} {attempt}".encode()).digest()
    choices = (_CONSONANTS, _VOWELS, _CONSONANTS, _ENDINGS)
    return "".join(options[byte % len(options)] for options, byte in zip(choices, digest, strict=False))
