"""Captions that read well after rewriting, yet promise more than a paste can be relied on to show."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from synth.pairs.records import Signal
from synth.words.tokens import plain_words
from synth.workspace import Workspace

_DETERMINER = r"(?:(?:a|an|the|his|her|their|some|two|three) )?"
_RELATIVE = r"(?:(?:that|which) )?(?:(?:is|are) )?"

# What is wrong, how likely, and the words that say so. NAME stands for the novel object.
_CLAIMS = (
    (
        "promises a detail that the old object had",
        0.3,
        rf"NAME {_RELATIVE}(with|has|have|having|of|as|filled|full|made|shaped|covered|topped|holding|holds"
        r"|containing|carrying|wearing|wears|says|showing|featuring|loaded|stuffed|decorated|painted)\b",
    ),
    (
        "promises a detail that the old object had",
        0.3,
        r"NAME\b.*\b(its|itself|(?:on|in|of|from|inside|into) (?:it|them))\b",
    ),
    (
        "promises a pose that the old object had",
        0.3,
        rf"NAME {_RELATIVE}(?:\w+ )?(lying|lies|lays|laying|sleep\w*|kneel\w*|eat\w*|drink\w*|graz\w*|reach\w*|stick\w*"
        r"|bend\w*|lean\w*|stretch\w*|run\w*|jump\w*|look\w*|star(?:es|ing)|play\w*|fight\w*|feed\w*|fed|pull\w*|tow\w*)\b",
    ),
    (
        "needs a part or the inside of the object",
        0.35,
        rf"\b(inside(?: of)?|into|out of|(?:back|rear|side|end|edge|head|face|neck|door|window|seat|half) of)"
        rf" {_DETERMINER}NAME\b",
    ),
    ("needs a part or the inside of the object", 0.35, r"NAME (heads?|faces?|necks?|doors?|windows?|seats?|beds?)\b"),
    ("needs more of the object than its number says", 0.4, r"\b(each|both|another|other|every)\b"),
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
            if self._photos_by_word[word] == 1 and word not in own:
                reason = f"'{word}' is in no other photo's captions: a slip, or a detail of the old object"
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
        return Counter(word for captions in paired for word in set(plain_words(" ".join(captions))))


def _any_of(forms: Iterable[str]) -> str:
    return rf"\b(?:{'|'.join(map(re.escape, forms))})"
