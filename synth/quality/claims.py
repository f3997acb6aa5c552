"""Captions that read well after rewriting, yet promise more than a paste can be relied on to show."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from synth.pairs.records import Signal
from synth.words.tokens import plain_words
from synth.workspace import Workspace

FEWEST_PHOTOS_FOR_RARITY = 1000  # among fewer, everyday words are rare too

_DETERMINER = r"(?:(?:a|an|the|his|her|their|some|two|three) )?"
_RELATIVE = r"(?:(?:that|which) )?(?:(?:is|are) )?"

_DETAIL = "with|has|have|having|of|as|filled|full|made|shaped|covered|topped|holding|holds|containing|carrying|wearing"
_MARKING = "wears|says|showing|featuring|loaded|stuffed|decorated|painted|lit"
_POSE = (
    r"lying|lies|lays|laying|star(?:es|ing)|trying|getting"
    r"|(?:sleep|kneel|eat|drink|graz|reach|stick|bend|lean|stretch|run|jump|look|play|fight|feed|pull|tow)\w*"
)
_PART = r"(?:the|a) (?!top|front|picture|photo|image|close|view|couple|group|pair|bunch|herd|row|lot)\w+ of"

# What is wrong, how likely, and the words that say so. NAME stands for the novel object.
_CLAIMS = (
    ("promises a detail of the old object", 0.3, rf"NAME {_RELATIVE}({_DETAIL}|{_MARKING})\b"),
    ("promises a detail of the old object", 0.3, r"NAME\b.*\b(its|itself|(?:on|in|of|from|inside|into) (?:it|them))\b"),
    ("promises the old object's pose", 0.3, rf"NAME {_RELATIVE}(?:\w+ )?({_POSE})\b"),
    ("needs the inside of the object", 0.45, rf"\b(inside(?: of)?|in ?to|out of) {_DETERMINER}NAME\b"),
    ("needs a part of the object", 0.4, rf"\b({_PART}) (?:a|the) NAME\b"),
    ("needs a part of the object", 0.45, r"NAME (heads?|faces?|necks?|doors?|windows?|seats?|beds?)\b"),
    ("may need more objects than were pasted", 0.4, r"\b(each|both|another|other|every|of them)\b"),
)


class ClaimChecker:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._patterns: dict[str, list[tuple[str, float, re.Pattern[str]]]] = {}

    def signals(self, caption: str, novel: str) -> Iterator[Signal]:
        words = plain_words(caption)
        text = " ".join(words)
        for fault, strength, pattern in self._claims(novel):
            if found := pattern.search(text):
                yield Signal("claim", f"'{found[1]}' {fault}", strength, found[1])
        own = {word for form in self.workspace.lexicon.forms(novel) for word in form.split()}
        for word in words:
            stray_letter = len(word) == 1 and word.isalpha() and word != "a"
            if stray_letter or (self._photos_by_word[word] == 1 and word not in own):
                reason = f"'{word}' is unusual: a slip, or a detail of the old object"
                yield Signal("rare-word", reason, 0.15, word)

    def puts_something_on(self, caption: str, novel: str) -> bool:
        """Whether the caption has someone or something on or in the novel object."""
        pattern = rf"\b(?:on|in|atop|upon|on top of) {_DETERMINER}{_any_of(self.workspace.lexicon.forms(novel))}\b"
        return re.search(pattern, " ".join(plain_words(caption))) is not None

    def _claims(self, novel: str) -> Sequence[tuple[str, float, re.Pattern[str]]]:
        if novel not in self._patterns:
            name = _any_of(self.workspace.lexicon.forms(novel))
            self._patterns[novel] = [
                (fault, strength, re.compile(pattern.replace("NAME", name))) for fault, strength, pattern in _CLAIMS
            ]
        return self._patterns[novel]

    @cached_property
    def _photos_by_word(self) -> Counter[str]:
        paired = self.workspace.catalog.captions("paired").values()
        if len(paired) < FEWEST_PHOTOS_FOR_RARITY:
            return Counter()
        return Counter(word for captions in paired for word in set(plain_words(" ".join(captions))))


def _any_of(forms: Iterable[str]) -> str:
    return rf"\b(?:{'|'.join(map(re.escape, forms))})"
