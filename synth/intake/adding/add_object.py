"""From a name and a folder of photos to a novel object that `synth generate` can use."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from synth.core import events
from synth.core.errors import UserError
from synth.data.additions import Additions
from synth.data.catalog import Catalog
from synth.data.layout import is_named_like_annotations, json_files
from synth.data.library import Library
from synth.data.own_photos import Annotated, OwnPhoto, held_back, load_own_photo, photo_files, read_annotated, save_copy
from synth.data.problems import Problems, listed
from synth.data.readers.table import PER_PHOTO_BOXES, files_in
from synth.data.records import Box, PhotoId
from synth.intake.adding.candidates import Candidate, CandidateRanker
from synth.intake.adding.captioning import caption_the_rest
from synth.intake.adding.library_folders import follow_folders, library_files
from synth.intake.adding.sheet import sheet_path, write_sheet
from synth.intake.creation import begin_without_data
from synth.settings import DetectorSettings
from synth.vision.predicted import predict_missing_boxes, search_phrases
from synth.words.lexicon import Lexicon, extend_lexicon, normalised
from synth.workspace import Workspace

LONGEST_NAME = 60


@dataclass(frozen=True)
class AddedObject:
    name: str
    plural: str
    partial: list[Path]  # the photos that are trained on
    kept: list[Path]  # those held back for `captioner eval`
    nothing_found: list[Path]
    unreadable: list[str]  # a message for each
    repeated: list[Path]  # copies of another file in the folder
    withdrawn: int  # added from this folder before, and no longer in it
    boxes: int
    candidates: list[Candidate]
    paired_photos_naming_it: int
    sheet: Path


@dataclass
class _Gathered:
    photos: dict[PhotoId, OwnPhoto]
    nothing_found: list[Path]
    unreadable: list[str]
    repeated: list[Path]


def add_object(
    workspace: Workspace | Path | str,
    name: str,
    photos: Path | str,
    *,
    library: Path | str | None = None,
    boxes: Path | str | None = None,
    candidates: Sequence[str] | None = None,
    plural: str | None = None,
) -> AddedObject:
    """Add an object, or bring it up to date with its folder. Another folder adds to its photos.

    A folder that is no workspace becomes one. `library` is a folder of other photos, with or without captions.
    `boxes` is a COCO file for the photos. The workspace's lexicon changes: open the workspace again afterwards.
    """
    if not isinstance(workspace, Workspace):
        workspace = Workspace(Path(workspace).expanduser().resolve())
    root = workspace.root
    name = checked_name(workspace.lexicon.canonical(name), name)
    if plural is not None:
        plural = checked_name(normalised(plural), plural)
    folder = Path(photos).expanduser().resolve()
    files = photo_files(folder, workspace.root)
    annotated = _annotations(workspace.lexicon, boxes, folder, name)
    others = []
    if library is not None and not (others := library_files(Path(library).expanduser().resolve(), root, [folder])):
        raise UserError(f"{library} holds no other photos. Give --library photos from the same places, without {name}.")

    begin_without_data(workspace)
    workspace = Workspace(root, workspace.overrides)
    follow_folders(root, others, {folder, *Additions(root).folders()})
    caption_the_rest(root)
    chosen = _chosen_candidates(workspace.catalog, name, candidates)
    gathered = _gather(workspace.catalog, workspace.settings.detector, name, files, annotated)
    found = list(gathered.photos.values())
    if not found:
        cause = "\n  " + listed(gathered.unreadable, "\n  ") if gathered.unreadable else ""
        raise UserError(
            f"Found no {name} in the photos of {folder}. Give their boxes with --boxes FILE, use cut-outs with a "
            f"transparent background, or try --set detector.threshold=0.03.{cause}"
        )
    additions = Additions(workspace.root)
    kept = held_back(gathered.photos, {key: part == "kept" for key, part in additions.parts().items()})
    parts = {key: "kept" if key in kept else "partial" for key in gathered.photos}
    _leave_out_of_library(workspace.catalog, name, gathered.photos)
    ranked = _candidates(workspace.catalog, workspace.settings.detector, name, chosen, found)

    sheet = sheet_path(workspace.root, name)
    write_sheet(sheet, found, kept)
    stay = bool(chosen) and candidates is None  # rewriting them would drop the lexicon's `more_candidates`
    extend_lexicon(
        workspace.root / "lexicon.toml", name, plural=plural, candidates=None if stay else [one.name for one in ranked]
    )
    withdrawn = additions.save_object(name, folder, found, parts)

    updated = Workspace(workspace.root, workspace.overrides)
    predict_missing_boxes(updated.catalog, updated.settings.detector, [name])
    return AddedObject(
        name=name,
        plural=updated.lexicon.entry(name).plural,
        partial=[own.source for own in found if own.photo.id not in kept],
        kept=[own.source for own in found if own.photo.id in kept],
        nothing_found=gathered.nothing_found,
        unreadable=gathered.unreadable,
        repeated=gathered.repeated,
        withdrawn=withdrawn,
        boxes=sum(len(own.boxes) for own in found),
        candidates=ranked,
        paired_photos_naming_it=len(updated.lexicon.matcher_of(name).photos_naming(updated.catalog.captions("paired"))),
        sheet=sheet,
    )


def checked_name(name: str, typed: str) -> str:
    if not any(character.isalpha() for character in name) or len(name) > LONGEST_NAME:
        raise UserError(f"{typed!r:.80} cannot name an object. Use English words, of up to {LONGEST_NAME} characters.")
    return name


def _annotations(lexicon: Lexicon, file: Path | str | None, folder: Path, name: str) -> Annotated | None:
    """Those of `file`, or else those that a labelling tool left in the folder."""
    if file is not None:
        return _read(lexicon, Path(file).expanduser().resolve(), folder, name)
    beside = [
        path for path in json_files(folder) + json_files(folder / "annotations") if is_named_like_annotations(path)
    ]
    try:
        if len(beside) != 1 and not files_in(folder, PER_PHOTO_BOXES):
            return None
        file = beside[0] if len(beside) == 1 else None
        events.note(f"Taking boxes from {file or folder}")
        return _read(lexicon, file, folder, name)
    except UserError as error:
        events.warn(f"{error} Going on without that file.")
        return None


def _read(lexicon: Lexicon, file: Path | None, folder: Path, name: str) -> Annotated:
    problems = Problems()
    annotated = read_annotated(file, folder, name, lexicon.canonical, problems)
    for problem in problems:
        if problem.code != "unread-format":  # `photo_files` has told of these
            events.warn(problem.message)
    return annotated


def _chosen_candidates(catalog: Catalog, name: str, given: Sequence[str] | None) -> list[str]:
    """Those given, else those that the object has already; none if they are to be proposed."""
    lexicon = catalog.lexicon
    if given is None:
        return list(lexicon.entry(name).candidates) if name in catalog.novel() else []
    chosen = [candidate for candidate in dict.fromkeys(map(lexicon.canonical, given)) if candidate]
    if not chosen or name in chosen:
        raise UserError(f"--candidates takes the other classes that '{name}' can replace, such as dog,cat.")
    captions = catalog.captions("paired")
    for candidate in chosen:
        if not lexicon.matcher_of(candidate, synonyms=True).photos_naming(captions):
            others = sorted({*lexicon.names(), *catalog.annotated_classes()} - {candidate})
            near = difflib.get_close_matches(candidate, others, n=1, cutoff=0.75)
            remedy = f"Did you mean '{near[0]}'?" if near else "Choose another, or leave out --candidates."
            raise UserError(f"No paired caption names the candidate '{candidate}', so it has no hosts. {remedy}")
    return chosen


def _gather(
    catalog: Catalog, settings: DetectorSettings, name: str, files: list[Path], annotated: Annotated | None
) -> _Gathered:
    gathered = _Gathered({}, [], [], [])
    earlier = Additions(catalog.root).scores(name)
    for source in events.track(files, f"Looking for {name}"):
        try:
            own, image = load_own_photo(source, name, catalog.root, annotated or {})
        except UserError as error:
            gathered.unreadable.append(str(error))
            continue
        key = own.photo.id
        if key in gathered.photos:
            gathered.repeated.append(source)
            continue
        if not own.boxes and annotated is None:
            if key in earlier:
                own.photo, own.score = catalog.photo(key), earlier[key]
                own.boxes = [box for box in catalog.boxes(key) if box.category == name]
            else:
                _detect(catalog, settings, name, own, np.asarray(image))
        if not own.boxes:
            gathered.nothing_found.append(source)
        if own.boxes or annotated is None:
            # The sizes differ if earlier boxes were drawn on the unrotated photo. The copy that they fit is kept.
            if image.size == (own.photo.width, own.photo.height):
                save_copy(image, own.photo)
            gathered.photos[key] = own
    return gathered


def _detect(catalog: Catalog, settings: DetectorSettings, name: str, own: OwnPhoto, pixels: NDArray[np.uint8]) -> None:
    from synth.vision.detector import load_detector

    phrases = {name: search_phrases(catalog.lexicon.entry(name))}
    if detections := load_detector(settings, catalog.root).find(pixels, phrases, settings.threshold)[name]:
        own.boxes = [Box(own.photo.id, name, detection.rect, predicted=True) for detection in detections]
        own.score = detections[0].score


def _leave_out_of_library(catalog: Catalog, name: str, own: Collection[PhotoId]) -> None:
    """Library photos teach what the object is not, so none may show it."""
    library = Library(catalog.root)
    captions = {each.photo.id: each.captions for each in library.photos()}
    copies = {str(key).replace("own-", "lib-") for key in own} & captions.keys()
    library.save_showing(name, copies | catalog.lexicon.matcher_of(name).photos_naming(captions))


def _candidates(
    catalog: Catalog, settings: DetectorSettings, name: str, chosen: list[str], photos: list[OwnPhoto]
) -> list[Candidate]:
    ranker = CandidateRanker(catalog, name, [box.rect for own in photos for box in own.boxes])
    if chosen or not catalog.annotated_classes():
        return [ranker.measure(candidate) for candidate in chosen]
    from synth.vision.detector import load_detector

    if not (proposed := ranker.propose(load_detector(settings, catalog.root).word_vectors)):
        raise UserError(f"No paired caption names a known class for '{name}' to replace. Name some with --candidates.")
    return proposed
