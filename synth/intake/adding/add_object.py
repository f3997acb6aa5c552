"""From a name and a folder of photos to a novel object that `synth generate` and training can use."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from synth.core.errors import Remedy, UserError
from synth.data.additions import Additions
from synth.data.catalog import Catalog
from synth.data.library import Library
from synth.data.own_photos import photo_files
from synth.data.problems import listed
from synth.intake.adding.candidates import Candidate, CandidateRanker
from synth.intake.adding.captioning import caption_the_rest
from synth.intake.adding.comparing import Comparison
from synth.intake.adding.gathering import Gathered, annotations, gather
from synth.intake.adding.library_folders import LibraryFile, follow_folders, library_files
from synth.intake.adding.sheet import crops_called, sheet_path, write_sheet
from synth.intake.creation import begin_without_data
from synth.words.english import is_mass_noun
from synth.words.lexicon import extend_lexicon, normalised
from synth.workspace import SETTINGS_FILE, Workspace

LONGEST_NAME = 60
NO_LIBRARY = "none"


@dataclass(frozen=True)
class LibraryState:
    paired: int
    val: int
    generated: int  # captions that psnoc wrote
    left_out: dict[Path, str]  # photos that show an added object, each with the object


@dataclass(frozen=True)
class AddedObject:
    name: str
    plural: str
    partial: list[Path]  # the photos that are trained on
    kept: list[Path]  # those held back to validate on
    nothing_found: list[Path]  # partial photos that were searched in vain
    without_it: list[Path]  # left out, since their annotations have no box of it
    unreadable: list[str]  # a message for each
    repeated: list[Path]  # copies of another file in the folder
    withdrawn: int  # added from this folder before, and no longer in it
    boxes: int  # that can be pasted, of which `heaps` are heaps
    heaps: int
    dropped: int
    candidates: list[Candidate]
    paired_photos: int
    paired_photos_naming_it: int  # by captions that a person wrote
    library: LibraryState
    sheet: Path


def add_object(
    workspace: Workspace | Path | str,
    name: str,
    photos: Path | str | None = None,
    *,
    library: Path | str | None = None,
    boxes: Path | str | None = None,
    candidates: Sequence[str] | None = None,
    plural: str | None = None,
    drop: Sequence[str] = (),
    restore: Sequence[str] = (),
) -> AddedObject:
    """Add an object, or bring it up to date with its folder. Another folder adds to its photos.

    A folder that is no workspace becomes one. `library` is a folder of other photos, with or without captions, and
    `boxes` a COCO file for `photos`. `drop` and `restore` take labels from the sheet of crops. The workspace's lexicon
    changes: open the workspace again afterwards.
    """
    if not isinstance(workspace, Workspace):
        workspace = Workspace(Path(workspace).expanduser().resolve())
    root = workspace.root
    name = checked_name(workspace.lexicon.canonical(name), name)
    has_data = (root / SETTINGS_FILE).is_file() and workspace.has_data
    is_new = not has_data or name not in workspace.catalog.novel()
    if plural is not None:
        plural = checked_name(normalised(plural), plural)
    elif is_mass_noun(name) and name not in workspace.lexicon.names():
        plural = name
    if photos is None and (boxes or is_new or name not in workspace.catalog.added()):
        raise UserError(f"Give --photos a folder with photos of {name}.")
    if candidates is not None and has_data and library is None:
        CandidateRanker(workspace.catalog, name, []).checked(candidates)  # before anything changes
    folder = None if photos is None else Path(photos).expanduser().resolve()
    files = photo_files(folder, root) if folder else []
    annotated = annotations(workspace.lexicon, boxes, folder, name) if folder else {}
    own_folders = {*filter(None, [folder]), *(Additions(root).folders() if has_data else ())}
    others = _library_files(library, root, own_folders)

    begin_without_data(workspace)
    gathered, withdrawn, additions = Gathered(), 0, Additions(root)
    if folder:
        if not (gathered := gather(root, name, folder, files, annotated)).photos:
            cause = listed(gathered.unreadable or ["Its annotations have no box of one."], "\n  ")
            raise UserError(f"Found no {name} in {folder}:\n  {cause}")
        withdrawn = additions.save_object(name, folder, [*gathered.photos.values()])
    if plural is not None:
        extend_lexicon(root / "lexicon.toml", name, plural=plural)
    if is_new:  # the lexicon's own candidates are not the user's choice
        additions.save_comparison(name, {"unchosen": workspace.lexicon.entry(name).candidates})
    if library == NO_LIBRARY:
        Library(root).save([])
    follow_folders(root, others, own_folders)

    ranked = _compare_all(Workspace(root, workspace.overrides), name, candidates)
    own = additions.photos_of(name)
    dropped = additions.dropped(name).union(*(crops_called(label, own) for label in drop))
    additions.save_dropped(name, dropped.difference(*(crops_called(label, own) for label in restore)))
    write_sheet(root, name)
    return _summary(Workspace(root, workspace.overrides).catalog, name, gathered, withdrawn, ranked)


def checked_name(name: str, typed: str) -> str:
    if not any(character.isalpha() for character in name) or len(name) > LONGEST_NAME:
        raise UserError(f"{typed!r:.80} cannot name an object. Use English words, of up to {LONGEST_NAME} characters.")
    return name


def _library_files(library: Path | str | None, root: Path, own_folders: set[Path]) -> list[LibraryFile]:
    if library in (None, NO_LIBRARY):
        return []
    if not (files := library_files(Path(library).expanduser().resolve(), root, own_folders)):
        raise UserError(
            f"{library} holds no photos but those of added objects.",
            Remedy("Give --library photos of other things.", "library"),
        )
    return files


def _compare_all(workspace: Workspace, name: str, chosen: Sequence[str] | None) -> list[Candidate]:
    """A library that has changed matters to every added object. Returns the candidates of `name`."""
    catalog, lexicon_file = workspace.catalog, workspace.root / "lexicon.toml"
    affected = catalog.added() if Library(catalog.root).photos(withdrawn=True) else (name,)
    comparisons = {each: Comparison(catalog, workspace.settings, each) for each in affected}
    for each, comparison in comparisons.items():
        if comparison.search() and each != name:
            write_sheet(catalog.root, each)
    caption_the_rest(catalog.root, workspace.overrides)
    ranked = {}
    for each, comparison in comparisons.items():
        ranked[each] = comparison.candidates(chosen if each == name else None)
        # Writing the same ones again would drop the lexicon's `more_candidates`.
        if (names := tuple(one.name for one in ranked[each])) != catalog.lexicon.entry(each).candidates:
            extend_lexicon(lexicon_file, each, candidates=names)
    return ranked[name]


def _summary(catalog: Catalog, name: str, gathered: Gathered, withdrawn: int, ranked: list[Candidate]) -> AddedObject:
    additions, library, generated = Additions(catalog.root), Library(catalog.root), catalog.generated_captions()
    own, dropped = sorted(additions.photos_of(name), key=lambda own: own.source), additions.dropped(name)
    boxes = [box for each in own for box in each.boxes if (box.photo_id, box.rect) not in dropped]
    captions, showing, in_use = catalog.captions("paired"), library.showing(), catalog.library()
    written = {key: texts for key, texts in captions.items() if key not in generated}
    left_out = {each.source: showing[each.photo.id] for each in library.photos() if each.photo.id in showing}
    return AddedObject(
        name=name,
        plural=catalog.lexicon.entry(name).plural,
        partial=[each.source for each in own if not each.kept],
        kept=[each.source for each in own if each.kept],
        nothing_found=[each.source for each in own if each.score is not None and not each.boxes],
        without_it=gathered.without_it,
        unreadable=gathered.unreadable,
        repeated=gathered.repeated,
        withdrawn=withdrawn,
        boxes=len(boxes),
        heaps=sum(box.crowd for box in boxes),
        dropped=sum(len(each.boxes) for each in own) - len(boxes),
        candidates=ranked,
        paired_photos=len(captions),
        paired_photos_naming_it=len(catalog.lexicon.matcher_of(name).photos_naming(written)),
        library=LibraryState(len(in_use & {*captions}), len(in_use - {*captions}), len(generated), left_out),
        sheet=sheet_path(catalog.root, name),
    )
