"""Reading an object's folder: its photos, any boxes that come with them, and which are kept back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from synth.core import events
from synth.core.errors import UserError
from synth.data.additions import Additions
from synth.data.layout import is_named_like_annotations, json_files
from synth.data.own_photos import Annotated, OwnPhoto, held_back, load_own_photo, read_annotated, save_copy
from synth.data.problems import Problems
from synth.data.readers.table import PER_PHOTO_BOXES, files_in
from synth.data.records import PhotoId
from synth.words.lexicon import Lexicon


@dataclass
class Gathered:
    photos: dict[PhotoId, OwnPhoto] = field(default_factory=dict)
    without_it: list[Path] = field(default_factory=list)  # annotated, and with no box of the object
    unreadable: list[str] = field(default_factory=list)  # a message for each
    repeated: list[Path] = field(default_factory=list)  # copies of another file in the folder


def annotations(lexicon: Lexicon, file: Path | str | None, folder: Path, name: str) -> Annotated:
    """Those of `file`, or else those that a labelling tool left in the folder."""
    if file is not None:
        return _read(lexicon, Path(file).expanduser().resolve(), folder, name)
    beside = [
        path for path in json_files(folder) + json_files(folder / "annotations") if is_named_like_annotations(path)
    ]
    try:
        if len(beside) != 1 and not files_in(folder, PER_PHOTO_BOXES):
            return {}
        file = beside[0] if len(beside) == 1 else None
        events.note(f"Taking boxes from {file or folder}")
        return _read(lexicon, file, folder, name)
    except UserError as error:
        events.warn(f"{error} Going on without that file.")
        return {}


def _read(lexicon: Lexicon, file: Path | None, folder: Path, name: str) -> Annotated:
    problems = Problems()
    annotated = read_annotated(file, folder, name, lexicon.canonical, problems)
    for problem in problems:
        if problem.code != "unread-format":  # `photo_files` has told of these
            events.warn(problem.message)
    return annotated


def gather(root: Path, name: str, folder: Path, files: Sequence[Path], annotated: Annotated) -> Gathered:
    """Copy the photos into the workspace. One that comes with no box keeps what was found in it before."""
    additions, gathered = Additions(root), Gathered()
    earlier = {own.photo.id: own for own in additions.photos_of(name)}
    labelled = {path.stem for path in files_in(folder, PER_PHOTO_BOXES)} if annotated else set()
    for source in events.track(files, f"Reading the photos of {name}"):
        try:
            own, image = load_own_photo(source, name, root, annotated)
        except UserError as error:
            gathered.unreadable.append(str(error))
            continue
        if (key := own.photo.id) in gathered.photos:
            gathered.repeated.append(source)
        elif not own.boxes and (source in annotated or source.stem in labelled):
            gathered.without_it.append(source)
        else:
            if not own.boxes and key in earlier:
                own.photo, own.boxes, own.score = earlier[key].photo, earlier[key].boxes, earlier[key].score
            # The sizes differ if earlier boxes were drawn on the unrotated photo. The copy that they fit is kept.
            if image.size == (own.photo.width, own.photo.height):
                save_copy(image, own.photo)
            gathered.photos[key] = own
    for key in held_back(gathered.photos, {key: part == "kept" for key, part in additions.parts().items()}):
        gathered.photos[key].kept = True
    return gathered
