"""Further caption checks of recipe `clean`. The more a caption says, the likelier a paste makes part of it false."""

import re
from collections.abc import Iterator

from synth.pairs.records import Signal
from synth.quality.noise import ramp
from synth.rewriting import grammar as g
from synth.words.english import verb_forms

# These stay true whatever stands beside the one who does them.
_STILL = "sit stand stood sat park hold held walk wait wear drive travel stop serve display smile pose build live dine"
_STILL_VERBS = frozenset().union(g.AUXILIARIES, *map(verb_forms, _STILL.split()))
_ARTICLE = r"(?:an?|the|his|her|their|some) "
_HOLDERS = "bag|basket|bin|bowl|box|bucket|case|container|cover|cup|glass|holder|jar|mouth|mug|pocket|sink|vase"
_HEADINGS = "|".join(sorted({form for verb in ("approach", "arrive", "come", "enter") for form in verb_forms(verb)}))
_BODY = "back|chest|ears?|eyes?|face|head|lap|mouth|shoulders?"
_BARE_VERB = "hold|sit|stand|look|walk|play|ride|swing"
_PERSON = "man|woman|lady|boy|girl|guy|person|child|kid|player"
SOMEONE = re.compile(rf"\b{_ARTICLE}(?:\w+ )?(?:{_PERSON})\b")

# What is wrong, how likely, and the words that say so. NAME stands for the novel object.
DOUBTS = (
    (
        "needs the paste to fit into something",
        0.8,
        rf"NAME (?:\w+ ){{0,2}}(in|inside|at the bottom of) (?:{_ARTICLE})?(?:\w+ )?(?:{_HOLDERS})\b",
    ),
    ("says what state the old object was in", 0.8, r"NAME (on|off|open|closed)(?:$| in | and )"),
    ("counts the old object among others", 0.8, r"\b(second|third|another|other) (?:\w+ )?NAME\b"),
    ("needs the paste to point somewhere", 0.5, rf"\b(facing|faces|towards?|overlooking|{_HEADINGS})\b"),
    ("may give the old object's use", 0.5, rf"\b((?:NAME|how) to (?!{_ARTICLE})\w+|about to)\b"),
    ("needs the paste on one part of a body", 0.5, rf"\b((?:to|over|on) (?:his|her|their) (?:{_BODY}))\b"),
    ("needs the paste at a certain place", 0.2, r"NAME\b.*\b(under(?:neath)?|beneath|against|between|shade)\b"),
    ("needs the paste to be nearer or further", 0.25, r"\b(in front of|behind)\b"),
    (
        "looks like a slip",
        0.8,
        rf"\ban? (?!few |couple )(?:\w+ )?((?:{_PERSON}) (?:{_BARE_VERB})|(?:{_PERSON})s (?!and )\w+)\b",
    ),
    (
        "may be a list that was never a sentence",
        0.45,
        rf"\b(and some \w+$|(?:shirt|hat|cap|jacket) (?:and )?(?:\w+ )?and {_ARTICLE}NAME)",
    ),
)


def wordiness(words: list[str]) -> Iterator[Signal]:
    yield Signal("wordy", f"a caption has {len(words)} words", 0.25 * ramp(len(words), 9, 16))
    for before, word in zip(["", *words], words, strict=False):
        acts = word.endswith(("ing", "ed")) and g.is_verb(word) and not re.match(_ARTICLE, f"{before} ")
        if acts and word not in _STILL_VERBS:
            yield Signal("action", f"'{word}' may need the old object, or a pose", 0.2, word)
