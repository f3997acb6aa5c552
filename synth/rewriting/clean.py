"""Recipe `clean`: replace the whole noun phrase at every mention, and refuse what would not be true."""

from dataclasses import dataclass
from itertools import pairwise

from synth.rewriting import grammar as g
from synth.rewriting.descriptions import cuts_safely, description_to_cut
from synth.rewriting.grammar import at
from synth.rewriting.mentions import Mention, Role, find_mentions
from synth.rewriting.noun_phrase import NounPhrase, noun_phrase
from synth.rewriting.old_context import unfitting
from synth.rewriting.outcome import MANY, Refusal, Rewrite
from synth.rewriting.sentence import Sentence
from synth.rewriting.swap import Swap
from synth.words.english import article_for

MOST_UNKNOWN_MODIFIERS = 4


@dataclass(frozen=True, slots=True)
class _Counted:
    least: int
    most: int
    known: bool  # "the cake" may be one that was named before


def rewrite_cleanly(sentence: Sentence, swap: Swap) -> Rewrite:
    """Raises `Refusal`."""
    _refuse_unless_named(sentence, swap)
    _drop_labels(sentence, swap)
    _merge_coordinated(sentence, swap)
    counts = []
    # From right to left, so that an edit moves none of the mentions still to come.
    limit = len(sentence.words)
    mentions = _objects(sentence, swap)
    for mention in reversed(mentions):
        if mention.name.stop <= limit:
            phrase = noun_phrase(sentence, mention.name, swap.old)
            limit = phrase.start
            counts.append(_replace(sentence, mention, phrase, swap, compares=len(mentions) > 1))
    for span in swap.anywhere.spans(sentence.words):
        if not any(span.start in name for name in swap.new.all.spans(sentence.words)):
            raise _old_context(sentence, span, swap)
    _refuse_nesting(sentence, swap)
    if not _says_more_than_name(sentence, swap):
        raise Refusal("nothing-left", f"the caption says nothing but what the {swap.old.entry.name} was like")
    return Rewrite(str(sentence), count=_total(counts[::-1], sentence))


def _objects(sentence: Sentence, swap: Swap) -> list[Mention]:
    return [mention for mention in find_mentions(sentence, swap.old) if _stands_for_object(sentence, mention, swap)]


def _stands_for_object(sentence: Sentence, mention: Mention, swap: Swap) -> bool:
    part = mention.role is Role.LABEL and sentence.words[mention.name.stop] in swap.shared.parts
    return mention.role is Role.OBJECT or part


def _refuse_unless_named(sentence: Sentence, swap: Swap) -> None:
    old = swap.old.entry.name
    mentions = find_mentions(sentence, swap.old)
    if not mentions:
        raise Refusal("not-named", f"the caption does not name the {old}")
    if not any(_stands_for_object(sentence, mention, swap) for mention in mentions):
        raise Refusal("not-the-object", f"'{sentence.quote(mentions[0].phrase)}' is not the {old} itself")
    for span in swap.new.forms.spans(sentence.words):
        if not any(span.start in mention.name for mention in mentions):
            raise Refusal("already-named", f"the caption already names the {swap.new.entry.name}")


def _drop_labels(sentence: Sentence, swap: Swap) -> None:
    """Turn "a train station" into "a station", and "a baseball player" into "a player"."""
    for mention in reversed(find_mentions(sentence, swap.old)):
        if mention.role is Role.LABEL and not _stands_for_object(sentence, mention, swap):
            noun = sentence.words[mention.name.stop]
            if swap.anywhere.starting(sentence.words, mention.name.start) or g.is_participle(noun) or noun == "like":
                raise _old_context(sentence, mention.phrase, swap)
            sentence.replace(mention.name.start, mention.name.stop)
    for span in reversed(swap.old.labels.spans(sentence.words)):
        noun = at(sentence.words, span.stop)
        if noun in g.PEOPLE or noun in g.SETTINGS or noun in g.LABELLED:
            sentence.replace(span.start, span.stop)


def _merge_coordinated(sentence: Sentence, swap: Swap) -> None:
    """Turn "cows and a calf" into "cows". Two single ones have no plain wording: "a zebra and a zebra"."""
    phrases = [noun_phrase(sentence, mention.name, swap.old) for mention in _objects(sentence, swap)]
    for left, right in reversed(list(pairwise(phrases))):
        between = sentence.words[left.end : right.start]
        coordinated = between in (["and"], [","], [",", "and"], ["or"])
        if not coordinated or right.determiner in ("another", "the") or _differ_in_size(sentence.words, left, right):
            continue
        if left.plural and not left.quantity:
            sentence.replace(left.end, right.end)
        elif right.plural and not right.quantity:
            sentence.replace(left.start, right.start)
        else:
            quoted = sentence.quote(range(left.start, right.end))
            raise Refusal("unclear", f"'{quoted}' would name the {swap.new.entry.name} twice in a row")
        return _merge_coordinated(sentence, swap)
    return None


def _differ_in_size(words: list[str], *phrases: NounPhrase) -> bool:
    sizes = [g.SIZES.intersection(words[phrase.modifiers.start : phrase.modifiers.stop]) for phrase in phrases]
    return sizes[0] != sizes[1] and all(sizes)


def _replace(sentence: Sentence, mention: Mention, phrase: NounPhrase, swap: Swap, compares: bool) -> _Counted:
    words, new = sentence.words, swap.new.entry
    _refuse_odd_modifiers(sentence, phrase, swap)
    whole = range(phrase.start, phrase.end)
    while cut := description_to_cut(words, phrase.end, swap):
        _cut(sentence, cut, phrase, swap)
    _fit_governor(sentence, phrase, swap)
    for span in unfitting(words, whole, swap):
        raise _old_context(sentence, span, swap)

    plural = mention.role is Role.OBJECT and _means_several(words, mention, phrase, swap)
    # A size is true of the picture only beside another object of the kind.
    staying = g.PLACING | swap.shared.placing | (g.SIZES if compares else frozenset())
    kept = [word for word in words[phrase.modifiers.start : phrase.modifiers.stop] if word in staying]
    name = [*kept, *(new.plural if plural else new.singular).split()]
    if plural != phrase.plural and (phrase.plural or phrase.portion):
        _make_verb_singular(sentence, phrase)
    start = phrase.modifiers.start
    if not plural and _needs_article(words, mention, phrase, swap):
        start, name = phrase.start, [article_for(name[0]), *name]
    sentence.replace(start, phrase.end, name)
    least, most = (phrase.quantity or (2, MANY)) if plural else (1, 1)
    if not plural and not phrase.determiner and "mass" in swap.new_groups and start == phrase.modifiers.start:
        most = MANY if name[0] not in g.ARTICLES else 1
    return _Counted(least, most, known=phrase.determiner in g.DEFINITE and "other" not in kept)


def _refuse_odd_modifiers(sentence: Sentence, phrase: NounPhrase, swap: Swap) -> None:
    words = sentence.words
    modifiers = words[phrase.modifiers.start : phrase.modifiers.stop]
    quoted = sentence.quote(range(phrase.start, phrase.end))
    if swap.old.traits.likenesses.intersection(modifiers):
        raise Refusal("not-the-object", f"'{quoted}' is only a likeness of the {swap.old.entry.name}")
    # "An adult and a baby giraffe", "a mother and baby giraffe": two objects share one noun.
    headless = at(words, phrase.start - 1) == "and" and at(words, phrase.start - 2) in g.KIN | g.COLOURS - {"orange"}
    shares_noun = headless and phrase.modifiers and at(words, phrase.start - 3) not in g.BE | {"in"}
    kin = "animal" in swap.old.groups and "and" in modifiers and sum(word in g.KIN for word in modifiers) > 1
    unknown = sum(g.is_content(word) and not g.is_adjective(word) for word in modifiers)
    mismatched = phrase.plural and phrase.determiner in g.ARTICLES and unknown and "paired" not in swap.old.groups
    if shares_noun or (kin and not phrase.plural) or mismatched or unknown > MOST_UNKNOWN_MODIFIERS:
        raise Refusal("unclear", f"it is unclear which words of '{quoted}' describe the {swap.old.entry.name}")


def _cut(sentence: Sentence, cut: range, phrase: NounPhrase, swap: Swap) -> None:
    words = sentence.words
    inside = words[cut.start : cut.stop]
    is_subject = phrase.start == 0
    # In "a cup of ice cream with syrup", all that follows is about the contents.
    about_contents = inside[0] == "of" and at(words, cut.stop) == "with" and not swap.drinks.spans(inside)
    if (is_subject and about_contents) or not cuts_safely(words, cut, swap):
        raise _old_context(sentence, cut, swap)
    sentence.replace(cut.start, cut.stop + (inside[0] == "," and at(words, cut.stop) == ","))


def _fit_governor(sentence: Sentence, phrase: NounPhrase, swap: Swap) -> None:
    """One sits in a chair but on a couch, and wears a backpack but is with a suitcase."""
    index = phrase.start - 1
    word, before = at(sentence.words, index), at(sentence.words, index - 1)
    if word in ("in", "at") and "seat" in swap.old.groups & swap.new_groups and before != "on":
        if word == "in" or before in g.SITTING:
            sentence.replace(index, index + 1, ["on"])
    elif word == "wearing" and "worn" in swap.old.groups - swap.new_groups and g.is_content(before):
        sentence.replace(index, index + 1, ["with"])


def _means_several(words: list[str], mention: Mention, phrase: NounPhrase, swap: Swap) -> bool:
    if phrase.determiner in ("a", "an", "one", "another", "each", "every", "this", "1"):
        return False
    if phrase.portion and any(word in g.ARTICLES for word in words[phrase.modifiers.start : phrase.end]):
        return False
    if phrase.quantity:
        return True
    if phrase.portion:
        return phrase.plural and bool(phrase.determiner or words[phrase.end - 1] != phrase.portion)
    if "paired" in swap.old.groups:
        return False
    if swap.old.entry.singular == swap.old.entry.plural == words[mention.name.stop - 1]:
        verb = at(words, phrase.end)
        return not (verb in ("is", "has", "was") or g.ends_like_plural(verb) or "its" in words or "her" in words)
    return phrase.plural


def _make_verb_singular(sentence: Sentence, phrase: NounPhrase) -> None:
    words = sentence.words
    index = phrase.end + (at(words, phrase.end) in ("that", "which"))
    if at(words, phrase.start - 1) == "are":
        sentence.replace(phrase.start - 1, phrase.start, ["is"])
    elif phrase.start > 0 and index == phrase.end:
        return
    elif at(words, index) == "are":
        sentence.replace(index, index + 1, ["is"])
    elif at(words, index) in g.BASE_VERBS - {"cut", "set", "open"} or {"are", "have"} & set(words[index:]):
        raise Refusal(
            "unclear", f"'{sentence.quote(range(phrase.start, phrase.end))}' is one object with a plural verb"
        )


def _needs_article(words: list[str], mention: Mention, phrase: NounPhrase, swap: Swap) -> bool:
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


def _refuse_nesting(sentence: Sentence, swap: Swap) -> None:
    """ "A cup of tea in a paper cup" is one object, and "a bottle in a bottle" is two."""
    for left, right in pairwise(swap.new.forms.spans(sentence.words)):
        if [word for word in sentence.words[left.stop : right.start] if word not in g.ARTICLES] in (["in"], ["of"], []):
            quoted = sentence.quote(range(left.start, right.stop))
            raise Refusal("unclear", f"'{quoted}' would name the {swap.new.entry.name} twice in a row")


def _says_more_than_name(sentence: Sentence, swap: Swap) -> bool:
    name = {*swap.new.entry.singular.split(), *swap.new.entry.plural.split()}
    return any(g.is_content(word) and word not in name for word in sentence.words)


def _total(counts: list[_Counted], sentence: Sentence) -> tuple[int, int]:
    distinct = [count for index, count in enumerate(counts) if index == 0 or not count.known]
    least = max(sum(count.least for count in distinct), *(count.least for count in counts))
    most = max(sum(count.most for count in distinct), *(count.most for count in counts))
    for span in g.COMPANY.spans(sentence.words):
        if (most == 1 and not g.is_content(at(sentence.words, span.stop))) or (most == 1 and len(span) > 1):
            return 2, MANY
    return least, min(most, MANY)


def _old_context(sentence: Sentence, span: range, swap: Swap) -> Refusal:
    return Refusal("old-context", f"'{sentence.quote(span)}' belongs to {swap.old.entry.name}")
