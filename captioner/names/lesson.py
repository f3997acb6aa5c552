"""Changes to one name: photos of it, photos that are not of it, and look-alikes from a library."""

import hashlib
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor

from captioner.names.locating import ONE_THING, of_one_thing, subject_boxes
from captioner.names.recognising import Recogniser, Sighting
from captioner.names.scenes import Eyes, Scene
from captioner.names.store import Example, Name, Role, packed
from synth.core import events
from synth.core.errors import UserError
from synth.data.photos import read_photo
from synth.data.problems import counted, listed

CROP_SIDE = 224
MOST_LOOK_ALIKES = 40
# A library's crop just under the threshold may be the subject from another side, and must not count against it.
DOUBTFUL = 0.04
LEAST_LOOK_ALIKE = 0.55


class Shot(NamedTuple):
    path: Path
    digest: str
    scene: Scene


def shots_of(paths: Sequence[Path], eyes: Eyes, task: str) -> Iterator[Shot]:
    """A copy counts once. A photo that cannot be read is named, and the rest go on."""
    seen = set()
    for path in events.track(paths, task):
        try:
            pixels = read_photo(path)
        except UserError as error:
            events.warn(f"{error} It is left out.")
            continue
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        if digest not in seen:
            seen.add(digest)
            yield Shot(path, digest, Scene(pixels, eyes))


class Lesson:
    def __init__(self, name: Name, others: Sequence[Name], eyes: Eyes, threshold: float) -> None:
        self.name, self._others, self._eyes, self._threshold = name, others, eyes, threshold
        self.changes: list[str] = []
        self.crops: dict[str, Image.Image] = {}  # of the new examples, by key

    def add(self, shots: Sequence[Shot], insisted: Container[Path] = ()) -> None:
        """Photos must agree with the rest. For a known name, those `insisted` on are taken at their word."""
        name, known = self.name, torch.from_numpy(self.name.looks("photo"))
        had = {example.photo for example in name.having("photo")}
        if repeated := [shot.path for shot in shots if shot.digest in had]:
            self.changes.append(f"It knew {counted(len(repeated), 'photo')} already.")
        denied = {example.photo for example in name.having("not")}
        if passed := [shot.path for shot in shots if shot.digest in denied and shot.path not in insisted]:
            self.changes.append(f"Passed over, since they were given to --not before: {listed(passed)}")
        shots = [shot for shot in shots if shot.digest not in had and shot.path not in passed]
        boxes = subject_boxes([shot.scene for shot in shots], name.kind, torch.from_numpy(name.shapes()), self._eyes)
        found = [(shot, box) for shot, box in zip(shots, boxes, strict=True) if box is not None]
        if empty := [shot.path for shot, box in zip(shots, boxes, strict=True) if box is None]:
            events.warn(f"Found no {name.kind} in {listed(empty)}.")
        found = self._agreeing(found, known, insisted if had else ())
        before = Recogniser([*self._others, name])
        verdicts = [before.recognise(shot.scene, self._threshold) if had or self._others else [] for shot, _ in found]
        for (shot, box), named in zip(found, verdicts, strict=True):
            if had:
                self._tell_of_addition(shot, float((known @ shot.scene.look(box)).max()), named)
            if other := next((each.name for each in named if each.box == box and each.name is not name), None):
                events.warn(f"{shot.path} was taken for {other.name}. From now on, the closer of the two is named.")
            self._drop(shot)
            self._keep(shot, box, "photo")

    def add_drawn(self, shot: Shot, corners: tuple[float, float, float, float]) -> None:
        self._drop(shot)
        self._keep(shot, shot.scene.drawn(corners), "photo")
        self.changes.append(f"{shot.path} now counts with the box that you gave.")

    def rule_out(self, shots: Iterable[Shot]) -> None:
        name = self.name
        for shot in shots:
            taught_from = any(example.photo == shot.digest for example in name.having("photo"))
            was_named = any(each.holds(self._threshold) for each in self._sightings(shot))
            self._drop(shot)
            if not name.having("photo"):
                raise UserError(
                    f"{shot.path} is the last photo of {name.name}. Add others first, or use `captioner forget`."
                )
            for each in self._sightings(shot):
                if each.likeness >= LEAST_LOOK_ALIKE:
                    self._keep(shot, each.box, "not")
            before = "was one of its photos" if taught_from else "was named" if was_named else "was not named before"
            self.changes.append(f"{shot.path} {before}, and is now known not to show {name.name}.")

    def study(self, library: Iterable[Shot]) -> None:
        """A library may hold the subject too, so only what clearly is not it becomes a look-alike."""
        name, named, near = self.name, [], list[tuple[float, Example, Image.Image]]()
        name.examples = name.having("photo", "not")
        own = {example.photo for example in name.examples}
        for shot in (shot for shot in library if shot.digest not in own):
            sightings = self._sightings(shot)
            if sightings and sightings[0].holds(self._threshold):
                named.append(shot.path)
            elif sightings and LEAST_LOOK_ALIKE <= sightings[0].likeness < self._threshold - DOUBTFUL:
                near.append((sightings[0].likeness, *_example(shot, sightings[0].box, "look-alike")))
                near = sorted(near, key=lambda each: -each[0])[:MOST_LOOK_ALIKES]
        name.examples += [example for _, example, _ in near]
        self.crops.update((example.key, crop) for _, example, crop in near)
        self.changes.append(f"The library gave {counted(len(near), 'look-alike')}.")
        if named:
            self.changes.append(f"These seem to show {name.name}; give --not for any that do not: {listed(named)}")

    def _agreeing(
        self, found: list[tuple[Shot, int]], known: Tensor, insisted: Container[Path]
    ) -> list[tuple[Shot, int]]:
        name = self.name
        if not found and not len(known):
            raise UserError(f"Found no {name.kind} in the photos. Use photos that show {name.name} large and whole.")
        linked = of_one_thing([shot.scene.look(box) for shot, box in found], known)
        members = [member or shot.path in insisted for (shot, _), member in zip(found, linked, strict=True)]
        if not len(known) and 2 * sum(members) <= len(members):
            raise UserError(
                f"The photos do not show one {name.kind}: what stands out in them differs too much. "
                f"Use photos with only {name.name} in front, or say what it is with --kind."
            )
        if odd := [shot.path for (shot, _), member in zip(found, members, strict=True) if not member]:
            events.warn(
                f"Left out, since the {name.kind} there looks unlike that in the other photos: {listed(odd)}. "
                f"If it is {name.name}, teach that file again by itself."
            )
        return [each for each, member in zip(found, members, strict=True) if member]

    def _tell_of_addition(self, shot: Shot, likeness: float, named: Sequence[Sighting]) -> None:
        before = "was named already" if any(each.name is self.name for each in named) else "was missed"
        self.changes.append(f"{shot.path} {before} (likeness {likeness:.2f}), and is now one of its photos.")
        if likeness < ONE_THING:
            events.warn(f"{shot.path} looks little like the other photos. If it is a mistake, give it to --not.")

    def _sightings(self, shot: Shot) -> list[Sighting]:
        return Recogniser([self.name]).sightings(shot.scene)

    def _drop(self, shot: Shot) -> None:
        self.name.examples = [example for example in self.name.examples if example.photo != shot.digest]

    def _keep(self, shot: Shot, box: int, role: Role) -> None:
        example, crop = _example(shot, box, role)
        self.crops[example.key] = crop
        self.name.examples.append(example)


def _example(shot: Shot, box: int, role: Role) -> tuple[Example, Image.Image]:
    scene, crop = shot.scene, shot.scene.crop(box)
    crop.thumbnail((CROP_SIDE, CROP_SIDE))
    left, top, right, bottom = (round(each, 4) for each in scene.survey.corners[box].tolist())
    example = Example(
        role=role,
        photo=shot.digest,
        file=shot.path.name.encode(errors="replace").decode(),
        corners=(left, top, right, bottom),
        query=packed(scene.survey.vectors[box].numpy()),
        shape=packed(scene.shape(box).numpy()),
        look=packed(scene.look(box).numpy()),
    )
    return example, crop
