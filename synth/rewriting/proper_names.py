"""Puts proper names in the place of a kind's noun phrase: "skiing with a black dog" becomes "skiing with Mochi".

A name takes a noun phrase only if that can mean nothing else in the photo. Any other name is added to the sentence
without a part in what happens.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from synth.rewriting import grammar as g
from synth.rewriting.grammar import at
from synth.rewriting.mentions import Role, find_mentions
from synth.rewriting.noun_phrase import NounPhrase, noun_phrase
from synth.rewriting.sentence import Sentence
from synth.rewriting.swap import Names
from synth.words.english import is_plural, plural_of
from synth.words.lexicon import Lexicon

_COUNTS = {number: word for word, number in g.NUMBERS.items() if word.isalpha()}


class ProperName(NamedTuple):
    text: str
    article: str = ""  # a product has one: "a Kvarn IPA"

    def __str__(self) -> str:
        return f"{self.article} {self.text}".lstrip()


class Subjects(NamedTuple):
    """What a photo shows of one kind."""

    kind: str
    names: tuple[ProperName, ...]
    unnamed: int = 0  # others of the kind, which a caption could as well mean


class NamedCaption(NamedTuple):
    text: str
    left_over: list[Subjects]  # those for which the caption had no noun phrase


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


class ProperNamer:
    """
    >>> ProperNamer(Lexicon.load()).named("Two dogs are asleep.", [Subjects("dog", (ProperName("Mochi"),), 1)]).text
    'Mochi and another dog are asleep.'
    """

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._readings = cache(self._readings_of)

    def named(self, caption: str, subjects: Sequence[Subjects]) -> NamedCaption:
        sentence, edits, left_over = Sentence(caption), list[_Edit](), []
        for each in subjects:
            edit = self._edit(sentence, each)
            if edit and all(edit.end <= other.start or other.end <= edit.start for other in edits):
                edits.append(edit)
            else:
                left_over.append(each)
        names = [name for each in subjects for name in each.names]
        if left_over:
            end = len(sentence.words) - (at(sentence.words, len(sentence.words) - 1) in (".", "!"))
            added = _listed([name for each in left_over for name in each.names])
            edits.append(_Edit(end, end, f", in a photo with {added}" if end else f"a photo with {added}"))
        text = _edited(sentence, edits)
        if caption[:1].isupper() and not any(text.startswith(name.text) for name in names):
            text = text[0].upper() + text[1:]
        return NamedCaption(text, left_over)

    def words_for(self, subjects: Subjects) -> tuple[str, ...]:
        """A caption with any of these is likely to have a noun phrase for them."""
        several = len(subjects.names) > 1  # the count of unnamed ones is too unsure to assert
        entries = [names.entry for names in self._readings(subjects.kind)]
        words = [subjects.kind, *(entry.singular for entry in entries if not is_plural(entry.name))]
        return tuple(dict.fromkeys(map(plural_of, words) if several else words))

    def _readings_of(self, kind: str) -> list[Names]:
        """The kind, and then what a caption may call it: "golden retriever", "retriever", "dog"."""
        lexicon, words = self._lexicon, [kind, kind.partition(" of ")[0].split()[-1]]
        entries = [lexicon.entry(name) for name in lexicon.names() if name != "person"]  # a man is not "a woman"
        words += [entry.name for word in words for entry in entries if word in {*entry.synonyms} - entry.loose]
        return [Names(lexicon, name) for name in dict.fromkeys(map(lexicon.canonical, words)) if name]

    def _edit(self, sentence: Sentence, subjects: Subjects) -> _Edit | None:
        for names in self._readings(subjects.kind):
            if phrases := [*_phrases(sentence, names)]:
                # "The dog" after "a dog" is the same one.
                first, *others = phrases[0], *(each for each in phrases[1:] if each.determiner != "the")
                if others:
                    return _for_a_pair(sentence, first, others, subjects, names)
                if first.plural and not is_plural(subjects.kind.split()[-1]):
                    return _for_several(sentence, first, subjects, names)
                return _for_one(sentence, first, subjects)
        return None


def _phrases(sentence: Sentence, names: Names) -> Iterator[NounPhrase]:
    words, is_toy = sentence.words, "toy" in names.groups or names.entry.name in g.LIKENESSES
    for mention in find_mentions(sentence, names):
        name = mention.name
        if is_toy and mention.role is Role.LABEL:  # "a toy duck" is the toy, but "a dog bed" is not the dog
            name = range(name.start, max(name.stop + 1, _end_of_nouns(words, name.stop)))
        elif mention.role is not Role.OBJECT or at(words, name.stop) == "be":  # "a bottle can be seen"
            continue
        phrase = noun_phrase(sentence, name, names)
        if name != mention.name:
            phrase = replace(phrase, plural=is_plural(words[name[-1]]))
        before = at(words, phrase.start - 1)
        if phrase.determiner or phrase.plural or words[name.start] not in g.AUXILIARIES or not g.is_content(before):
            yield phrase


def _for_one(sentence: Sentence, phrase: NounPhrase, subjects: Subjects) -> _Edit | None:
    words, (name, *more) = sentence.words, subjects.names
    if more or subjects.unnamed or not {"other", "another"}.isdisjoint(words[phrase.start : phrase.end]):
        return None
    start = phrase.modifiers.start
    if phrase.portion and "of" in words[start : phrase.end]:
        return _Edit(words.index("of", start) + 1, phrase.end, name.text)  # "a pair of Solara shades"
    if name.article and phrase.determiner in g.DEFINITE:
        return _with_contents(sentence, _Edit(start, phrase.end, name.text), subjects)  # "her Marlo pack"
    if phrase.determiner in ("'s", "'"):  # "a man's dog, Mochi,"
        return None if at(words, phrase.end) == "'s" else _inserted(words, phrase.end, str(name))
    return _with_contents(sentence, _Edit(phrase.start, phrase.end, str(name)), subjects)


def _for_several(sentence: Sentence, phrase: NounPhrase, subjects: Subjects, names: Names) -> _Edit | None:
    words, start = sentence.words, phrase.start
    count, after = g.NUMBERS.get(phrase.determiner, 0), at(words, phrase.end)
    if phrase.determiner in g.ARTICLES or after in ("'", "'s") or "other" in words[start : phrase.end]:
        return None
    if at(words, start - 1) == "of" and at(words, start - 2) in (*g.NUMBERS, "each"):
        return None  # "one of two dogs is jumping"
    is_pair = words[max(0, start - 3) : start] in (["a", "couple", "of"], ["a", "pair", "of"])
    if is_pair and not (after in ("is", "has") or g.ends_like_plural(after)):
        start, count = start - 3, 2
    if count < len(subjects.names):
        return _inserted(words, _end_of_contents(words, phrase.end), f"including {_listed(subjects.names)}")
    return _counted(sentence, start - (at(words, start - 1) in ("the", "these")), phrase.end, count, subjects, names)


def _for_a_pair(
    sentence: Sentence, first: NounPhrase, others: Sequence[NounPhrase], subjects: Subjects, names: Names
) -> _Edit | None:
    """What is said of "a black dog and a white dog" holds for both, so it does not matter which is which."""
    words, second = sentence.words, others[0]
    joined = len(others) == 1 and words[first.end : second.start] == ["and"] and not (first.plural or second.plural)
    after = at(words, second.end)
    describes_second = after in g.DESCRIBERS or after in g.TRANSITIVE or after in ("'s", "of")
    # In "a man holds a dog and a puppy sleeps", the two have different parts.
    is_subject = all(word in g.FRAMING for word in words[: first.start])
    if not joined or describes_second or len(subjects.names) > 2 or (g.is_verb(after) and not is_subject):
        return None
    return _counted(sentence, first.start, second.end, 2, subjects, names)


def _counted(sentence: Sentence, start: int, end: int, count: int, subjects: Subjects, names: Names) -> _Edit:
    if not (rest := count - len(subjects.names)):
        return _with_contents(sentence, _Edit(start, end, _listed(subjects.names)), subjects)
    entry = names.entry
    others = f"another {entry.singular}" if rest == 1 else f"{_COUNTS.get(rest, rest)} other {entry.plural}"
    return _Edit(start, end, _listed([*subjects.names, others]))


def _with_contents(sentence: Sentence, edit: _Edit, subjects: Subjects) -> _Edit:
    """A package's name says what is in it, so "of beer" goes. "Of flowers" stays, in a form that the name can take."""
    words, head = sentence.words, subjects.kind.split()[-1]
    if at(words, edit.end) != "of" or edit.text.lower().endswith(f" {head}"):
        return edit
    if head in g.PACKAGES and (end := _end_of_contents(words, edit.end)) > edit.end:
        return edit._replace(end=end)
    return _Edit(edit.start, edit.end + 1, f"{edit.text} with")


def _end_of_contents(words: list[str], index: int) -> int:
    """Past "of orange juice", if that starts here."""
    end = _end_of_nouns(words, index + 1)
    return end if at(words, index) == "of" and end > index + 1 else index


def _end_of_nouns(words: list[str], start: int) -> int:
    end = start
    while g.is_content(word := at(words, end)):
        if end > start and word not in g.BASE_VERBS - g.PLACING_VERBS and (g.is_verb(word) or g.is_adverb(word)):
            break
        end += 1 + (at(words, end + 1) == "'s")
    return end


def _inserted(words: list[str], index: int, text: str) -> _Edit:
    return _Edit(index, index, f", {text}{',' * at(words, index)[:1].isalnum()}")


def _listed(items: Sequence[object]) -> str:
    return " and ".join(filter(None, [", ".join(map(str, items[:-1])), str(items[-1])]))


def _edited(sentence: Sentence, edits: Sequence[_Edit]) -> str:
    """Not by `Sentence.replace`, which would change a name's capitals."""
    pieces = [gap + text for gap, text in zip(sentence.gaps, sentence.texts, strict=True)]
    for start, end, text in sorted(edits, reverse=True):
        pieces[start:end] = [sentence.gaps[start] + text if start < end else text]
    return "".join(pieces).strip()
