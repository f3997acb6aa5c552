"""Changes to one name: photos of it, photos that are not of it, and look-alikes from a library."""

from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from captioner.index.paths import UnreadablePhoto
from captioner.index.store import Index
from captioner.names.likeness import Gallery
from captioner.names.locating import of_one_thing, subject_boxes
from captioner.names.recognising import UNSURE, Recogniser
from captioner.names.scenes import SMALL_SIDE, RecognitionModels, Scene
from captioner.names.store import Corners, Exemplar, Name, Role, Source, crop_path, packed
from synth.core import events
from synth.core.errors import Remedy, UserError
from synth.data.photos import read_photo
from synth.data.problems import counted, listed
from synth.vision.boxes import SAME_THING, iou

CROP_SIDE = 224
MOST_LOOK_ALIKES = 40
LEAST_LOOK_ALIKE = 0.45
ONE_THING = 0.45  # the least likeness of two photos of one subject, however unlike their sides are
AMONG_MANY = 0.58  # once three photos agree, a fourth that is further from each is probably a stray
CHOICES_SHOWN = 3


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
        self.choices: list[tuple[Image.Image, str, str]] = []  # where the subject is unclear: a crop, its file and box

    def cut_out_saved_crops(self, folder: Path) -> None:
        """An exemplar that is known with its background is made anew without it, if its picture is here."""
        crops = [
            each for each in self.name.exemplars if each.view == "crop" and crop_path(folder, each.source).is_file()
        ]
        for each in events.track(crops, "Taking the background from its crops") if crops else ():
            image = Image.fromarray(read_photo(crop_path(folder, each.source)))
            cutout, embed = self._models.cutout_of(image, (0, 0, *image.size)), self._models.embedder.of_cutout
            each.view, each.embedding = "cutout", packed(embed(cutout))
            each.small = packed(embed(cutout.shrunk(SMALL_SIDE))) if each.role == "photo" else b""

    def add(self, scenes: Sequence[Scene], insisted: Container[str] = ()) -> None:
        """A photo that disagrees with the rest is left out, unless the name is known and the photo is `insisted` on."""
        name = self.name
        had = {exemplar.source.photo for exemplar in name.having("photo")}
        if repeated := [scene.photo.file for scene in scenes if scene.photo.digest in had]:
            self.changes.append(f"It knew {counted(len(repeated), 'photo')} already.")
        denied = {exemplar.source.photo for exemplar in name.having("not")}
        photos = [scene.photo for scene in scenes]
        if passed := [photo.file for photo in photos if photo.digest in denied and photo.file not in insisted]:
            self.changes.append(f"Passed over, since they are known not to show {name.name}: {listed(passed)}")
        scenes = [scene for scene in scenes if scene.photo.digest not in had and scene.photo.file not in passed]
        options = zip(scenes, subject_boxes(scenes, name.kind, name.coarse_embeddings()), strict=True)
        if not (found := {scene: boxes for scene, boxes in options if boxes}) and not had:
            raise UserError(f"The photos are too small to show {name.name}. Use larger ones.")
        if tiny := [scene.photo.file for scene in scenes if scene not in found]:
            events.warn(f"Too small to show {name.name}: {listed(tiny)}.")
        if not had:
            found = self._begin(found)
        for scene, boxes in found.items():
            self._join(scene, boxes, is_correction=bool(had), is_insisted=bool(had) and scene.photo.file in insisted)

    def add_drawn(self, scene: Scene, corners: Corners) -> None:
        box, own = scene.draw(corners), self.name.having("photo")
        self._drop(scene, [*own, *self._at(scene, box)])
        self._keep(scene, box, "photo")
        self.changes.append(f"{scene.photo.file} now counts with the box that you gave.")

    def rule_out_drawn(self, scene: Scene, corners: Corners) -> None:
        """The rest of the photo may still show the subject."""
        self._drop(scene, self._at(scene, box := scene.draw(corners)))
        self._require_a_photo(scene)
        self._keep(scene, box, "not")
        self.changes.append(f"That box of {scene.photo.file} is now known not to show {self.name.name}.")

    def rule_out(self, scenes: Iterable[Scene]) -> None:
        name = self.name
        for scene in scenes:
            taught_from = any(exemplar.source.photo == scene.photo.digest for exemplar in name.having("photo"))
            seen = [each for each in self._recogniser().sightings(scene) if each.name is name]
            was_named = any(each.sure for each in seen)
            self._drop(scene, name.exemplars)
            self._require_a_photo(scene)
            near = [box for confidence, box in self._likeliest(scene) if confidence >= LEAST_LOOK_ALIKE]
            for box in dict.fromkeys([*(each.box for each in seen), *near]):
                self._keep(scene, box, "not")
            before = "was one of its photos" if taught_from else "was named" if was_named else "was not named before"
            self.changes.append(f"{scene.photo.file} {before}, and is now known not to show {name.name}.")

    def study(self, library: Iterable[Scene]) -> None:
        """A library may hold the subject too, so only what clearly is not it becomes a look-alike."""
        name, named, near = self.name, [], list[tuple[float, Exemplar, Image.Image]]()
        name.exemplars = name.having("photo", "not")
        own = {exemplar.source.photo for exemplar in name.exemplars}
        for scene in (scene for scene in library if scene.photo.digest not in own):
            confidence, box = max(self._likeliest(scene), default=(0, 0))
            if confidence >= self._threshold - UNSURE:
                named.append(scene.photo.file)
            elif confidence >= LEAST_LOOK_ALIKE:
                near.append((confidence, *_exemplar(scene, box, "look-alike")))
                near = sorted(near, key=lambda each: -each[0])[:MOST_LOOK_ALIKES]
        name.exemplars += [exemplar for _, exemplar, _ in near]
        self.crops.update((exemplar.id, crop) for _, exemplar, crop in near)
        self.changes.append(f"The library gave {counted(len(near), 'look-alike')}.")
        if named:
            self.changes.append(f"These may show {name.name}; give --not for any that do not: {listed(named)}")

    def _begin(self, found: dict[Scene, list[int]]) -> dict[Scene, list[int]]:
        """Keep the photos whose likeliest boxes agree, and return the rest. If no two agree, there is no telling."""
        members = of_one_thing([scene.embedding(boxes[0]) for scene, boxes in found.items()], AMONG_MANY)
        if sum(members) == 1:
            members = of_one_thing([scene.embedding(boxes[0]) for scene, boxes in found.items()], ONE_THING)
        unclear = sum(members) == 1 < len(members)
        for (scene, boxes), member in zip(found.items(), members, strict=True):
            if member or unclear:
                self._accept(scene, boxes[0])
            if unclear:
                self._ask_for_a_box(scene, boxes, "The photos differ much, so the box in this one is a guess")
        return {scene: found[scene] for scene, member in zip(found, members, strict=True) if not (member or unclear)}

    def _join(self, scene: Scene, boxes: list[int], is_correction: bool, is_insisted: bool) -> None:
        """The photos so far show what to look for, so the subject need not stand out in this one."""
        name, file, gallery = self.name, scene.photo.file, Gallery(self.name)
        looked_at = [boxes[0], *(box for _, box in self._likeliest(scene))]
        nearest, box = max((gallery.match(scene, box).nearest, box) for box in looked_at)
        if nearest < ONE_THING:
            box = boxes[0]
        if nearest < (AMONG_MANY if len(name.having("photo")) > 2 else ONE_THING):
            if not is_insisted:
                cause = f"Left out, since the {name.kind} there looks unlike that in the other photos"
                self._ask_for_a_box(scene, [*dict.fromkeys([box, *boxes])], cause)
                return
            about = {"name": name.name, "photo": scene.photo.digest}
            remedy = Remedy("If it is a mistake, give it to --not.", "remove-photo", about)
            events.warn(f"{file} looks little like the other photos of {name.name}.", remedy)
        if is_correction:
            named = any(each.sure and each.name is name for each in self._recogniser().sightings(scene))
            before = "was named already" if named else "was missed"
            self.changes.append(f"{file} {before} (likeness {nearest:.2f}), and is now one of its photos.")
        self._accept(scene, box)

    def _accept(self, scene: Scene, box: int) -> None:
        for other in self._others:
            if Gallery(other).match(scene, box).nearest >= self._threshold:
                events.warn(f"{scene.photo.file} looks like {other.name} too. The one that is clearly closer is named.")
        self._drop(scene, self.name.exemplars)
        self._keep(scene, box, "photo")

    def _ask_for_a_box(self, scene: Scene, boxes: Sequence[int], cause: str) -> None:
        typed = {box: ",".join(f"{each:.2f}" for each in scene.corners(box)) for box in boxes[:CHOICES_SHOWN]}
        self.choices += [(scene.crop(box), Path(scene.photo.file).name, text) for box, text in typed.items()]
        advice = (
            f"The sheet ends with its likeliest crops. If {self.name.name} is in one, "
            f"teach that file again with its box: --box {' or '.join(typed.values())}"
        )
        about = {"name": self.name.name, "photo": scene.photo.digest, "box": typed[boxes[0]]}
        events.warn(f"{cause}: {scene.photo.file}.", Remedy(advice, "draw-box", about))

    def _likeliest(self, scene: Scene) -> list[tuple[float, int]]:
        """The confidence in each box that resembles the subject at all."""
        gallery, candidates = (
            Gallery(self.name, self._others),
            Recogniser([self.name], self._threshold).candidates(scene),
        )
        return [(gallery.match(scene, box).confidence, box) for box, _ in candidates[:CHOICES_SHOWN]]

    def _recogniser(self) -> Recogniser:
        return Recogniser([*self._others, self.name], self._threshold)

    def _require_a_photo(self, scene: Scene) -> None:
        if not self.name.having("photo"):
            raise UserError(
                f"{scene.photo.file} is the last photo of {self.name.name}. Add others first, or forget the name."
            )

    def _at(self, scene: Scene, box: int) -> list[Exemplar]:
        corners = scene.boxes.corners[box]
        return [e for e in self.name.exemplars if iou(np.array(e.source.corners, np.float32), corners) > SAME_THING]

    def _drop(self, scene: Scene, among: Sequence[Exemplar]) -> None:
        dropped = {each.id for each in among if each.source.photo == scene.photo.digest}
        self.name.exemplars = [each for each in self.name.exemplars if each.id not in dropped]

    def _keep(self, scene: Scene, box: int, role: Role) -> None:
        exemplar, crop = _exemplar(scene, box, role)
        self.crops[exemplar.id] = crop
        self.name.exemplars.append(exemplar)


def _exemplar(scene: Scene, box: int, role: Role) -> tuple[Exemplar, Image.Image]:
    crop = scene.crop(box)
    crop.thumbnail((CROP_SIDE, CROP_SIDE))
    file = Path(scene.photo.file).name.encode(errors="replace").decode()
    source = Source(photo=scene.photo.digest, file=file, corners=scene.corners(box))
    exemplar = Exemplar(role=role, embedding=packed(scene.embedding(box)), source=source)
    if role == "photo":
        exemplar.query, exemplar.coarse = packed(scene.boxes.vectors[box]), packed(scene.coarse(box))
        exemplar.small = packed(scene.small_embedding(box))
    return exemplar, crop
