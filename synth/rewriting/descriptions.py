"""Descriptions that go with the old object and can be cut: "with pink icing", "of tea", "that is blue"."""

from itertools import pairwise

from synth.rewriting import grammar as g
from synth.rewriting.grammar import at
from synth.rewriting.old_context import places, unfitting_within
from synth.rewriting.swap import Swap


def description_to_cut(words: list[str], start: int, swap: Swap) -> range | None:
    """The description that starts at `start`, just after a noun phrase, if it fits only the old object."""
    index = start + (at(words, start) == ",")
    opener, after = at(words, index), at(words, index + 1)
    has_object = _starts_noun_phrase(after) or after in g.VERBS_LIKE_NOUNS  # "on race skis"
    if opener == "on" and "worn" in swap.old.groups - swap.new_groups and not has_object:
        return range(start, index + 1)
    if opener == "in" and (end := _end_of_aspect(words, index + 1)):
        return range(start, end)
    if not (g.opens_description(words, index) or _is_base(words, index, swap)):
        return None
    contents = opener == "of" or (opener in g.HOLDING and "vessel" in swap.old.groups)
    lists = not (contents or opener in g.DIVIDING or "vessel" in swap.old.groups)
    span = range(start, _end(words, index, lists))
    if opener in g.HOLDING and at(words, span.stop) in (",", "and") and not swap.drinks.spans(words[index : span.stop]):
        span = range(start, _end(words, index, lists=True))  # "filled with rice, beans and corn"
    inside = words[span.start : span.stop]
    # "A bench of the park" is not filled with a park.
    belongs_to = after in g.PLACES or (after in g.DETERMINERS and swap.old.groups.isdisjoint({"food", "vessel"}))
    if _is_surface(words, span, swap):
        return span
    if swap.still_held.spans(inside) or (opener == "of" and belongs_to):
        return None
    drink = opener == "with" and swap.drinks.spans(inside) and g.DETERMINERS.isdisjoint(inside)
    return span if contents or drink or _is_old_context(words, span, swap) else None


def cuts_safely(words: list[str], cut: range, swap: Swap) -> bool:
    """Whether the cut takes nothing of the scene with it, and leaves a whole sentence."""
    inside, rest = words[cut.start : cut.stop], words[cut.stop :]
    if not g.PEOPLE.isdisjoint(inside) or '"' in inside or swap.new.forms.named(" ".join(inside)):
        return False
    if any(word in swap.old.traits.neighbours for word in inside) and inside[0] == "with":  # "with ham and fries"
        return False
    if at(rest, 0) == "'s" or inside[-1] in g.HAVING or inside[-1] in g.BE or inside[-1] in g.DESCRIBERS:
        return False
    if at(rest, 0) in ("up", "down", "out", "off") and not _starts_noun_phrase(at(rest, 1)):
        return False  # "with the hood up"
    if inside[0] in g.SUBORDINATORS and at(rest, 0) == "and" and at(rest, 1) not in g.OPENING_DETERMINERS:
        return False  # "that is silver and in a kitchen"
    # "A bike locked to a pole", "a toaster painted on a wall": cutting here would strand the rest of the verb phrase.
    if g.is_participle(inside[-1]) and "food" not in swap.old.groups and at(rest, 0) in g.PREPOSITIONS:
        return False
    if "and" in inside and "food" not in swap.old.groups and inside[0] == "with":
        last_item = range(cut.stop - inside[::-1].index("and"), cut.stop)
        if not _is_old_context(words, last_item, swap):
            return False
    if rest and inside[0] != "of" and (rest[0] in ("and", ",") or g.is_gerund(rest[0])):
        # "With words and a bird on it": the description goes on.
        goes_on = rest[0] == "and" and unfitting_within(words, range(cut.stop, len(words)), swap)
        points_back = any(word in ("it", "them") and before not in g.BESIDE for before, word in pairwise(rest))
        return not goes_on and not points_back
    return not rest or rest[0] not in g.OPENING_DETERMINERS or inside[0] == "of"


def _end_of_aspect(words: list[str], index: int) -> int:
    """The end of "many bright colors and sizes", or 0 if no such phrase starts here."""
    while at(words, index) in g.LOOKS or at(words, index) in g.FEW or at(words, index) in ("many", "several"):
        index += 1
    if at(words, index) not in g.ASPECTS or not words[index].endswith("s"):
        return 0
    while at(words, index + 1) in ("and", ",") and at(words, index + 2) in g.ASPECTS:
        index += 2
    return 0 if at(words, index + 1) == "of" else index + 1


def _is_old_context(words: list[str], span: range, swap: Swap) -> bool:
    return bool(unfitting_within(words, span, swap) or swap.anywhere.spans(words[span.start : span.stop]))


def _is_surface(words: list[str], span: range, swap: Swap) -> bool:
    """Whether it is a topping or a decoration: "with nuts on top", "with a bird on it"."""
    # After an earlier "with", as in "a tray with a cake", "it" is the tray.
    length = g.POINTING_BACK.ending(words, span.stop)
    if not length or (words[span.stop - 1] in g.PRONOUNS and not {"with", "has"}.isdisjoint(words[: span.start])):
        return False
    if "vessel" in swap.old.groups:
        return length == 2 and words[span.stop - 2] == "on" and words[span.stop - 1] != "top"
    return "divisible" in swap.old.groups and words[span.stop - 1] != "side"


def _is_base(words: list[str], index: int, swap: Swap) -> bool:
    """Whether "on" brings a part of the food, as in "a sandwich on rye bread"."""
    if at(words, index) != "on" or "food" not in swap.old.groups:
        return False
    end = index + 1
    while end < len(words) and (words[end] in g.ARTICLES or g.is_content(words[end])):
        if g.is_gerund(words[end]) or words[end] in g.PLACING_VERBS:
            break
        end += 1
    return swap.after.ending(words, end) > 0 or swap.anywhere.ending(words, end) > 0


def _end(words: list[str], start: int, lists: bool) -> int:
    """Where the description ends. Without `lists` that is at "and", as in "a cup of tea and cake"."""
    opener = words[start]
    for index in range(start + 1, len(words)):
        word, before, after = words[index], words[index - 1], at(words, index + 1)
        if length := g.POINTING_BACK.starting(words, index):
            whole = words[index + length - 1] in g.PRONOUNS or not _starts_noun_phrase(at(words, index + length))
            return index + length if whole and opener != "of" else index
        own_part = opener == "with" and after in ("its", "his", "her", "their")  # "with a bell around its neck"
        new_clause = word in g.SUBORDINATORS and (word != "that" or opener == "of")
        if word in (".", "!", ";", "?") or new_clause or (places(words, index) and not own_part):
            return index
        if word in g.CONJUNCTIONS or word == ",":
            new_part = (after in g.FUNCTION_WORDS and after != "and") or g.is_gerund(after) or not after
            if new_part or not (lists or (before in g.COLOURS and after in g.COLOURS)):
                return index
        elif word == "with" and g.is_content(before) and not g.is_verb(before) and before not in g.HOLDING:
            if not lists or opener != "with" or after in g.DETERMINERS:
                return index
        elif _starts_predicate(words, index) or _starts_next_item(words, index):
            return index
    return len(words)


def _starts_next_item(words: list[str], index: int) -> bool:
    """In a list without commas: "a cup of tea a plate and a fork"."""
    before = words[index - 1]
    return words[index] in g.OPENING_DETERMINERS and g.is_content(before) and not g.is_verb(before)


def _starts_predicate(words: list[str], index: int) -> bool:
    word, before = words[index], words[index - 1]
    if g.is_adverb(word) and at(words, index + 1) in g.AUXILIARIES and g.is_content(before):
        return True  # "also has"
    after_noun = (
        before in g.NUMBERS
        or before in ("up", "out", "something")
        or (g.is_content(before) and not g.is_adverb(before))
    )
    if not after_noun or (before in g.LOOKS - g.PORTIONS - g.LOOKS_LIKE_NOUNS and not _ends_in_state(words, index)):
        return False
    finite = word in g.VERBS and g.ends_like_plural(word)
    finite &= word.removesuffix("s") not in g.VERBS_LIKE_NOUNS or g.follows_article(words, index)
    return finite or word in g.AUXILIARIES or g.is_gerund(word) or word in g.PLACING_VERBS


def _ends_in_state(words: list[str], end: int) -> bool:
    """Tell "with the door open sits" from "with open stands"."""
    return words[end - 1] in ("open", "closed") and at(words, end - 2) not in g.LOOKS and g.is_content(words[end - 2])


def _starts_noun_phrase(word: str) -> bool:
    function_word = word in g.DETERMINERS or word in g.NUMBERS or word in g.PRONOUNS or word == "of"
    return function_word or (g.is_content(word) and not g.is_verb(word))
