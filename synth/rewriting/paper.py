"""Recipe `paper`: swap the noun in the same number, and drop colours and the modifiers just before it."""

import re

from synth.rewriting.outcome import MANY, Rewrite, refusal
from synth.words.english import article_for
from synth.words.lexicon import Entry

COLOURS = ["red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "gray", "grey", "silver", "gold", "tan", "beige"]
STOPS = ["a", "an", "the", "this", "that", "these", "those", "some", "its", "his", "her", "their", "my", "two", "three", "four", "five", "six", "several", "many", "of", "in", "on", "at", "with", "by", "near", "and", "or", "to", "for", "from", "is", "are", "has", "have", "next", "under", "behind", "beside", "over", "into", ",", "."]


def rewrite_simply(caption: str, old: Entry, new: Entry) -> Rewrite:
    pattern = "|".join(sorted(old.forms, key=len, reverse=True))
    found = re.search(rf"\b(?:{pattern})\b", caption, re.IGNORECASE)
    if found is None:
        return refusal("not-named", f"the caption does not name the {old.name}")
    plural = found[0].lower() in old.plurals
    before = caption[: found.start()].split()
    for _ in range(2):
        if before and before[-1].lower() not in STOPS and not before[-1].endswith(("ing", ",")):
            before.pop()
    text = " ".join([*before, (new.plural if plural else new.singular) + caption[found.end() :]])
    text = " ".join(word for word in text.split() if word.lower() not in COLOURS)
    text = re.sub(r"\b([Aa])n? (?=(\w+))", lambda m: m[1] + article_for(m[2])[1:] + " ", text)
    return Rewrite(text, count=(2, MANY) if plural else (1, 1))
