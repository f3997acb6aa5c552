"""What each object is called, and which classes it can replace."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator

from synth.core import atomic
from synth.core.errors import UserError
from synth.core.layering import Section, read_toml, validated
from synth.core.text_files import read_text
from synth.settings import ProtocolName
from synth.words.english import is_plural, one_of, plural_of
from synth.words.naming import NameMatcher
from synth.words.tokens import plain_words

FORMAT = 1
BUILT_IN = Path(__file__).with_name("lexicon.toml")
MAX_FILE_BYTES = 5_000_000


def _has_a_word(text: str) -> str:
    if not plain_words(text):
        raise ValueError("it needs a letter or a digit")
    return text


_Words = Annotated[str, AfterValidator(_has_a_word)]


class _Table(Section):
    """One object, as a lexicon file gives it."""

    singular: _Words | None = None
    plural: _Words | None = None
    aliases: tuple[_Words, ...] = ()
    forms: tuple[_Words, ...] = ()
    synonyms: tuple[_Words, ...] = ()
    loose: tuple[_Words, ...] = ()
    candidates: tuple[_Words, ...] = ()
    more_candidates: tuple[_Words, ...] = ()
    dcc_f1: tuple[_Words, ...] = ()
    dcc_split: tuple[_Words, ...] = ()
    groups: tuple[_Words, ...] = ()
    labels: tuple[_Words, ...] = ()
    context: tuple[_Words, ...] = ()
    other_senses: tuple[_Words, ...] = ()


@dataclass(frozen=True)
class Entry:
    name: str
    singular: str
    plural: str
    forms: tuple[str, ...]  # every form that names it, for the split and F1
    synonyms: tuple[str, ...]  # further names, in both numbers, for rewriting only
    candidates: tuple[str, ...]
    plurals: frozenset[str] = frozenset()  # which forms and synonyms are plural
    loose: frozenset[str] = frozenset()  # which synonyms also name other things: "bag", "glass"
    labels: tuple[str, ...] = ()  # words that tie another noun to it: "baseball" in "baseball player"
    groups: tuple[str, ...] = ()  # the kinds of thing it is, such as "animal"
    context: tuple[str, ...] = ()  # words and phrases that fit it and few other objects
    other_senses: tuple[str, ...] = ()  # phrases in which its name means something else
    more_candidates: tuple[str, ...] = ()  # less alike, so only for a recipe that refuses what does not fit


class Lexicon:
    def __init__(self, tables: Mapping[str, _Table]) -> None:
        self._tables = dict(tables)
        self._names = {
            normalised(other): name
            for name, table in tables.items()
            for other in (*table.aliases, *_forms(name, table))
        } | {name: name for name in tables}
        self._entries: dict[str, Entry] = {}

    @classmethod
    def load(cls, extension: Path | None = None) -> Self:
        """The built-in lexicon, with a workspace's file on top if it exists. Keys given there replace built-in ones."""
        built_in = cls(_built_in_tables())
        if extension is None or not extension.exists():
            return built_in
        tables = dict(built_in._tables)
        for name, table in _read_tables(extension, built_in.canonical).items():
            given = table.model_dump(exclude_unset=True)
            if "candidates" in given:  # whoever chooses candidates expects no others
                given.setdefault("more_candidates", ())
            tables[name] = tables.get(name, _Table()).model_copy(update=given)
        return cls(tables)

    def names(self) -> list[str]:
        return list(self._tables)

    def canonical(self, name: str) -> str:
        """The lexicon's name for a class, however it is spelled. An unknown name comes back normalised."""
        name = normalised(name)
        return self._names.get(name, name)

    def entry(self, name: str) -> Entry:
        """An unknown name gets a regular entry with no candidates."""
        if name not in self._entries:
            self._entries[name] = self._build_entry(self.canonical(name))
        return self._entries[name]

    def forms(self, name: str) -> tuple[str, ...]:
        return self.entry(name).forms

    def f1_words(self, name: str, protocol: ProtocolName) -> tuple[str, ...]:
        listed = self._table(name).dcc_f1 if protocol == "dcc" else ()
        return _unique(map(normalised, listed)) or self.forms(name)

    def split_words(self, name: str, protocol: ProtocolName) -> tuple[str, ...]:
        listed = self._table(name).dcc_split if protocol == "dcc" else ()
        return _unique(map(normalised, listed)) or self.f1_words(name, protocol)

    def matcher(self, forms: Mapping[str, Iterable[str]], protocol: ProtocolName = "default") -> NameMatcher:
        """Looks for these forms, and lets any longer name of another object win."""
        others = {entry.name: entry.forms + entry.synonyms for entry in map(self.entry, self._tables)}
        return NameMatcher(forms, others, published=protocol == "dcc")

    def matcher_of(self, name: str, *, synonyms: bool = False) -> NameMatcher:
        entry = self.entry(name)
        return self.matcher({entry.name: entry.forms + (entry.synonyms if synonyms else ())})

    def split_matcher(self, names: Iterable[str], protocol: ProtocolName) -> NameMatcher:
        return self.matcher({self.canonical(name): self.split_words(name, protocol) for name in names}, protocol)

    def _table(self, name: str) -> _Table:
        return self._tables.get(self.canonical(name), _Table())

    def _build_entry(self, name: str) -> Entry:
        table = self._table(name)
        singular, plural = _written(name, table)
        groups = table.groups
        if singular == plural and not table.singular and is_plural(plural.rpartition(" ")[2]):
            singular = one_of(plural)
            groups += ("paired",) * singular.startswith("pair")
        synonyms = [_both_numbers(synonym) for synonym in (*table.aliases, *table.synonyms, *table.loose)]
        pairs = [(singular, plural), *map(_both_numbers, table.forms), *synonyms]
        forms = _forms(name, table)
        return Entry(
            name=name,
            singular=singular,
            plural=plural,
            forms=forms,
            synonyms=_unique(word for pair in synonyms for word in pair if word not in forms),
            candidates=_unique(self.canonical(candidate) for candidate in table.candidates),
            plurals=frozenset(word for one, many in pairs if many != one for word in (many, many.replace(" ", ""))),
            loose=frozenset(word for noun in table.loose for word in _both_numbers(noun)),
            labels=_unique(map(normalised, table.labels)),
            groups=groups,
            context=_unique(" ~ ".join(map(normalised, pattern.split("~"))).strip() for pattern in table.context),
            other_senses=_unique(map(normalised, table.other_senses)),
            more_candidates=_unique(self.canonical(candidate) for candidate in table.more_candidates),
        )


def extend_lexicon(
    path: Path, name: str, *, plural: str | None = None, candidates: Sequence[str] | None = None
) -> None:
    """Write or update one entry of a workspace's lexicon, keeping all else in the file, comments included."""
    import tomlkit  # keeps comments, but is too slow to import for reading

    lexicon = Lexicon.load(path)
    if (name := lexicon.canonical(name)) in ("", "format"):
        raise UserError("An object's name needs a letter or a digit, and cannot be 'format'. Choose another name.")
    if plural is not None and not normalised(plural):
        raise UserError(f"'{plural}' cannot be a plural. Give one with a letter or a digit.")
    document = tomlkit.parse(read_text(path) if path.exists() else f"format = {FORMAT}\n")
    key = next((key for key in document if lexicon.canonical(key) == name), name)
    table = document.setdefault(key, tomlkit.table())
    if plural is not None:
        table["plural"] = normalised(plural)
    if candidates is not None:
        table["candidates"] = [lexicon.canonical(candidate) for candidate in candidates]
    atomic.write_bytes(path, tomlkit.dumps(document).encode())


def normalised(name: str) -> str:
    return " ".join(plain_words(re.sub("[_-]", " ", name)))


def _written(name: str, table: _Table) -> tuple[str, str]:
    singular = normalised(table.singular or name)
    return singular, normalised(table.plural or plural_of(singular))


def _forms(name: str, table: _Table) -> tuple[str, ...]:
    listed = [word for form in table.forms for word in _both_numbers(form)]
    own = [word for word in _written(name, table) if not any(word.endswith(f" {form}") for form in listed if form)]
    # Captions often run two words together: "teddybear".
    return _unique([*own, *listed, *(word.replace(" ", "") for word in own if word.count(" ") == 1)])


def _both_numbers(noun: str) -> tuple[str, str]:
    """Read "purse", "calf/calves", "/cattle" (plural only) or "luggage/" (no plural)."""
    singular, slash, plural = noun.partition("/")
    return normalised(singular), normalised(plural) if slash else plural_of(normalised(singular))


def _unique(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(word for word in dict.fromkeys(words) if word)


@cache
def _built_in_tables() -> dict[str, _Table]:
    return _read_tables(BUILT_IN, normalised)


def _read_tables(path: Path, canonical: Callable[[str], str]) -> dict[str, _Table]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over {MAX_FILE_BYTES:,} bytes, the limit for a lexicon. Check that it is one.")
    tables = {}
    for key, values in read_toml(path, FORMAT).items():
        if not isinstance(values, dict):
            raise UserError(f"{path}: '{key}' is outside any object. Put it under a heading such as [pizza].")
        if not (name := canonical(key)) or name in tables:
            raise UserError(f"{path}: [{key}] is blank or names an object twice. Give each object one heading.")
        tables[name] = validated(_Table, values, f"{path}, under [{key}]")
    return tables
