"""Captions for photos in which subjects were recognised.

The model never reads a name. It is asked where "the dog" is, and goes on from "The dog is". The name then takes the
place of those first words, so it comes out as typed and cannot be misplaced in the sentence.
"""

from collections.abc import Sequence

from captioner.engines.engine import Prompt, Request
from captioner.names.store import Name
from captioner.names.wording import by_kind, subject, verb
from synth.rewriting.grammar import COLOURS

QUESTION = "Where {verb} {subjects}? Describe the surroundings in detail."
# The search must use a word of each group. Left alone, a small model stops at "is sitting".
PLACE_WORDS = ("on", "in", "at"), ("in front of", "near", "next to", "with", "by", "against", "behind")
# With these it says where the subject is in the picture, or says nothing.
EMPTY_WORDS = """image picture photo photograph frame foreground center centre middle left right camera viewer located
positioned situated placed displayed prominently likely appears seems possibly which surface object area shape
color colour shade hue texture its blurred blurry"""
NOT_NEXT = ("a", "an", "the", *sorted(COLOURS))  # after "is", these lead to what it is like, not to where it is


def request_for(names: Sequence[Name], must: Sequence[str]) -> Request:
    """It has the subjects' kinds and not their names, so its answer outlives a rename."""
    kinds, be = by_kind(names), verb(names)
    prompt = Prompt(QUESTION.format(verb=be, subjects=kinds), f"{kinds} {be}", (*EMPTY_WORDS.split(),), NOT_NEXT)
    return Request(tuple(word for word in must if all(word != name.name for name in names)), PLACE_WORDS, prompt)


def named_caption(names: Sequence[Name], answer: str) -> str:
    return f"{subject(names)} {verb(names)}{answer}"
