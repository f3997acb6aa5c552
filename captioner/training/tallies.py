"""Counts, for each novel object, the captions that name it rightly and wrongly. Kept photos need no references."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pydantic import BaseModel

from synth.data.problems import counted
from synth.data.records import Part, PhotoId

if TYPE_CHECKING:
    from synth.data.catalog import Catalog


class Tally(BaseModel):
    shown: int  # photos of the object
    named: int  # those of them whose caption names it
    others: int
    false_mentions: int  # on the others


def references_of(catalog: "Catalog", split: Part) -> dict[PhotoId, list[str]]:
    """Only people's captions: those that psnoc wrote for a library can score nothing."""
    generated = catalog.generated_captions()
    return {key: texts for key, texts in catalog.captions(split).items() if texts and key not in generated}


def tally(catalog: "Catalog", split: Part, said: Mapping[PhotoId, str]) -> dict[str, Tally]:
    """`said` has captions of kept photos and of the split's. One with only a box of an object counts neither way."""
    novel, kept, boxed = catalog.f1_matcher(), catalog.labels("kept"), catalog.labels(split)
    references, added = references_of(catalog, split), catalog.added()
    named = {key: novel.named(text) for key, text in said.items()}
    referred = {key: novel.named(*references.get(key, ())) for key in said}
    tallies = {}
    for name in catalog.novel():
        shown = [key for key in said if name in (kept.get(key, ()) if name in added else referred[key])]
        others = [key for key in said if key not in kept and name not in (*boxed.get(key, ()), *referred[key])]
        right, wrong = (sum(name in named[key] for key in keys) for keys in (shown, others))
        tallies[name] = Tally(shown=len(shown), named=right, others=len(others), false_mentions=wrong)
    return tallies


def macro_f1(tallies: Mapping[str, Tally]) -> float:
    scores = [200 * t.named / (t.named + t.false_mentions + t.shown) for t in tallies.values() if t.shown]
    return sum(scores) / max(1, len(scores))


def findings(catalog: "Catalog", tallies: Mapping[str, Tally]) -> list[str]:
    lines = []
    for name, each in tallies.items():
        photos = "kept photo" if name in catalog.added() else "validation photo"
        right = f"named in {each.named} of {counted(each.shown, photos)}" if each.shown else f"no {photos} to try it on"
        wrong = f"{counted(each.false_mentions, 'false mention')} in {each.others}"
        lines.append(f"{catalog.renaming.forms(name)[0]}: {right}; {wrong}")
    return lines
