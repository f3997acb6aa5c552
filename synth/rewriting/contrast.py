"""Two objects of one kind in a caption, and the words that tell them apart."""

from synth.rewriting import grammar as g
from synth.rewriting.grammar import at
from synth.rewriting.mentions import Mention
from synth.rewriting.noun_phrase import NounPhrase
from synth.rewriting.swap import Swap


def contrasts(swap: Swap) -> frozenset[str]:
    """The modifiers that still tell two objects apart, since each is pasted at the size of its box."""
    return g.SIZES | g.AGES if "animal" in swap.old.groups & swap.new_groups else g.SIZES


def differ(words: list[str], swap: Swap, *phrases: NounPhrase) -> bool:
    """Whether two mentions in a list can still be told apart."""
    sizes = [contrasts(swap).intersection(words[phrase.modifiers.start : phrase.modifiers.stop]) for phrase in phrases]
    return sizes[0] != sizes[1] and (all(sizes) or not g.AGES.isdisjoint(sizes[0] | sizes[1]))


def is_family(words: list[str], phrase: NounPhrase, swap: Swap) -> bool:
    """Whether a parent and its young share the noun: "a mother and baby giraffe"."""
    if "animal" not in swap.old.groups & swap.new_groups or not phrase.modifiers:
        return False
    index = phrase.modifiers.stop - 1
    joint = index - 1 - (at(words, index - 1) in ("a", "her", "its"))
    both = words[index] in g.AGES and at(words, joint - 1) in g.AGES | {"child"}
    return both and at(words, joint) == "and" and at(words, joint - 2) not in g.LOOKS


def is_offspring(words: list[str], mention: Mention, phrase: NounPhrase, swap: Swap) -> bool:
    """Whether only the old name says that it is another's young: "her calf" is not "her zebra"."""
    if "animal" not in swap.old.groups or phrase.determiner not in ("her", "its", "'s"):
        return False
    owner_is_person = not g.PEOPLE.isdisjoint(words[: phrase.start])
    plain_name = words[mention.name.start] in (swap.old.entry.singular, swap.old.entry.plural)
    return not (owner_is_person or plain_name) and g.AGES.isdisjoint(words[phrase.start : mention.name.start])
