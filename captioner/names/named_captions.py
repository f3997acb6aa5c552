"""Captions for photos in which subjects were recognised.

The model never reads a name. It writes of "a dog", and the rewriter puts the name in the place of that noun phrase. So
the name comes out as typed, and the engine's sentence outlives a rename.
"""

from collections.abc import Mapping, Sequence
from functools import cache

from captioner.names.store import Name
from captioner.names.wording import proper_name
from synth.rewriting.proper_names import ProperNamer, Subjects
from synth.words.lexicon import Lexicon

MOST_KINDS = 3  # that a caption is constrained to name; more make it a list


def named_caption(
    caption: str, names: Sequence[Name], unnamed: Mapping[str, int]
) -> tuple[str, tuple[tuple[str, ...], ...]]:
    """`unnamed` counts the photo's other things of each kind.

    If the caption lacks a noun phrase for a name, this also returns the groups of words that a better one would have.
    """
    subjects = [
        Subjects(kind, tuple(proper_name(name) for name in names if name.kind == kind), unnamed.get(kind, 0))
        for kind in dict.fromkeys(name.kind for name in names)
    ]
    text, left_over = _namer().named(caption, subjects)
    wanted = [*left_over, *(each for each in subjects if each not in left_over)][:MOST_KINDS] if left_over else []
    return text, tuple(map(_namer().words_for, wanted))


@cache
def _namer() -> ProperNamer:
    return ProperNamer(Lexicon.load())
