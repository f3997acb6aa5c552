"""Finding what is said of an object that fits only the old one."""

from synth.rewriting import grammar as g
from synth.rewriting.grammar import at
from synth.rewriting.swap import Swap


def unfitting(words: list[str], phrase: range, swap: Swap) -> list[range]:
    """Old context around a noun phrase: what is done to the object, what it does, and what it has."""
    governor = _governor(words, phrase.start, swap) or _governor_of_list(words, phrase.start, swap)
    end = _statement_end(words, phrase.stop)
    # From "flowers" on, "a vase of flowers in many colours" is about the flowers.
    held = next((index for index in range(phrase.stop, end) if swap.still_held.starting(words, index)), end)
    found = [governor] if governor else []
    if not _is_owners_verb(words, phrase, swap):
        found += unfitting_within(words, range(phrase.stop, held), swap)
    if "divisible" in swap.old.groups and at(words, phrase.stop) in ("has", "have"):
        found += [range(phrase.stop, end + 1)] if g.POINTING_BACK.starting(words, end - 1) else []  # a topping
    if _is_subject(words, phrase.start):
        found += _said_later(words, end, swap)
    return found


def unfitting_within(words: list[str], span: range, swap: Swap) -> list[range]:
    """Old context in words that are known to be about the object."""
    found = []
    for index in span:
        if _is_portion_of_another(words, index) or g.FIXED_NOUNS.starting(words, index):
            continue
        if length := swap.after.starting(words, index):
            found.append(range(index, index + length))
        elif _is_described_feature(words, index, span.start):
            found.append(range(index - 1, index + 1))
        elif words[index] == '"':
            found.append(range(index + 1, min(index + 2, len(words))))
        elif words[index] in g.BE:
            look = index + 1
            while g.is_adverb(at(words, look)):
                look += 1
            said, then = at(words, look), at(words, look + 1)
            # "Is double parked" says nothing of its looks.
            stands_alone = not g.is_content(then) or then in g.LOOKS
            if said in g.LOOKS and said not in g.STATES and not g.is_participle(said) and stands_alone:
                found.append(range(look, look + 1))
    if span and words[span.start] in g.COLOURS and not g.is_content(at(words, span.start + 1)):
        found.append(range(span.start, span.start + 1))
    return found


def places(words: list[str], index: int) -> bool:
    """Whether a preposition here says where the object is, rather than what it is like ("covered in", "full of")."""
    word = words[index]
    if word not in g.PREPOSITIONS or word in g.DESCRIBING_PREPOSITIONS:
        return False
    if word == "in" and at(words, index + 1) in g.COLOURS and at(words, index + 2) in ("", ".", ",", "and"):
        return False
    return g.DESCRIBING_PHRASES.ending(words, index + 1) == 0


def _is_owners_verb(words: list[str], phrase: range, swap: Swap) -> bool:
    """In "a girl with a bag texting", it is the girl who texts."""
    if "seat" in swap.old.groups and at(words, phrase.start - 1) == "on":
        verb = at(words, phrase.stop + (at(words, phrase.stop) == "all"))
        return (verb in g.HUMAN_VERBS or verb == "dressed") and not g.PEOPLE.isdisjoint(words[: phrase.start])
    owned = at(words, phrase.start - 1) in ("with", "holding", "carrying") and at(words, phrase.start - 2) in g.PEOPLE
    return owned and at(words, phrase.stop) in g.HUMAN_VERBS and "animal" not in swap.old.groups


def _is_described_feature(words: list[str], index: int, start: int) -> bool:
    """Tell "with a red roof" and "has long hair" from "with a red door mat"."""
    after = at(words, index + 1)
    if words[index] not in g.FEATURES or at(words, index - 1) not in g.PURE_ADJECTIVES - g.STATES:
        return False
    return not {"with", "has", "have"}.isdisjoint(words[start:index]) and (not g.is_content(after) or g.is_verb(after))


def _is_portion_of_another(words: list[str], index: int) -> bool:
    """Tell "with a slice of melon" from "with a slice of it gone"."""
    whole = at(words, index + 2)
    return words[index] in g.PORTIONS and at(words, index + 1) == "of" and g.is_content(whole)


def _is_subject(words: list[str], start: int) -> bool:
    """Whether nothing comes before it but words such as "a group of", "a photo of" or "there is"."""
    return all(word in g.FRAMING or word in g.MANY or word in g.FEW for word in words[:start])


def _governor(words: list[str], start: int, swap: Swap) -> range | None:
    end = start
    while end > 0:
        length = swap.before.ending(words, end)
        if length and (end == start or words[end - length] not in g.PREPOSITIONS):
            return range(end - length, end)
        if not any(words[end - 1] in between for between in (g.PARTICLES, g.FEW, g.MANY, g.SIZES)):
            break
        end -= 1
    return None


def _governor_of_list(words: list[str], start: int, swap: Swap) -> range | None:
    """The verb in "wearing a hat, boots and a backpack"."""
    if at(words, start - 1) not in ("and", ","):
        return None
    for index in reversed(range(start)):
        word = words[index]
        if word in g.PREPOSITIONS or word in g.PEOPLE:
            break
        if word in g.VERBS and word not in g.BASE_VERBS and not g.is_participle(word):
            return range(index, index + 1) if swap.before.ending(words, index + 1) else None
    return None


def _statement_end(words: list[str], start: int) -> int:
    """The end of what is said of a noun straight after it, before the caption turns to something else."""
    first = at(words, start)
    if (
        first in g.CONJUNCTIONS
        or first in g.OPENING_DETERMINERS
        or (first in g.SUBORDINATORS and at(words, start + 1) in g.OPENING_DETERMINERS)
        or (first == "," and not g.opens_description(words, start + 1))
    ):
        return start
    has_object = False
    for index in range(start, len(words)):
        word = words[index]
        if word == "." or word in g.PEOPLE or (word in g.SUBORDINATORS and index > start + 1):
            return index
        if places(words, index):
            return index + (index == start or g.POINTING_BACK.starting(words, index) > 0)
        if g.is_gerund(word) and word not in g.HAVING and word != "being":
            if has_object:
                return index
            # One verb may lead to another: "standing and eating".
            if at(words, index + 1) != "and" and not g.is_gerund(at(words, index + 1)):
                return index + 1
        has_object |= word == "with" or word in g.HAVING
    return len(words)


def _said_later(words: list[str], start: int, swap: Swap) -> list[range]:
    """A subject's verb can come late: "a dog in the park running", "a cake on a plate, cut in four"."""
    found: list[range] = []
    for index in range(start, len(words)):
        word = words[index]
        if word in g.PEOPLE or word in g.SUBORDINATORS:
            break
        before = words[index - 1]
        acts = g.is_gerund(word) and before not in g.DETERMINERS
        done_to = g.is_participle(word) and (before == "," or "food" in swap.old.groups)
        if word in g.BE or word in ("has", "have") or acts or (done_to and g.opens_description(words, index)):
            spans = unfitting_within(words, range(index, _statement_end(words, index)), swap)
            # "On a table covered with a cloth" is about the table, so there "covered" needs more to go on.
            if any(span.start > index or word not in g.COVERING for span in spans):
                found += spans
    return found
