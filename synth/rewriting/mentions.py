"""Finding where a caption names an object, and whether the name means the object there."""

from dataclasses import dataclass
from enum import Enum, auto

from synth.rewriting import grammar as g
from synth.rewriting.grammar import at
from synth.rewriting.sentence import Sentence
from synth.rewriting.swap import Names


class Role(Enum):
    OBJECT = auto()  # "a train"
    LABEL = auto()  # it describes another noun: "a train station"
    OTHER_SENSE = auto()  # "at bat", "a hot dog"


@dataclass(frozen=True, slots=True)
class Mention:
    name: range
    role: Role
    phrase: range  # the words that show its role


def find_mentions(sentence: Sentence, names: Names) -> list[Mention]:
    """A loose synonym such as "bag" counts only where no better name does."""
    matches = names.all.matches(sentence)
    spans = _without_breaks([match.span for match in matches])
    if not spans:
        return []
    senses = [*names.other_senses.spans(sentence.words), *(match.inside for match in matches if match.inside)]
    mentions = [_mention(sentence, span, senses, names) for span in spans]
    exact = [mention for mention in mentions if sentence.quote(mention.name) not in names.entry.loose]
    if any(mention.role is Role.OBJECT for mention in exact):
        return exact
    return [mention for mention in mentions if mention in exact or mention.role is Role.OBJECT]


def is_plural(sentence: Sentence, name: range, names: Names) -> bool:
    return any(sentence.quote(range(start, name.stop)) in names.entry.plurals for start in name)


def _without_breaks(spans: list[range]) -> list[range]:
    """Names in a row are one name: "taxi cab", "dairy cow calf"."""
    merged: list[range] = []
    for span in spans:
        if merged and merged[-1].stop == span.start:
            span = range(merged.pop().start, span.stop)
        merged.append(span)
    return merged


def _mention(sentence: Sentence, name: range, senses: list[range], names: Names) -> Mention:
    words = sentence.words
    for sense in senses:
        if name.stop - 1 in sense:
            return Mention(name, Role.OTHER_SENSE, sense)
    if _is_verb_or_colour(words, name):
        return Mention(name, Role.OTHER_SENSE, range(max(0, name.start - 1), name.stop))
    if _labels_next_word(sentence, name, names):
        role = Role.OTHER_SENSE if words[name.stop - 1] in g.COLOURS else Role.LABEL
        return Mention(name, role, range(name.start, name.stop + 1))
    if _is_material(sentence, name, names) or _is_eyewear(words, name):
        return Mention(name, Role.OTHER_SENSE, name)
    if _is_other_bag(sentence, name, names):
        return Mention(name, Role.OTHER_SENSE, range(name.start - 1, name.stop))
    return Mention(name, Role.OBJECT, name)


def _is_verb_or_colour(words: list[str], name: range) -> bool:
    before, word, after = at(words, name.start - 1), words[name.stop - 1], at(words, name.stop)
    if word in g.COLOURS:
        beside_colour = after in ("and", ",") and at(words, name.stop + 1) in g.COLOURS
        return beside_colour or before in g.BE or before == "in" or at(words, name.start - 2) in g.COLOURS
    is_doer = before in g.PEOPLE - g.SEVERAL_PEOPLE and g.follows_article(words, name.start)
    if is_doer and g.ends_like_plural(word) and after in g.PREPOSITIONS:
        return True  # "a boy skis down a hill"
    # "a man ties his shoe", "to train a dog"
    return len(name) == 1 and (before == "to" or before in g.PEOPLE) and after in g.OPENING_DETERMINERS


def _is_material(sentence: Sentence, name: range, names: Names) -> bool:
    """A loose synonym with no article and no "of" is not one object: "made from glass"."""
    start = name.start
    while at(sentence.words, start - 1) in g.LOOKS:
        start -= 1
    before, after = at(sentence.words, start - 1), at(sentence.words, name.stop)
    if start < name.start and before not in ("of", "from"):
        return False
    bare = before in g.PREPOSITIONS or not before
    return bare and after != "of" and sentence.quote(name) in names.entry.loose - names.entry.plurals


def _is_eyewear(words: list[str], name: range) -> bool:
    """Whether "glasses" are listed with clothes, or are what a person is in or with."""
    if words[name.start : name.stop] != ["glasses"] or at(words, name.stop) == "of":
        return False
    start = name.start - 1
    while g.is_adjective(at(words, start)) or at(words, start) in ("and", ",", "some"):
        start -= 1
    before = at(words, start)
    worn = before.startswith("wear") or (before in ("in", "with") and at(words, start - 1) in g.PEOPLE)
    listed = at(words, name.stop) in ("and", ",") and not g.GARMENTS.isdisjoint(words[name.stop : name.stop + 4])
    return worn or listed or before in g.GARMENTS or at(words, name.stop) == "on" == words[-1]


def _is_other_bag(sentence: Sentence, name: range, names: Names) -> bool:
    """A noun before "bag" says what it is for, and the lexicon lists the few that mean this object: "a feed bag"."""
    before = at(sentence.words, name.start - 1)
    if "bag" not in names.groups or sentence.quote(name) not in names.entry.loose or not g.is_content(before):
        return False
    counts = before in g.FEW or before in g.MANY
    return not (counts or g.is_adjective(before) or g.is_gerund(before) or g.ends_like_plural(before))


def _labels_next_word(sentence: Sentence, name: range, names: Names) -> bool:
    words = sentence.words
    after, then = at(words, name.stop), at(words, name.stop + 1)
    if sentence.joined(name.stop):
        return True
    if not g.is_content(after) or (after in g.PORTIONS and "food" in names.groups):
        return False
    if after in g.NOUNS_LIKE_VERBS:
        has_object = then in g.DETERMINERS or (after == "crossing" and then in g.SETTINGS)
        return not has_object and then not in ("over", "through")
    if after in g.LIKENING:
        return g.is_content(then) and not g.is_adverb(then) and not g.is_gerund(then)
    if is_plural(sentence, name, names):
        return after in names.traits.parts and not g.is_verb(after)
    if words[name.stop - 1] in g.COLOURS or sentence.quote(name) in names.entry.loose:
        if after in g.MODIFIERS_LIKE_VERBS - g.VERBS or g.FIXED_NOUNS.starting(words, name.stop):
            return True  # "a glass dining table"
        return not (g.is_gerund(after) or g.is_adverb(after) or after in g.STATES or _is_finite(after))
    if after in g.VERBS_LIKE_NOUNS:
        return _is_noun_after_name(words, name, names)
    if g.is_verb(after) or g.is_adverb(after) or after in g.STATES or after in g.LOOKS:
        return False
    if after.removesuffix("s") in names.traits.neighbours or after in names.traits.neighbours:
        # A list without commas goes on, and "on a cake plate" does not.
        return not (then in ("and", ",") or then in g.DETERMINERS or (g.is_content(then) and not g.is_verb(then)))
    # After "a truck", a word in -s can only be a verb or the next item of a list.
    return not (g.ends_like_plural(after) and g.follows_article(words, name.start))


def _is_finite(word: str) -> bool:
    return word in g.VERBS and (word not in g.BASE_VERBS or word in ("sit", "lie", "lay"))


def _is_noun_after_name(words: list[str], name: range, names: Names) -> bool:
    """Tell "a cake stand" from "a cow and a horse stand in a field" and "a table set for two"."""
    after, then = words[name.stop], at(words, name.stop + 1)
    if after in ("set", "open") and then[:1].isalnum():
        return False
    if after in names.traits.parts or after == "head":
        return after in names.traits.parts or then not in ("down", "toward", "towards", "into", "out", "for")
    earlier = words[: name.start]
    joiners = ("and",) if g.PEOPLE.isdisjoint(earlier) else ("and", "with")
    plural_subject = after != "tower" and any(word in joiners or g.NUMBERS.get(word, 0) > 1 for word in earlier)
    could_act = plural_subject or "animal" in names.groups or words[name.stop - 1] == names.entry.plural
    return not (could_act and then[:1].isalnum() and then not in g.AUXILIARIES)
