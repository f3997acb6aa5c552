"""Finds claims in a rewritten caption that a paste may not show, such as a pose or a part of the old object."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

from synth.data.catalog import Catalog
from synth.pairs.records import Signal
from synth.quality import strict_claims
from synth.quality.wording import Articles, WordCounts, slips
from synth.rewriting import grammar as g
from synth.words.english import verb_forms
from synth.words.lexicon import Entry
from synth.words.tokens import plain_words

_DETERMINER = r"(?:(?:a|an|the|his|her|their|its|this|that|some|two|three) )?"
_RELATIVE = r"(?:(?:that|which) )?(?:(?:is|are) )?"

_DETAIL = "with|has|have|having|of|as|filled|full|made|shaped|covered|topped|holding|holds|containing|carrying|wearing"
_MARKING = "wears|says|showing|featuring|loaded|stuffed|decorated|painted|lit"
_POSE = (
    r"lying|lies|lays|laying|star(?:es|ing)|trying|getting|being"
    r"|(?:sleep|kneel|eat|drink|graz|reach|stick|bend|lean|stretch|run|jump|look|play|fight|feed|pull|tow)\w*"
)
_WHOLE = (
    r"(?:top|front|picture|photo|photograph|image|shot|close|closeup|up|view|couple|group|pair|bunch|herd|row|lot"
    r"|kind|sort|type|out|off|inside|ahead|left|right)\b"
)
_PLENTY = r"many|lots? of|full of|filled with|surrounded by|(?:large|big|huge) (?:herd|group) of"

# What is wrong, how likely, and the words that say so. NAME stands for the novel object.
_CLAIMS = (
    ("promises a detail of the old object", 0.35, rf"NAME {_RELATIVE}({_DETAIL}|{_MARKING})\b"),
    (
        "promises a detail of the old object",
        0.35,
        r"NAME\b.*\b(its|itself|(?:on|in|of|from|inside|into) (?:it|them))\b",
    ),
    ("promises a detail of the old object", 0.4, r"NAME\b.*\b(in the back|on top|on the (?:side|back)|inside)$"),
    ("promises a detail of the old object", 0.35, r"^(?:\w+ )?NAME (?:on|in) (?:\w+ ){1,3}(is holding|holds|has)\b"),
    ("promises the old object's pose", 0.35, rf"NAME {_RELATIVE}(?:\w+ )?({_POSE})\b"),
    ("promises the old object's pose", 0.35, r"NAME\b.*\b(at the camera|from behind|(?:sitting|lying|laying) down)\b"),
    ("promises the old object's pose", 0.35, rf"^(?:\w+ )?NAME (?:from|at|in) (?:the|a) \w+ (?:is )?({_POSE})\b"),
    ("needs the inside of the object", 0.5, rf"\b(in|inside(?: of)?|in ?to|out of|from|through) {_DETERMINER}NAME\b"),
    ("needs the old object's shape", 0.4, rf"\b(under|underneath|beneath|below|off(?: of)?) {_DETERMINER}NAME\b"),
    ("needs a part of the object", 0.45, rf"\b((?:the |a )?(?!{_WHOLE})\w+ of) (?:a|an|the) NAME\b"),
    ("needs the old object's shape", 0.3, rf"(?<!looking )(?<!looks )(?<!look )\b(at) {_DETERMINER}NAME\b"),
    (
        "needs something that the paste may cover",
        0.3,
        r"NAME (?:\w+ ){0,2}(behind|over|through) (?:\w+ ){0,3}(?:fence|gate|rope|bars)\b",
    ),
    ("offers the old object's other name", 0.4, r"NAME (or)\b"),
    ("needs a part of the object", 0.45, r"NAME (heads?|faces?|necks?|doors?|windows?|seats?|beds?)\b"),
    ("may need more objects than were pasted", 0.4, r"\b(each|both|another|other|every|of them)\b"),
    ("may need more objects than were pasted", 0.35, rf"\b({_PLENTY}) NAME\b"),
    ("tells the objects apart", 0.45, r"\b((?:small|larg|bigg|tall|short|young|old)er) NAME\b"),
    ("tells the objects apart", 0.4, r"NAME\b.*\b(one(?! hand)|baby|babies|family|mother|rider)\b"),
)

# Verbs that stay true of any whole object of the right kind. Another verb may have been true of the old object alone.
_DOES = "appear approach arrive come cross display drive enter face gather go lay line locate move overlook park pass"
_DOES += " picture place position rest ride roam roll serve set show sit situate stand stop travel turn wait walk"
_UNDERGOES = "approach carry contain cut display eat enjoy feature follow grip hand have hold include make pass"
_UNDERGOES += " photograph prepare see serve share show slice surround swing use view watch wield"
_IRREGULAR = {"sat", "stood", "shown", "seen", "held", "had", "swung"}
_PLAIN_DOING = _IRREGULAR.union(g.AUXILIARIES, *map(verb_forms, _DOES.split()))
_PLAIN_UNDERGOING = _IRREGULAR.union(g.AUXILIARIES, *map(verb_forms, _UNDERGOES.split()))
_SUBJECT = rf"(?:^(?:\w+ (?:\w+ of )?{_DETERMINER})?NAME {_RELATIVE}|NAME (?:that|which) (?:is |are )?)(\w+)"
_OBJECT = rf"\b(\w+) (?:up )?{_DETERMINER}NAME\b"

_HELD = rf"\b(?:hold|held|carr|swing|swung|grip|wield)\w* (?:up |onto )?{_DETERMINER}NAME\b|NAME in (?:\w+ ){{0,2}}hand"
_WITH = rf"\bwith {_DETERMINER}NAME\b"
_CARRIES = rf"\b(on top of|on the top of|atop|upon|on|in) {_DETERMINER}(?:\w+ed )?NAME\b"
_UPRIGHT = r"NAME\b.*\b(?:stand|stood|walk|roam|cross)"
_PEOPLE = re.compile(r"(?<!no )\b(?:people|passengers|workers|riders|tourists|crowd|men|women|children|kids)\b")
GRAVE = 0.75  # when strict, the strength of any claim or slip that is more than slight
_SUPPORTS = frozenset({"seat", "board", "ridden"})  # the lexicon's groups of things that are made to be on


@dataclass(frozen=True, slots=True)
class Relations:
    """What a caption needs of the paste's place and of its donor."""

    carries: bool = False  # something is on or in the novel object
    held: bool = False
    upright: bool = False  # an animal that is on its feet
    peopled: bool = False  # it speaks of people who are there


class ClaimChecker:
    def __init__(self, catalog: Catalog, strict: bool = False) -> None:
        """Recipe `clean` is `strict`, since it can leave a caption out. Recipe `paper` only scores them."""
        self.catalog, self.strict = catalog, strict

    def signals(self, caption: str, novel: str) -> Iterator[Signal]:
        for signal in self._signals(caption, novel):
            grave = self.strict and signal.kind in ("claim", "slip") and signal.strength > 0.25
            yield replace(signal, strength=GRAVE) if grave else signal
        if self.strict:
            names, words = _names(self.catalog.lexicon.entry(novel)), plain_words(caption)
            for fault, strength, pattern in strict_claims.DOUBTS:
                if found := _compiled(pattern, names).search(" ".join(words)):
                    yield Signal("claim", f"'{found[1]}' {fault}", strength, found[1])
            yield from strict_claims.wordiness(words)
            yield from self._articles.signals(words)

    def _signals(self, caption: str, novel: str) -> Iterator[Signal]:
        entry, text = self.catalog.lexicon.entry(novel), " ".join(plain_words(caption))
        quoted = set()
        for fault, strength, pattern in _CLAIMS:
            if found := _compiled(pattern, _names(entry)).search(text):
                quoted.add(found[1])
                yield Signal("claim", f"'{found[1]}' {fault}", strength, found[1])
        doing = _PLAIN_DOING - verb_forms("sit") - verb_forms("rest") if "animal" in entry.groups else _PLAIN_DOING
        for pattern, plain in (_SUBJECT, doing), (_OBJECT, _PLAIN_UNDERGOING):
            for verb in _compiled(pattern, _names(entry)).findall(text):
                if g.is_verb(verb) and verb not in plain and verb not in quoted and verb != "parked":
                    yield Signal("claim", f"'{verb}' may have been true of the old object alone", 0.35, verb)
        if (found := _compiled(_CARRIES, _names(entry)).search(text)) and found[1] not in quoted:
            strength = 0.1 if _SUPPORTS.intersection(entry.groups) else 0.4
            yield Signal("claim", f"'{found[1]}' needs the old object's shape", strength, "on")
        own = {word for form in _names(entry) for word in form.split()}
        yield from slips(caption, own)
        yield from self._word_counts.signals(caption, own)

    def relations(self, caption: str, novel: str) -> Relations:
        entry, text = self.catalog.lexicon.entry(novel), " ".join(plain_words(caption))
        carries, held, upright = (
            bool(_compiled(each, _names(entry)).search(text)) for each in (_CARRIES, _HELD, _UPRIGHT)
        )
        held |= "swung" in entry.groups and bool(_compiled(_WITH, _names(entry)).search(text))
        peopled = _PEOPLE.search(text) or (self.strict and strict_claims.SOMEONE.search(text))
        return Relations(carries, held, upright and "animal" in entry.groups, bool(peopled))

    @cached_property
    def _articles(self) -> Articles:
        return Articles(self.catalog.captions("paired").values())

    @cached_property
    def _word_counts(self) -> WordCounts:
        return WordCounts(self.catalog.captions("paired").values())


def _names(entry: Entry) -> tuple[str, ...]:
    """Rewriting says "tennis racket" where the form is "racket"."""
    return entry.singular, entry.plural, *entry.forms


@cache
def _compiled(pattern: str, forms: tuple[str, ...]) -> re.Pattern[str]:
    names = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    return re.compile(pattern.replace("NAME", rf"\b(?:{names})"))
