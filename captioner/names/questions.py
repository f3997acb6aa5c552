"""Asks the user about the names that the recogniser is unsure of, and learns from the answers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from captioner.index.paths import UnreadablePhoto
from captioner.index.store import Index
from captioner.names.findings import Finder
from captioner.names.likeness import likeness
from captioner.names.store import FOLDER, Corners, Finding, Taught, View, crop_path
from captioner.names.teach import TaughtName, teach
from captioner.settings import NameSettings
from synth.core import events
from synth.core.errors import Remedy, UserError
from synth.data.crop_sheet import write_crop_sheet
from synth.data.folders import Places, as_paths, photos_in
from synth.data.photos import read_photo
from synth.vision.boxes import Floats
from synth.workspace import Workspace

MOST_QUESTIONS = 500  # at one time, since ordering them compares each with all
LIKENESS_PER_ODDS = 0.02  # this much more confidence makes a yes e times as likely
PHOTOS_SHOWN = 3


@dataclass(frozen=True)
class Question:
    """Is that `name`, in this box of this photo?"""

    file: str
    name: str
    box: Corners
    confidence: float


def questions(workspace: Workspace, places: Places = (), *, device: str | None = None) -> list[Question]:
    """The most telling first. Without `places`, about the photos that were captioned in the workspace."""
    taught, threshold = Taught.read(workspace.root / FOLDER), NameSettings.of(workspace.user_settings).threshold
    if not taught.names:
        raise UserError("No name has been taught here.", Remedy("Run `captioner teach NAME --photos DIR`.", "teach"))
    with Index.opened(workspace.root) as index:
        finder = Finder(index, taught, threshold, device)
        files = [*photos_in(paths)] if (paths := as_paths(places)) else index.files_with("unsure")
        doubts = sorted(_doubts(files, index, finder), key=lambda each: (-each[1].confidence, each[0]))
        asked, embeddings = [], []
        for file, finding in doubts[:MOST_QUESTIONS]:
            scene = finder.scene(index.photo(file))
            asked.append(Question(file, finding.name.name, scene.corners(finding.box), finding.confidence))
            embeddings.append((view := finding.name.having("photo")[-1].view, scene.embedding(finding.box, view)))
    return [asked[place] for place in _most_telling_first(asked, embeddings, threshold)]


def answer(workspace: Workspace, question: Question, yes: bool, *, device: str | None = None) -> TaughtName:
    """The crop joins the name's photos, or what it is known not to be. That also decides the crops like it."""
    photos, not_photos = ([question.file], []) if yes else ([], [question.file])
    return teach(question.name, photos, not_photos=not_photos, box=question.box, workspace=workspace, device=device)


@contextmanager
def question_picture(workspace: Workspace, question: Question) -> Iterator[Path]:
    """A file with the crop in question, its whole photo, and the first photos of the name."""
    folder, whole = workspace.root / FOLDER, Image.fromarray(read_photo(Path(question.file)))
    left, top, right, bottom = (round(share * side) for share, side in zip(question.box, whole.size * 2, strict=True))
    crops = [
        (whole.crop((left, top, right, bottom)), Path(question.file).name, "IS THIS IT?"),
        (whole, "", "its photo"),
    ]
    name = Taught.read(folder).find(question.name)
    for source in [each.source for each in name.having("photo")][:PHOTOS_SHOWN] if name else ():
        if (path := crop_path(folder, source)).is_file():
            crops.append((Image.fromarray(read_photo(path)), source.file, "this is it"))
    with TemporaryDirectory(prefix="psnoc-") as temporary:
        write_crop_sheet(picture := Path(temporary, "question.png"), crops, len(crops))
        yield picture


def _doubts(files: Sequence[str], index: Index, finder: Finder) -> Iterator[tuple[str, Finding]]:
    seen = set()
    for file in events.track(files, "Looking for what is unsure"):
        try:
            if (photo := index.photo(file)).digest not in seen:
                seen.add(photo.digest)
                findings = finder.find(finder.scene(photo)) if (stored := finder.stored(photo)) is None else stored
                yield from ((file, each) for each in findings if not each.sure)
        except UnreadablePhoto as error:
            events.warn(f"{error} It is left out.")
    index.save()


def _most_telling_first(
    asked: Sequence[Question], embeddings: Sequence[tuple[View, Floats]], threshold: float
) -> list[int]:
    """By the names that an answer is expected to add: its own, and those of the crops that it would settle.

    Those crops go to the end, since they will probably not need asking.
    """
    settles = np.eye(len(asked), dtype=bool)
    for name in {each.name for each in asked}:
        own = [place for place, each in enumerate(asked) if each.name == name]
        vectors = np.stack([embeddings[place][1] for place in own])
        settles[np.ix_(own, own)] |= likeness(vectors, vectors.T, embeddings[own[0]][0]) >= threshold
    chances = 1 / (1 + np.exp((threshold - np.array([each.confidence for each in asked])) / LIKENESS_PER_ODDS))
    order, is_open = list[int](), np.ones(len(asked), dtype=bool)
    while is_open.any():
        order.append(place := int(np.where(is_open, chances * (settles @ is_open.astype(float)), -1).argmax()))
        is_open &= ~settles[place]
    return [*dict.fromkeys([*order, *range(len(asked))])]
