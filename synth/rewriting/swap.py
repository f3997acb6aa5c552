"""All that is known about putting one novel object in place of one candidate, worked out once."""

from collections.abc import Iterable

from synth.rewriting.grammar import Phrases, is_content
from synth.rewriting.groups import groups_of, traits_of
from synth.words.english import plural_of, verb_forms
from synth.words.lexicon import Lexicon

NEVER_SHARED = frozenset({"particular", "divisible", "topped"})
# How a name behaves in a sentence cannot be guessed from the object that it replaces.
NEVER_ASSUMED = frozenset({"mass", "paired"})


class Names:
    """The words for one object."""

    def __init__(self, lexicon: Lexicon, name: str) -> None:
        self.entry = entry = lexicon.entry(name)
        self.groups = groups_of(entry)
        self.traits = traits_of(self.groups)
        self.all = lexicon.matcher_of(name, synonyms=True)
        self.forms = lexicon.matcher_of(name)
        self.labels = Phrases(entry.labels)
        self.other_senses = Phrases(form for sense in entry.other_senses for form in _sense_forms(sense))


class Swap:
    def __init__(self, old: Names, new: Names, learned: Iterable[str] = ()) -> None:
        self.old = old
        self.new = new
        # An object that nobody has described is taken to be the same kind of thing as its candidate.
        self.new_groups = new.groups if new.entry.groups or new.entry.context else old.groups - NEVER_ASSUMED
        self.shared = traits_of((old.groups & self.new_groups) - NEVER_SHARED)
        fitting = traits_of(self.new_groups - NEVER_SHARED).context.union(new.entry.context)
        # An object's own context is what its group mates lack, so it carries over only through another group.
        gained = self.new_groups - old.groups - NEVER_SHARED
        unfitting = traits_of(old.groups | {"particular"}).context - fitting
        unfitting |= set(old.entry.context) - set(new.entry.context) - traits_of(gained).context
        unfitting |= traits_of(gained).never
        # What stands in a vessel and sticks out of it, as flowers do, is still there after the paste.
        held = traits_of(old.groups & self.new_groups & {"vessel"}).context
        self.still_held = Phrases(form for pattern in held for form in _noun_forms(pattern))
        self.drinks = Phrases(form for p in traits_of(old.groups & {"drinkware"}).context for form in _noun_forms(p))
        self.before = Phrases(form for p in unfitting if p.endswith("~") for form in _verb_forms(p.strip("~ ")))
        self.after = Phrases(form for p in unfitting if p.startswith("~") for form in _verb_forms(p.strip("~ ")))
        explained = {form for pattern in fitting for word in pattern.split() for form in verb_forms(word)}
        self.anywhere = Phrases(
            [
                *(form for pattern in unfitting if "~" not in pattern for form in _noun_forms(pattern)),
                *(word for word in learned if word not in explained),
            ]
        )


def _noun_forms(phrase: str) -> set[str]:
    return {phrase, plural_of(phrase)}


def _verb_forms(phrase: str) -> set[str]:
    verb, space, rest = phrase.partition(" ")
    return {form + space + rest for form in verb_forms(verb)} if verb else set()


def _sense_forms(sense: str) -> set[str]:
    """A compound counts in the plural too ("hot dogs"), and an idiom does not ("to bats")."""
    return _noun_forms(sense) if is_content(sense.split()[0]) else {sense}
