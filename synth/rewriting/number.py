"""One or several: the new name's number and article, and how many objects the caption allows."""

from dataclasses import dataclass

from synth.rewriting import grammar as g
from synth.rewriting.grammar import at
from synth.rewriting.mentions import Mention, Role
from synth.rewriting.noun_phrase import NounPhrase
from synth.rewriting.outcome import MANY, Refusal
from synth.rewriting.sentence import Sentence
from synth.rewriting.swap import Swap
from synth.words.lexicon import Entry


@dataclass(frozen=True, slots=True)
class Counted:
    least: int
    most: int
    known: bool  # "the cake" may be one that was named before


def means_several(words: list[str], mention: Mention, phrase: NounPhrase, swap: Swap) -> bool:
    if phrase.determiner in ("a", "an", "one", "another", "each", "every", "this", "1"):
        return False
    if phrase.portion and any(word in g.ARTICLES for word in words[phrase.modifiers.start : phrase.end]):
        return False
    if phrase.quantity:
        return True
    if phrase.portion:
        return phrase.plural and bool(phrase.determiner or words[phrase.end - 1] != phrase.portion)
    if phrase.determiner == "some" and "animal" in swap.old.groups:
        return True  # "some zebra"
    if "paired" in swap.old.groups:
        # "Two people on skis" have a pair each.
        owners = [word for word in words[: phrase.start] if word in g.PEOPLE]
        return phrase.determiner in ("", "their") and bool(owners) and owners[-1] in g.SEVERAL_PEOPLE
    if words[mention.name.stop - 1] in g.UNCOUNTABLE and phrase.determiner in ("", "some"):
        verb = at(words, phrase.end)
        has_singular_verb = bool({verb, at(words, phrase.start - 1)} & {"is", "was"}) or verb == "has"
        has_singular_verb |= verb in g.VERBS and g.ends_like_plural(verb)
        return mention.role is Role.OBJECT and not has_singular_verb and at(words, phrase.start - 2) not in g.KINDS
    if "mass" in swap.old.groups - swap.new_groups and not phrase.determiner and at(words, phrase.start - 1) == "of":
        return phrase.plural or at(words, phrase.start - 2) not in g.KINDS  # "a bowl of broccoli"
    if swap.old.entry.singular == swap.old.entry.plural == words[mention.name.stop - 1]:
        verb = at(words, phrase.end)
        return not (verb in ("is", "has", "was") or g.ends_like_plural(verb) or {"its", "itself", "her"} & set(words))
    return phrase.plural


def name_for(words: list[str], phrase: NounPhrase, new: Entry, plural: bool) -> list[str]:
    """The new name in this number. Where nothing counts them, "pieces of broccoli" are just "broccoli"."""
    name = (new.plural if plural else new.singular).split()
    counted = phrase.determiner not in ("", "some") or at(words, phrase.start - 2) in ("couple", "pair", "number")
    plural_verb = at(words, phrase.end) in g.BASE_VERBS or not {"are", "were", "have", "them"}.isdisjoint(words)
    return name[-1:] if plural and name[-1] in g.UNCOUNTABLE and not (counted or plural_verb) else name


def needs_article(words: list[str], mention: Mention, phrase: NounPhrase, swap: Swap) -> bool:
    before = at(words, phrase.start - 1)
    if phrase.determiner:
        uncounted = phrase.determiner == "some" and ("mass" not in swap.new_groups or bool(phrase.portion))
        return uncounted or phrase.quantity is not None
    if phrase.portion or phrase.plural:
        return True
    if mention.role is Role.LABEL and g.ends_like_plural(words[phrase.end]):
        return False
    if "mass" in swap.old.groups and "mass" in swap.new_groups:
        return False
    if before == "of" and at(words, phrase.start - 2) in g.KINDS:
        return False
    return before in g.PREPOSITIONS or (g.is_verb(before) and before not in g.SETTINGS)


def make_verb_singular(sentence: Sentence, phrase: NounPhrase) -> None:
    words = sentence.words
    index = phrase.end + (at(words, phrase.end) in ("that", "which"))
    if at(words, phrase.start - 1) == "are":
        sentence.replace(phrase.start - 1, phrase.start, ["is"])
    elif phrase.start > 0 and index == phrase.end:
        return
    elif at(words, index) == "are":
        sentence.replace(index, index + 1, ["is"])
    elif at(words, index) in g.BASE_VERBS - {"cut", "set", "open"} or {"are", "have"} & set(words[index:]):
        quoted = sentence.quote(range(phrase.start, phrase.end))
        raise Refusal("unclear", f"'{quoted}' is one object with a plural verb")


def total(counts: list[Counted], words: list[str]) -> tuple[int, int]:
    """The least and most objects that all mentions allow together."""
    distinct = [count for index, count in enumerate(counts) if index == 0 or not count.known]
    least = max(sum(count.least for count in distinct), *(count.least for count in counts))
    most = max(sum(count.most for count in distinct), *(count.most for count in counts))
    # "Beside another" means a second one, and "beside another tree" does not.
    has_company = any(len(span) > 1 or not g.is_content(at(words, span.stop)) for span in g.COMPANY.spans(words))
    return (2, MANY) if most == 1 and has_company else (least, min(most, MANY))
