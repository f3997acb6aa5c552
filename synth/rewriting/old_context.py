"""Words that fit only the old object, and the descriptions that can be cut to be rid of them."""

from synth.rewriting import grammar as g
from synth.rewriting.grammar import at
from synth.rewriting.swap import Swap

# Prepositions that continue a description, where others begin to place the object in the scene.
_CONTINUING = frozenset({"of", "with", "like", "including"})


def unfitting(words: list[str], phrase: range, swap: Swap) -> list[range]:
    """Old context that is said of the noun phrase: what is done to it, what it does, and what it has."""
    found = [span] if (span := _governing(words, phrase.start, swap)) else []
    end = _statement_end(words, phrase.stop)
    found += _unfitting_within(words, range(phrase.stop, end), swap)
    if phrase.start == 0:
        # The subject's verb can come late: "a dog in the park running".
        for index in range(end, len(words)):
            if words[index] in g.PEOPLE or words[index] in ("while", "as"):
                break
            if words[index] in g.BE or (words[index] == "has" and words[index - 1] not in g.SUBORDINATORS):
                found += _unfitting_within(words, range(index, _statement_end(words, index)), swap)
            elif g.is_gerund(words[index]) and (length := swap.after.starting(words, index)):
                found.append(range(index, index + length))
    return found


def description_to_cut(words: list[str], phrase: range, swap: Swap) -> range | None:
    """A description straight after the noun phrase that goes with the old object: "with pink icing", "of tea"."""
    start = phrase.stop
    index = start + (at(words, start) == ",")
    opener = at(words, index)
    if opener == "on" and "worn" in swap.old.groups - swap.new_groups and not _starts_noun_phrase(at(words, index + 1)):
        return range(start, index + 1)
    if not (
        opener in g.DESCRIBERS or opener in ("of", "cut") or g.is_participle(opener) or _is_filling(words, index, swap)
    ):
        return None
    span = range(start, _description_end(words, index, phrase, swap))
    inside = words[span.start : span.stop]
    if swap.still_held.spans(inside):
        return None
    holds = opener in ("of", "full", "filled", "containing") and at(words, index + 1) not in g.PLACES
    contents = holds and (opener == "of" or "vessel" in swap.old.groups)
    drink = opener == "with" and swap.drinks.spans(inside) and not any(word in g.DETERMINERS for word in inside)
    if contents or drink or _unfitting_within(words, span, swap) or swap.anywhere.spans(inside):
        return span
    return None


def _is_filling(words: list[str], index: int, swap: Swap) -> bool:
    """ "A sandwich on rye bread": a bare noun after "on" that is old context."""
    if at(words, index) != "on" or "food" not in swap.old.groups:
        return False
    end = index + 1
    while (g.is_content(at(words, end)) and not g.is_gerund(words[end])) or at(words, end) in g.ARTICLES:
        end += 1
    return swap.after.ending(words, end) > 0 or swap.anywhere.ending(words, end) > 0


def _governing(words: list[str], start: int, swap: Swap) -> range | None:
    end = start
    while end > 0:
        if length := swap.before.ending(words, end):
            is_preposition = words[end - length] in g.PREPOSITIONS
            if end == start or not is_preposition:
                return range(end - length, end)
        if words[end - 1] not in g.PARTICLES:
            break
        end -= 1
    return None


def _unfitting_within(words: list[str], span: range, swap: Swap) -> list[range]:
    found = []
    for index in span:
        if length := swap.after.starting(words, index):
            found.append(range(index, index + length))
        elif words[index] in g.BE:
            look = index + 1
            while g.is_adverb(at(words, look)):
                look += 1
            said = at(words, look)
            if said in g.LOOKS and (said not in g.STATES or said == "empty") and not g.is_participle(said):
                found.append(range(look, look + 1))
    if span and words[span.start] in g.COLOURS and not g.is_content(at(words, span.start + 1)):
        found.append(range(span.start, span.start + 1))
    return found


def _statement_end(words: list[str], index: int) -> int:
    """The end of what is said of a noun straight after it, before the caption turns to where it is."""
    if at(words, index) in g.CONJUNCTIONS or at(words, index) in g.DETERMINERS - {"that", "'s", "'"}:
        return index
    if at(words, index) == "," and not g.is_participle(at(words, index + 1)):
        return index
    start = index
    while index < len(words) and words[index] not in (".", "while", "as") and words[index] not in g.PEOPLE:
        if _places(words, index):
            return index + (index == start or g.POINTING_BACK.starting(words, index) > 0)
        index += 1
    return index


def _description_end(words: list[str], index: int, phrase: range, swap: Swap) -> int:
    opener, lists = words[index], True
    if opener == "of" or (opener in ("with", "full", "filled") and "vessel" in swap.old.groups):
        # "A cup of tea and a scone": the scone is not in the cup.
        lists = False
    index += 1
    while index < len(words):
        word, before, after = words[index], words[index - 1], at(words, index + 1)
        if length := g.POINTING_BACK.starting(words, index):
            if not _starts_noun_phrase(at(words, index + length)) or words[index + length - 1] in g.PRONOUNS:
                return index + length
            break
        if word in (".", "!", ";", "?") or word in g.SUBORDINATORS - {"that"} or _places(words, index):
            break
        if word in g.CONJUNCTIONS or word == ",":
            if not lists and not (before in g.COLOURS and after in g.COLOURS):
                break
            if (
                after in g.DETERMINERS
                or after in g.NUMBERS
                or after in g.AUXILIARIES
                or g.is_gerund(after)
                or not after
            ):
                break
        elif (
            (word == "with" and not lists and index > phrase.stop + 1)
            or _starts_predicate(words, index)
            or (word in g.DETERMINERS and g.is_content(before) and not g.is_verb(before))
        ):
            break
        index += 1
    return index


def _places(words: list[str], index: int) -> bool:
    """Whether a preposition here places the object, rather than completing "covered in" or "made to"."""
    word, before = words[index], at(words, index - 1)
    if word not in g.PREPOSITIONS or word in _CONTINUING:
        return False
    completes = before in (
        "covered",
        "cut",
        "made",
        "sliced",
        "wrapped",
        "decorated",
        "designed",
        "fashioned",
        "painted",
    )
    return not (
        (completes and word in ("in", "into", "to", "from", "out", "as", "up")) or (before, word) == ("taken", "out")
    )


def _starts_predicate(words: list[str], index: int) -> bool:
    word, before = words[index], words[index - 1]
    if not g.is_content(before) or g.is_adverb(before) or (before in g.LOOKS and before not in ("orange", "glass")):
        return False
    if word in g.AUXILIARIES or g.is_gerund(word):
        return True
    placed = word in (
        "sit",
        "sits",
        "stand",
        "stands",
        "rest",
        "rests",
        "lay",
        "lays",
        "lie",
        "lies",
        "sat",
        "set",
        "ready",
    )
    moved = word in ("placed", "served", "displayed", "parked", "arranged", "lined", "stopped", "held")
    return placed or moved or (word in g.VERBS and g.ends_like_plural(word) and word not in g.PORTIONS)


def _starts_noun_phrase(word: str) -> bool:
    return word in g.DETERMINERS or word in g.NUMBERS or word == "of" or (g.is_content(word) and not g.is_verb(word))
