"""How a taught name stands in a sentence: "Mochi", "a Kvarn IPA", "Solara shades"."""

import re
import tomllib
import unicodedata
from pathlib import Path

from captioner.names.store import Name
from synth.core.errors import UserError
from synth.rewriting.grammar import ends_like_plural
from synth.rewriting.proper_names import ProperName
from synth.words.english import article_for
from synth.words.tokens import folded, one_line

LONGEST = 60
_KINDS = {
    group: [kind.replace("_", " ") for kind in kinds.split()]
    for group, kinds in tomllib.loads(Path(__file__).with_name("kinds.toml").read_text(encoding="utf-8")).items()
}
PROPOSED_KINDS: list[str] = _KINDS["animals"] + _KINDS["characters"] + _KINDS["things"]
_CHARACTERS = {*_KINDS["characters"], *_KINDS["other_characters"]}
_BEINGS = {*_KINDS["animals"], *_KINDS["other_animals"], *_CHARACTERS}
_DISTINCTIVE = {*_CHARACTERS, *_KINDS["things"]} - {*_KINDS["with_twins"]}
_WHOLE_ALREADY = re.compile(r"(?i)(?:the|an?|my|our|mr|mrs|ms|miss|dr|sir|lady|captain)\.? |\w+['’]s\b")
_SPELT_OUT = re.compile(r"[A-Z]{1,3}(?![^\W\d])")  # "MX-5", but not "NASA" or "Mochi"


def checked_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not name or len(name) > LONGEST or any(unicodedata.category(each) in ("Cc", "Cs") for each in name):
        raise UserError(f"{typed!a:.80} cannot be a name. Use one line of text, of up to {LONGEST} characters.")
    return name


def checked_kind(typed: str) -> str:
    """The kind goes into captions, so it is plain words."""
    kind = re.sub("^(?:an?|the) ", "", one_line(typed).lower())
    if not re.fullmatch(r"[^\W_](?:[^\W_]|[ '-])*", kind) or len(kind) > LONGEST:
        raise UserError(f"{typed!a:.80} cannot be a kind. Give an English word or two, such as dog or mug.")
    return kind


def kind_in(name: str) -> str | None:
    """The name "Lumo candle" says what it is, but "Mr Bear" may be a dog."""
    return max((kind for kind in PROPOSED_KINDS if name.endswith(f" {kind}")), key=len, default=None)


def has_twins(kind: str) -> bool:
    """Whether others of the kind often look nearly the same. That is assumed of a kind that is on no list."""
    return _DISTINCTIVE.isdisjoint({kind, kind.split()[-1]})


def is_plural(kind: str) -> bool:
    head = kind.partition(" of ")[0].split()[-1]
    return ends_like_plural(head) and head not in ("lens", "canvas", "thermos", "rhinoceros")


def proper_name(name: Name) -> ProperName:
    article = name.article or _usual_article(name.name, name.kind)
    return ProperName(name.name, "" if article == "none" else article)


def _usual_article(name: str, kind: str) -> str:
    first, *others = name.split()
    # "Lumo bear" reads as a product whatever its kind. Of a kind that is on no list, "Biscuit" reads as a being.
    like_a_product = bool(others) and others[-1].islower() and not first.islower()
    is_being = kind in _BEINGS or kind.split()[-1] in _BEINGS
    is_thing = not is_being and (kind.split()[-1] in _KINDS["things"] or kind in _KINDS["things"] or not name.istitle())
    if _WHOLE_ALREADY.match(name) or is_plural(kind) or " the " in name or not (is_thing or like_a_product):
        return "none"
    if _SPELT_OUT.match(first):
        return "an" if first[0] in "AEFHILMNORSX" else "a"
    return article_for(folded(name).replace("ø", "o").replace("æ", "a"))
