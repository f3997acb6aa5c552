"""The caption of a heap, rewritten for a heap of another kind. It keeps only what stays true of the picture."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from synth.generation.subjects import HEAPS, HOLDERS, PLACES, Subject, phrase_end
from synth.rewriting import grammar
from synth.rewriting.grammar import at
from synth.words.english import article_for, is_plural, plural_of, singular_of

_FINITE = frozenset({"is", "are", "sit", "sits", "lie", "lies", "rest", "rests"})
_LYING = frozenset({"sitting", "lying", "laying", "resting", "placed"})  # these need a place
_HEAPED = frozenset({"piled", "stacked", "heaped", "displayed", "arranged"})
_MANNER = frozenset({"high", "together", "up"})
_MIXED = frozenset({"assortment", "variety", "assorted", "various", "different", "mix", "types", "kinds", "other"})
_SIZES = grammar.SIZES | {"huge", "giant", "massive", "enormous", "tall", "tiny"}
_PLACING = ("in", "on", "at", "inside", "for")
_CUES = _HEAPED | {form for word in (*HEAPS, *HOLDERS, "display") for form in (word, plural_of(word))}


class _Part(NamedTuple):
    words: list[str]
    is_verb: bool = False
    needs_more: bool = False


def may_name_a_heap(caption: str) -> bool:
    """Much quicker than finding its subject."""
    return not _CUES.isdisjoint(caption.lower().rstrip(".").replace(",", " ").split())


def names_a_heap(subject: Subject) -> bool:
    """Whether the caption speaks of an uncounted lot of one thing."""
    before, after = ([word.lower() for word in side] for side in (subject.before, subject.after))
    is_many = subject.is_plural or (
        at(before, len(before) - 1) == "of" and singular_of(at(before, len(before) - 2)) in HEAPS
    )
    is_counted = at(before, len(before) - 1) in grammar.NUMBERS or not {"pair", "couple"}.isdisjoint(before)
    is_mixed = at(after, 0) in (",", "&", "and", "or") or not _MIXED.isdisjoint(before)
    is_heaped = not _CUES.isdisjoint(before + after)
    return is_many and is_heaped and not is_counted and not is_mixed


def heap_caption(subject: Subject, plural: str, is_seen: Callable[[str], bool]) -> str:
    """`is_seen` says whether the picture will show a holder, such as "crate"."""
    before, parts = _opening(subject.before), list(_parts([word.lower() for word in subject.after], is_seen))
    holders = {singular_of(word.lower()) for word in before} & HOLDERS
    takes_plural_verb = is_plural(plural.partition(" of ")[0].rpartition(" ")[2])
    if not all(map(is_seen, holders)) or (not takes_plural_verb and at(before, len(before) - 1) not in ("of", "with")):
        before, takes_plural_verb = [], False
    if not takes_plural_verb:  # the verb agreed with something else
        parts = [part for part in parts if part.words[0] not in _FINITE]
    while parts and parts[-1].needs_more:
        parts.pop()
    if not before and not (takes_plural_verb and parts):
        before = ["A", "lot" if any(part.is_verb for part in parts) else "pile", "of"]
    text = " ".join([*before, plural, *(word for part in parts for word in part.words)]).replace(" ,", ",")
    return f"{text[0].upper()}{text[1:]}."


def _opening(tokens: Sequence[str]) -> list[str]:
    """Without the size of the old heap, and without what is left of its description."""
    kept = list(tokens)
    while kept and (
        kept[-1] == "," or (grammar.is_content(kept[-1].lower()) and not grammar.is_verb(kept[-1].lower()))
    ):
        kept.pop()
    for place in reversed(range(len(kept) - 1)):
        if kept[place].lower() in _SIZES and singular_of(kept[place + 1].lower()) in HEAPS:
            del kept[place]
            if at(kept, place - 1).lower() == "an":
                kept[place - 1] = kept[place - 1][0]
    return kept


def _parts(words: list[str], is_seen: Callable[[str], bool]) -> Iterator[_Part]:
    """Plain verbs and places. Wrappings, stickers, colours and neighbours went with the old heap, or may have."""
    index = 0
    while word := at(words, index):
        index += 1
        if word in _FINITE | _LYING:
            yield _Part([word], is_verb=True, needs_more=True)
        elif word in _HEAPED:
            manner = [words[index]] if at(words, index) in _MANNER else []
            index += len(manner)
            yield _Part([word, *manner], is_verb=True, needs_more=not manner and word != "displayed")
        elif word in _PLACING:
            article = [words[index]] if at(words, index) in ("a", "an", "the") else []
            start, index = index + len(article), phrase_end(words, index + len(article))
            if not article and at(words, start) in ("display", "sale"):
                yield _Part([word, words[start]])
                index = start + 1
            elif at(words, index) == "of":  # "in front of", "in a box of apples"
                return
            elif word != "for" and (place := _place(words[start:index], is_seen)):
                yield _Part([word, *(each if each == "the" else article_for(place[0]) for each in article), *place])
        elif not grammar.is_content(word):
            return


def _place(words: list[str], is_seen: Callable[[str], bool]) -> list[str]:
    head = singular_of(at(words, len(words) - 1))
    if head in HOLDERS:
        return words[-1:] if is_seen(head) else []
    return [word for word in words if not grammar.is_adjective(word) and word not in ("and", ",")] * (head in PLACES)
