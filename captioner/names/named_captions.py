"""Captions for photos in which subjects were recognised.

The model never reads a name. It writes of "a dog", and the rewriter puts the name in the place of that noun phrase. So
the name comes out as typed, and the engine's sentence outlives a rename.
"""

from collections.abc import Sequence
from functools import cache

from captioner.names.store import Finding
from captioner.names.wording import proper_name
from synth.rewriting.proper_names import ProperNamer, Subjects
from synth.words.lexicon import Lexicon

MOST_KINDS = 3  # that a caption is constrained to name; more make it a list


def named_caption(caption: str, findings: Sequence[Finding]) -> tuple[str, tuple[tuple[str, ...], ...]]:
    """If the caption has no noun phrase for a name, this also gives groups of words for a better one."""
    if not findings:
        return caption, ()
    subjects = [
        Subjects(kind, tuple(proper_name(each.name) for each in findings if each.name.kind == kind), unnamed)
        for kind, unnamed in {each.name.kind: each.unnamed for each in findings}.items()
    ]
    text, left_over = _namer().named(caption, subjects)
    wanted = [*left_over, *(each for each in subjects if each not in left_over)][:MOST_KINDS] if left_over else []
    return text, tuple(map(_namer().words_for, wanted))


@cache
def _namer() -> ProperNamer:
    return ProperNamer(Lexicon.load())
