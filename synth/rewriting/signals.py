"""What is wrong with a rewritten caption, in words. It reads the result, so it judges either recipe."""

from collections.abc import Iterator
from itertools import pairwise

from synth.pairs.records import Signal
from synth.rewriting import grammar as g
from synth.rewriting.descriptions import description_to_cut
from synth.rewriting.grammar import at
from synth.rewriting.mentions import Role, find_mentions
from synth.rewriting.noun_phrase import noun_phrase
from synth.rewriting.old_context import unfitting
from synth.rewriting.sentence import Sentence
from synth.rewriting.swap import Swap
from synth.words.english import article_for


def caption_signals(source: Sentence, result: Sentence, swap: Swap) -> list[Signal]:
    """The strongest first, and one for each offending word."""
    inherited = set(_grammar_faults(source))
    found = [
        *_naming_faults(result, swap),
        *_sense_faults(source, result, swap),
        *_context_faults(result, swap),
        *(
            Signal("grammar", f"'{fault}' is not grammatical", 0.7, fault.split()[-1])
            for fault in _grammar_faults(result)
            if fault not in inherited
        ),
    ]
    by_word: dict[str | None, Signal] = {}
    for signal in sorted(found, key=lambda signal: -signal.strength):
        by_word.setdefault(signal.word, signal)
    return list(by_word.values())


def _naming_faults(result: Sentence, swap: Swap) -> Iterator[Signal]:
    old, new = swap.old.entry, swap.new.entry
    names = swap.new.forms.spans(result)
    if not names:
        yield Signal("not-named", f"does not name the {new.name}", 1.0)
    for mention in find_mentions(result, swap.old):
        word = result.quote(mention.name)
        inside_new_name = any(mention.name.start in name for name in swap.new.all.spans(result))
        if mention.role is not Role.OTHER_SENSE and word not in old.loose and not inside_new_name:
            yield Signal("leftover", f"'{word}' still names the {old.name}", 0.8, word)
    for left, right in pairwise(names):
        if all(word in g.ARTICLES or word in ("and", ",") for word in result.words[left.stop : right.start]):
            quoted = result.quote(range(left.start, right.stop))
            yield Signal("repeated", f"'{quoted}' names it twice in a row", 0.4, quoted)


def _sense_faults(source: Sentence, result: Sentence, swap: Swap) -> Iterator[Signal]:
    """Places where the name was swapped although it did not mean the object: "at racket", "a bus track"."""
    names = swap.new.forms.spans(result)
    beside = {at(result.words, index) for name in names for index in (name.start - 1, name.stop)}
    all_swapped = len(names) == len(swap.old.all.matches(source))
    for mention in find_mentions(source, swap.old):
        phrase = source.quote(mention.phrase)
        last = source.words[mention.phrase.stop - 1]
        if mention.role is Role.OBJECT or last in swap.shared.parts or g.Phrases([phrase]).spans(result.words):
            continue
        others = {source.words[index] for index in mention.phrase if index not in mention.name}
        if beside & others or (all_swapped and mention.role is Role.OTHER_SENSE):
            yield Signal("other-sense", f"'{phrase}' was not the {swap.old.entry.name} itself", 0.8, phrase)


def _context_faults(result: Sentence, swap: Swap) -> Iterator[Signal]:
    words = result.words
    names = swap.new.forms.spans(result)

    def belongs(span: range, strength: float) -> Signal:
        quoted = result.quote(span)
        return Signal("context", f"'{quoted}' belongs to {swap.old.entry.name}", strength, quoted)

    for span in swap.anywhere.spans(words):
        if not any(span.start in name for name in names):
            yield belongs(span, 0.7)
    for name in names:
        phrase = noun_phrase(result, name, swap.new)
        whole = range(phrase.start, phrase.end)
        spans = unfitting(words, whole, swap)
        yield from (belongs(span, 0.6) for span in spans)
        if not spans and (cut := description_to_cut(words, phrase.end, swap)):
            yield belongs(cut, 0.5)
        own = swap.new.entry.singular.split() + swap.new.entry.plural.split()
        if phrase.portion and phrase.portion not in own:
            reason = f"'{phrase.portion}' names a part, and the pasted {swap.new.entry.name} is whole"
            yield Signal("portion", reason, 0.5, phrase.portion)
        elif left := [i for i in phrase.modifiers if _describes(words[i], swap) and words[i] not in own]:
            yield Signal("modifier", f"'{words[left[0]]}' described the {swap.old.entry.name}", 0.3, words[left[0]])
        if fault := _agreement_fault(words, phrase.determiner, phrase.start, phrase.plural, swap):
            yield Signal("grammar", f"'{fault} {result.quote(name)}' is not grammatical", 0.5, fault)


def _describes(word: str, swap: Swap) -> bool:
    return g.is_content(word) and word not in g.PLACING | g.SIZES and word not in swap.shared.placing


def _agreement_fault(words: list[str], determiner: str, start: int, plural: bool, swap: Swap) -> str:
    """The word before a name that its number or its missing article does not go with."""
    new, before = swap.new.entry, at(words, start - 1)
    if not determiner and before in ("and", ",") and g.is_adjective(at(words, start - 2)):
        stranded = words[start - 2] not in g.LOOKS_LIKE_NOUNS and at(words, start - 3) in g.DETERMINERS
        return f"{words[start - 2]} {before}" if stranded else ""  # "a large and zebra"
    if new.singular == new.plural or " of " in new.singular:
        return ""
    if (determiner in g.ARTICLES and plural) or (g.NUMBERS.get(determiner, 0) > 1 and not plural):
        return determiner
    bare = not determiner and not plural and "mass" not in swap.new_groups
    return before if bare and (before in g.PREPOSITIONS - {"of"} or g.is_gerund(before)) else ""


def _grammar_faults(sentence: Sentence) -> Iterator[str]:
    """Pairs of words that cannot follow each other, as dropping a word between them leaves."""
    words = sentence.words
    if at(words, 0) in g.CONJUNCTIONS or at(words, 0) == ",":
        yield words[0]
    for index, word in enumerate(words):
        after = at(words, index + 1)
        ends = after in ("", ".", ",", "and", "or")
        wrong_article = word in g.ARTICLES and after.isalpha() and word != article_for(after)
        no_noun = word in ("a", "an", "the") and (
            ends or after in g.BE | g.ARTICLES or after in ("of", "with", "on", "in")
        )
        dangling = ends and (word in ("is", "are", "with", "of") or (word in ("and", "in") and after != ","))
        if wrong_article or no_noun or dangling or (word == after and word.isalpha()):
            yield f"{word} {after}".strip(" .")
