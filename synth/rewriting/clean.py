"""Recipe `clean`: replace the whole noun phrase at every mention, and refuse what would not be true."""

from itertools import pairwise

from synth.rewriting import grammar as g
from synth.rewriting.contrast import contrasts, differ, is_family, is_offspring
from synth.rewriting.descriptions import cuts_safely, description_to_cut
from synth.rewriting.grammar import at
from synth.rewriting.mentions import Mention, Role, find_mentions
from synth.rewriting.noun_phrase import NounPhrase, noun_phrase
from synth.rewriting.number import Counted, make_verb_singular, means_several, name_for, needs_article, total
from synth.rewriting.old_context import unfitting
from synth.rewriting.outcome import MANY, Refusal, Rewrite
from synth.rewriting.sentence import Sentence
from synth.rewriting.swap import Swap
from synth.words.english import article_for

MOST_UNKNOWN_MODIFIERS = 4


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
    if not counts:
        raise Refusal("unclear", f"it is unclear which words name the {swap.old.entry.name}")
    for span in swap.anywhere.spans(sentence.words):
        harmless = swap.new.all.spans(sentence) + g.FIXED_NOUNS.spans(sentence.words)
        if not any(span.start in name for name in harmless):
            raise _old_context(sentence, span, swap)
    _refuse_nesting(sentence, swap)
    if len(counts) == 1 and not _says_more_than_name(sentence, swap):
        raise Refusal("nothing-left", f"the caption says nothing but what the {swap.old.entry.name} was like")
    return Rewrite(str(sentence), count=total(counts[::-1], sentence.words))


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
    for span in swap.new.forms.spans(sentence):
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
    while pair := _coordinated(sentence, swap):
        left, right = pair
        if left.plural and not left.quantity:
            sentence.replace(left.end, right.end)
        elif right.plural and not right.quantity:
            sentence.replace(left.start, right.start)
        else:
            raise _named_twice(sentence, range(left.start, right.end))


def _coordinated(sentence: Sentence, swap: Swap) -> tuple[NounPhrase, NounPhrase] | None:
    """The first two mentions in a list that nothing would tell apart."""
    mentions = _objects(sentence, swap)
    if len(mentions) < 2:
        return None
    for left, right in pairwise(noun_phrase(sentence, mention.name, swap.old) for mention in mentions):
        listed = sentence.words[left.end : right.start] in (["and"], [","], [",", "and"], ["or"])
        if listed and right.determiner not in ("another", "the") and not differ(sentence.words, swap, left, right):
            return left, right
    return None


def _replace(sentence: Sentence, mention: Mention, phrase: NounPhrase, swap: Swap, compares: bool) -> Counted:
    words, new = sentence.words, swap.new.entry
    family = is_family(words, phrase, swap)
    if not family:
        _refuse_odd_modifiers(sentence, phrase, swap)
    if compares and is_offspring(words, mention, phrase, swap):
        raise _old_context(sentence, range(phrase.start, phrase.end), swap)
    # One drinks "a bottle of tea", and not "a bottle".
    drunk = (
        at(words, phrase.start - 1) in g.DRINKING and at(words, phrase.end) == "of" and "drinkware" in swap.new_groups
    )
    while not drunk and (cut := description_to_cut(words, phrase.end, swap)):
        _cut(sentence, cut, phrase, swap)
    _fit_governor(sentence, phrase, swap)
    if spans := unfitting(words, range(phrase.start, phrase.end), swap):
        raise _old_context(sentence, spans[0], swap)
    if family:
        sentence.replace(mention.name.start, phrase.end, (new.plural if phrase.plural else new.singular).split())
        return Counted(2, MANY if phrase.plural else 2, known=False)

    plural = mention.role is Role.OBJECT and means_several(words, mention, phrase, swap)
    # A size is true of the picture only beside another object of the kind.
    staying = g.PLACING | swap.shared.placing | (contrasts(swap) if compares else frozenset())
    kept = [word for word in words[phrase.modifiers.start : phrase.modifiers.stop] if word in staying]
    name = [*kept, *name_for(words, phrase, new, plural)]
    # "A pair of scissors are" is common too.
    if not plural and (phrase.plural or (phrase.portion and at(words, phrase.end) == "are")):
        make_verb_singular(sentence, phrase)
    start = phrase.modifiers.start
    if not plural and "other" not in kept and needs_article(words, mention, phrase, swap):
        start, name = phrase.start, [article_for(name[0]), *name]
    sentence.replace(start, phrase.end, name)
    least, most = (phrase.quantity or (2, MANY)) if plural else (1, 1)
    if "mass" in swap.new_groups and phrase.determiner in ("", "some") and not plural and name[0] not in g.ARTICLES:
        most = MANY  # "eating pizza"
    return Counted(least, most, known=phrase.determiner in g.DEFINITE and "other" not in kept)


def _refuse_odd_modifiers(sentence: Sentence, phrase: NounPhrase, swap: Swap) -> None:
    words = sentence.words
    modifiers = words[phrase.modifiers.start : phrase.modifiers.stop]
    quoted = sentence.quote(range(phrase.start, phrase.end))
    if (swap.old.traits.likenesses | g.LIKENESSES).intersection(modifiers) and "toy" not in swap.old.groups:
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
    after = at(words, cut.stop)
    # "A vase painted blue and filled with roses" loses its "and" too.
    goes_on = g.is_participle(inside[0]) and g.opens_description(words, cut.stop + 1)
    joins_next = after == "and" and (goes_on or (is_subject and g.is_gerund(at(words, cut.stop + 1))))
    sentence.replace(cut.start, cut.stop + (joins_next or inside[0] == after == ","))


def _fit_governor(sentence: Sentence, phrase: NounPhrase, swap: Swap) -> None:
    """One sits in a chair but on a couch, and wears a backpack but is with a suitcase."""
    index = phrase.start - 1
    word, before = at(sentence.words, index), at(sentence.words, index - 1)
    wears = (word == "wearing" and g.is_content(before)) or (word == "in" and before in g.PEOPLE)
    if word in ("in", "at") and "seat" in swap.old.groups & swap.new_groups and before != "on":
        if word == "in" or before in g.SITTING:
            sentence.replace(index, index + 1, ["on"])
    elif wears and "worn" in swap.old.groups - swap.new_groups:
        sentence.replace(index, index + 1, ["with"])


def _refuse_nesting(sentence: Sentence, swap: Swap) -> None:
    """Refuse where "a cup of tea in a paper cup", which is one object, has become "a bottle in a bottle"."""
    for left, right in pairwise(swap.new.forms.spans(sentence)):
        if [word for word in sentence.words[left.stop : right.start] if word not in g.ARTICLES] in (["in"], ["of"], []):
            raise _named_twice(sentence, range(left.start, right.stop))


def _says_more_than_name(sentence: Sentence, swap: Swap) -> bool:
    name = {*swap.new.entry.singular.split(), *swap.new.entry.plural.split()}
    return any(g.is_content(word) and word not in name for word in sentence.words)


def _old_context(sentence: Sentence, span: range, swap: Swap) -> Refusal:
    return Refusal("old-context", f"'{sentence.quote(span)}' belongs to {swap.old.entry.name}")


def _named_twice(sentence: Sentence, span: range) -> Refusal:
    return Refusal("unclear", f"'{sentence.quote(span)}' names one kind of object twice in a row")
