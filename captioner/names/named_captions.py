"""Captions for photos in which subjects were recognised.

The model never reads a name. It is asked where "the dog" is, and goes on from "The dog is". The name then takes the
place of those first words, so it comes out as typed and cannot be misplaced in the sentence.
"""

from collections.abc import Sequence

from captioner.decoding.captions import constraints_for, decode
from captioner.decoding.constraints import Constraint
from captioner.families.model import Model
from captioner.features.encoder import Regions
from captioner.names.store import Name
from captioner.names.wording import by_kind, subject, verb
from synth.rewriting.grammar import COLOURS

QUESTION = "Where {verb} {subjects}? Describe the surroundings in detail."
# The search must use a word of each group. Left alone, a small model stops at "is sitting".
PLACE_WORDS = {
    "where": ("on", "in", "at"),
    "what is near": ("in front of", "near", "next to", "with", "by", "against", "behind"),
}
# With these it says where the subject is in the picture, or says nothing.
EMPTY_WORDS = """image picture photo photograph frame foreground center centre middle left right camera viewer located
positioned situated placed displayed prominently likely appears seems possibly which surface object area shape
color colour shade hue texture its blurred blurry"""
NOT_NEXT = ("a", "an", "the", *COLOURS)  # after "is", these lead to what it is like, and not to where it is
_STAND_IN = "It"


def named_captions(
    model: Model,
    photos: Sequence[Regions],
    subjects: Sequence[Sequence[Name]],
    must: Sequence[tuple[Constraint, ...]] = (),
) -> list[str]:
    """`must` has further constraints for each photo."""
    place = constraints_for(PLACE_WORDS, model.tokenizer).values()
    constraints = [(*place, *own) for own in must or [()] * len(photos)]
    required = {token for own in must for forms in own for form in forms for token in form}
    avoided = [word for word in EMPTY_WORDS.split() if all(map(required.isdisjoint, model.tokenizer.spellings(word)))]
    alike: dict[tuple[str, str], list[int]] = {}
    for number, names in enumerate(subjects):
        alike.setdefault((by_kind(names), verb(names)), []).append(number)

    captions = [""] * len(photos)
    for (kinds, be), numbers in alike.items():
        with model.steered(QUESTION.format(verb=be, subjects=kinds), f"{kinds} {be}", avoided, NOT_NEXT):
            endings = decode(model, [photos[number] for number in numbers], [constraints[number] for number in numbers])
        for number, ending in zip(numbers, endings, strict=True):
            rest = model.tokenizer.text([*model.tokenizer.encode(_STAND_IN), *ending]).removeprefix(_STAND_IN)
            captions[number] = f"{subject(subjects[number])} {be}{rest}"
    return captions
