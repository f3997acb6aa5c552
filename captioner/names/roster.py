"""Lists, renames and forgets names: those from `captioner teach`, and objects from `synth add`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from captioner.names.store import FOLDER, Exemplar, Taught, crop_path, sheet_path
from captioner.names.wording import checked_kind, checked_name
from synth.core import events
from synth.core.atomic import write_bytes
from synth.core.errors import Remedy, UserError
from synth.workspace import Workspace


@dataclass(frozen=True)
class KnownName:
    name: str
    kind: str | None  # an added object has none
    photos: int
    source: Literal["teach", "add"]


@dataclass(frozen=True)
class ForgottenPhoto:
    name: str
    exemplars: dict[int, Exemplar]  # by their places, since a name's first photos count for more
    crops: dict[Path, bytes]


def list_names(workspace: Workspace) -> list[KnownName]:
    taught = Taught.read(workspace.root / FOLDER).names
    return [
        *(KnownName(each.name, each.kind, len(each.having("photo")), "teach") for each in taught),
        *(KnownName(name, None, count, "add") for name, count in _added(workspace).items()),
    ]


def examples_of(workspace: Workspace) -> dict[str, list[dict[str, Any]]]:
    """For each taught name, what it was learnt from."""
    folder = workspace.root / FOLDER
    return {
        name.name: [
            {"role": each.role, **each.source.model_dump(), "crop": str(crop_path(folder, each.source))}
            for each in name.exemplars
        ]
        for name in Taught.read(folder).names
    }


def forget_photo(workspace: Workspace, name: str, photo: str) -> ForgottenPhoto:
    """`photo` is a file's name, or the digest that tells two such apart. It then counts neither for nor against."""
    from captioner.names.sheets import write_sheet

    with Taught.changing(folder := workspace.root / FOLDER) as taught:
        entry = taught.named(name)
        meant = {each.source.photo for each in entry.exemplars if photo in (each.source.photo, each.source.file)}
        if len(meant) != 1:
            raise UserError(
                f"{entry.name} has {'several photos' if meant else 'no photo'} called '{photo}'.",
                Remedy("`captioner names --json` lists each one's file and digest."),
            )
        dropped = {place: each for place, each in enumerate(entry.exemplars) if each.source.photo in meant}
        crops = (crop_path(folder, each.source) for each in dropped.values())
        forgotten = ForgottenPhoto(entry.name, dropped, {path: path.read_bytes() for path in crops if path.is_file()})
        entry.exemplars = [each for each in entry.exemplars if each.source.photo not in meant]
        if not entry.having("photo"):
            raise UserError(f"That is the last photo of {entry.name}. Add others first, or forget the name.")
        write_sheet(folder, entry, {})
    return forgotten


def restore_photo(workspace: Workspace, forgotten: ForgottenPhoto) -> None:
    """Undo `forget_photo`. It replaces what the name has learnt from that photo since."""
    from captioner.names.sheets import write_sheet

    with Taught.changing(folder := workspace.root / FOLDER) as taught:
        entry, photos = taught.named(forgotten.name), {each.source.photo for each in forgotten.exemplars.values()}
        entry.exemplars = [each for each in entry.exemplars if each.source.photo not in photos]
        for place, exemplar in forgotten.exemplars.items():
            entry.exemplars.insert(place, exemplar)
        for path, data in forgotten.crops.items():
            write_bytes(path, data)
        write_sheet(folder, entry, {})


def change_kind(workspace: Workspace, name: str, kind: str) -> str:
    """Returns the kind as it is kept."""
    with Taught.changing(workspace.root / FOLDER) as taught:
        taught.named(name).kind = kind = checked_kind(kind)
    return kind


def forget_name(workspace: Workspace, name: str) -> KnownName:
    """Returns what was forgotten. A taught name goes before an added object that is called the same."""
    known = _known(workspace, name)
    if known.source == "teach":
        with Taught.changing(workspace.root / FOLDER) as taught:
            taught.names = [each for each in taught.names if each.name != known.name]
    else:
        from synth.intake.adding.changing import forget_object

        forget_object(workspace.catalog, workspace.pairs, known.name)
        events.note(f"A model that was trained on '{known.name}' says it until step II is trained again.")
    return known


def rename_name(workspace: Workspace, old: str, new: str) -> KnownName:
    """Returns it under its new name."""
    known, folder = _known(workspace, old), workspace.root / FOLDER
    if known.source == "add":
        from synth.intake.adding.changing import rename_object

        new = rename_object(workspace.catalog, workspace.pairs, known.name, new)
        events.note(f"Pairs and trained models say '{known.name}', so they need to be made again.")
        return KnownName(new, None, known.photos, "add")
    new = checked_name(new)
    with Taught.changing(folder) as taught:
        if (entry := taught.find(old)) is None or taught.find(new) not in (None, entry):
            raise UserError(f"'{new}' is taught already. Choose another name, or forget that one first.")
        sheet, entry.name = sheet_path(folder, entry), new
        if sheet.is_file():
            sheet.replace(sheet_path(folder, entry))
    return KnownName(new, known.kind, known.photos, "teach")


def _known(workspace: Workspace, typed: str) -> KnownName:
    taught = Taught.read(workspace.root / FOLDER)
    if not taught.find(typed) and (name := workspace.lexicon.canonical(typed)) in (added := _added(workspace)):
        return KnownName(name, None, added[name], "add")
    entry = taught.named(typed)
    return KnownName(entry.name, entry.kind, len(entry.having("photo")), "teach")


def _added(workspace: Workspace) -> dict[str, int]:
    from synth.data.additions import Additions

    return Additions(workspace.root).photo_counts() if workspace.has_data else {}
