"""Changes to one name: photos of it, photos that are not of it, and look-alikes from a library."""

from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from PIL import Image

from captioner.index.paths import UnreadablePhoto
from captioner.index.store import Index
from captioner.names.locating import ONE_THING, of_one_thing, subject_boxes
from captioner.names.recognising import Recogniser, Sighting, nearest
from captioner.names.scenes import RecognitionModels, Scene
from captioner.names.store import Corners, Exemplar, Name, Role, Source, packed
from synth.core import events
from synth.core.errors import UserError
from synth.data.problems import counted, listed
from synth.vision.boxes import Floats

CROP_SIDE = 224
MOST_LOOK_ALIKES = 40
# A library's crop just under the threshold may be the subject from another side, and must not count against it.
DOUBTFUL = 0.04
LEAST_LOOK_ALIKE = 0.55


def scenes_of(paths: Sequence[Path], index: Index, models: RecognitionModels, task: str) -> Iterator[Scene]:
    """A copy counts once. A photo that cannot be read is named, and the rest go on."""
    seen = set()
    for path in events.track(paths, task):
        try:
            scene = Scene(index.photo(str(path)), index, models)
            _ = scene.boxes
        except UnreadablePhoto as error:
            events.warn(f"{error} It is left out.")
            continue
        if scene.photo.digest not in seen:
            seen.add(scene.photo.digest)
            yield scene


class Lesson:
    def __init__(self, name: Name, others: Sequence[Name], models: RecognitionModels, threshold: float) -> None:
        self.name, self._others, self._models, self._threshold = name, others, models, threshold
        self.changes: list[str] = []
        self.crops: dict[str, Image.Image] = {}  # of the new exemplars, by id

    def add(self, scenes: Sequence[Scene], insisted: Container[str] = ()) -> None:
        """Photos must agree with the rest. For a known name, those `insisted` on are taken at their word."""
        name, known = self.name, self.name.embeddings("photo")
        had = {exemplar.source.photo for exemplar in name.having("photo")}
        if repeated := [scene.photo.file for scene in scenes if scene.photo.digest in had]:
            self.changes.append(f"It knew {counted(len(repeated), 'photo')} already.")
        denied = {exemplar.source.photo for exemplar in name.having("not")}
        photos = [scene.photo for scene in scenes]
        if passed := [photo.file for photo in photos if photo.digest in denied and photo.file not in insisted]:
            self.changes.append(f"Passed over, since they were given to --not before: {listed(passed)}")
        scenes = [scene for scene in scenes if scene.photo.digest not in had and scene.photo.file not in passed]
        boxes = subject_boxes(scenes, name.kind, name.coarse_embeddings(), self._models)
        found = [(scene, box) for scene, box in zip(scenes, boxes, strict=True) if box is not None]
        if empty := [scene.photo.file for scene, box in zip(scenes, boxes, strict=True) if box is None]:
            events.warn(f"Found no {name.kind} in {listed(empty)}.")
        found = self._agreeing(found, known, insisted if had else ())
        before = Recogniser([*self._others, name])
        verdicts = [before.recognise(scene, self._threshold) if had or self._others else [] for scene, _ in found]
        for (scene, box), named in zip(found, verdicts, strict=True):
            if had:
                self._tell_of_addition(scene, nearest(known, scene.embedding(box)), named)
            if other := next((each.name for each in named if each.box == box and each.name is not name), None):
                events.warn(f"{scene.photo.file} was taken for {other.name}. From now on, the closer one is named.")
            self._drop(scene)
            self._keep(scene, box, "photo")

    def add_drawn(self, scene: Scene, corners: Corners) -> None:
        self._drop(scene)
        self._keep(scene, scene.draw(corners), "photo")
        self.changes.append(f"{scene.photo.file} now counts with the box that you gave.")

    def rule_out(self, scenes: Iterable[Scene]) -> None:
        name = self.name
        for scene in scenes:
            taught_from = any(exemplar.source.photo == scene.photo.digest for exemplar in name.having("photo"))
            was_named = any(each.holds(self._threshold) for each in self._sightings(scene))
            self._drop(scene)
            if not name.having("photo"):
                raise UserError(
                    f"{scene.photo.file} is the last photo of {name.name}. Add others first, or use `captioner forget`."
                )
            for each in self._sightings(scene):
                if each.likeness >= LEAST_LOOK_ALIKE:
                    self._keep(scene, each.box, "not")
            before = "was one of its photos" if taught_from else "was named" if was_named else "was not named before"
            self.changes.append(f"{scene.photo.file} {before}, and is now known not to show {name.name}.")

    def study(self, library: Iterable[Scene]) -> None:
        """A library may hold the subject too, so only what clearly is not it becomes a look-alike."""
        name, named, near = self.name, [], list[tuple[float, Exemplar, Image.Image]]()
        name.exemplars = name.having("photo", "not")
        own = {exemplar.source.photo for exemplar in name.exemplars}
        for scene in (scene for scene in library if scene.photo.digest not in own):
            sightings = self._sightings(scene)
            if sightings and sightings[0].holds(self._threshold):
                named.append(scene.photo.file)
            elif sightings and LEAST_LOOK_ALIKE <= sightings[0].likeness < self._threshold - DOUBTFUL:
                near.append((sightings[0].likeness, *_exemplar(scene, sightings[0].box, "look-alike")))
                near = sorted(near, key=lambda each: -each[0])[:MOST_LOOK_ALIKES]
        name.exemplars += [exemplar for _, exemplar, _ in near]
        self.crops.update((exemplar.id, crop) for _, exemplar, crop in near)
        self.changes.append(f"The library gave {counted(len(near), 'look-alike')}.")
        if named:
            self.changes.append(f"These seem to show {name.name}; give --not for any that do not: {listed(named)}")

    def _agreeing(
        self, found: list[tuple[Scene, int]], known: Floats, insisted: Container[str]
    ) -> list[tuple[Scene, int]]:
        name = self.name
        if not found and not len(known):
            raise UserError(f"Found no {name.kind} in the photos. Use photos that show {name.name} large and whole.")
        linked = of_one_thing([scene.embedding(box) for scene, box in found], known)
        members = [member or scene.photo.file in insisted for (scene, _), member in zip(found, linked, strict=True)]
        if not len(known) and 2 * sum(members) <= len(members):
            raise UserError(
                f"The photos do not show one {name.kind}: what stands out in them differs too much. "
                f"Use photos with only {name.name} in front, or say what it is with --kind."
            )
        if odd := [scene.photo.file for (scene, _), member in zip(found, members, strict=True) if not member]:
            events.warn(
                f"Left out, since the {name.kind} there looks unlike that in the other photos: {listed(odd)}. "
                f"If it is {name.name}, teach that file again by itself."
            )
        return [each for each, member in zip(found, members, strict=True) if member]

    def _tell_of_addition(self, scene: Scene, likeness: float, named: Sequence[Sighting]) -> None:
        before = "was named already" if any(each.name is self.name for each in named) else "was missed"
        self.changes.append(f"{scene.photo.file} {before} (likeness {likeness:.2f}), and is now one of its photos.")
        if likeness < ONE_THING:
            events.warn(f"{scene.photo.file} looks little like the other photos. If it is a mistake, give it to --not.")

    def _sightings(self, scene: Scene) -> list[Sighting]:
        return Recogniser([self.name]).sightings(scene)

    def _drop(self, scene: Scene) -> None:
        self.name.exemplars = [each for each in self.name.exemplars if each.source.photo != scene.photo.digest]

    def _keep(self, scene: Scene, box: int, role: Role) -> None:
        exemplar, crop = _exemplar(scene, box, role)
        self.crops[exemplar.id] = crop
        self.name.exemplars.append(exemplar)


def _exemplar(scene: Scene, box: int, role: Role) -> tuple[Exemplar, Image.Image]:
    crop = scene.crop(box)
    crop.thumbnail((CROP_SIDE, CROP_SIDE))
    left, top, right, bottom = (round(each, 4) for each in scene.boxes.corners[box].tolist())
    file = Path(scene.photo.file).name.encode(errors="replace").decode()
    source = Source(photo=scene.photo.digest, file=file, corners=(left, top, right, bottom))
    exemplar = Exemplar(role=role, embedding=packed(scene.embedding(box)), source=source)
    if role == "photo":
        exemplar.query, exemplar.coarse = packed(scene.boxes.vectors[box]), packed(scene.coarse(box))
    return exemplar, crop
