from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from synth.data.problems import counted
from synth.terminal import output
from synth.terminal.options import (
    DeviceOption,
    with_workspace_opener,
)
from synth.workspace import Workspace, nearest_root

if TYPE_CHECKING:
    from synth.intake.adding.add_object import AddedObject


@with_workspace_opener
def command(
    folder: Path | None,
    overrides: dict[str, Any],
    name: str,
    photos: Annotated[Path, Option(metavar="DIR", help="Photos or cut-outs of the object.")],
    library: Annotated[
        Path | None, Option(metavar="DIR", help="Other photos from the same places, with or without captions.")
    ] = None,
    boxes: Annotated[Path | None, Option(help="A COCO file with their boxes. Default: a detector's.")] = None,
    candidates: Annotated[str | None, Option(help="The classes that it replaces, as A,B. Default: proposed.")] = None,
    plural: Annotated[str | None, Option(help="Its plural, if that is irregular.")] = None,
    device: DeviceOption = None,
) -> None:
    """Add the novel object NAME from a folder of your own photos.

    Run it again after changing the folder, or to change the candidates or the plural.
    """
    from synth.intake.adding.add_object import add_object

    workspace = Workspace((folder or nearest_root() or Path.cwd()).expanduser().resolve(), overrides)
    if device:
        workspace = workspace.overridden({"detector": {"device": device}})
    chosen = None if candidates is None else candidates.split(",")
    added = add_object(workspace, name, photos, library=library, boxes=boxes, candidates=chosen, plural=plural)
    _print_photos(added)
    rows = ([one.name, "; ".join(one.reasons)] for one in added.candidates)
    output.print_table(["Candidate", "Why"], rows, title="It will take the place of (change with --candidates):")
    if added.paired_photos_naming_it:
        output.say(
            f"Note: the captions of {counted(added.paired_photos_naming_it, 'paired photo')} already name "
            f"'{added.name}'. They stay in training and step I is not trained again, so the captioner may know the "
            "word already. Your photos add examples of it, and its scores will not be those of an unseen object. "
            "To hold those captions out, list it in `synth init --novel` and train step I again."
        )
    output.next_step("synth generate")


def _print_photos(added: "AddedObject") -> None:
    photos = counted(len(added.partial) + len(added.kept), "photo")
    output.say(f"Added '{added.name}' (plural '{added.plural}'): {counted(added.boxes, 'box', 'boxes')} in {photos}.")
    kept = f"{len(added.kept)} kept back for `captioner eval`" if added.kept else "none kept back (that takes five)"
    output.say(f"{len(added.partial)} to train on, and {kept}.")
    for heading, items in (
        ("Nothing found in", added.nothing_found),
        ("Could not read", added.unreadable),
        ("Left out as copies:", added.repeated),
    ):
        if items:
            output.say(f"{heading} {counted(len(items), 'photo')}:\n  " + "\n  ".join(map(str, items)))
    if added.withdrawn:
        output.say(f"Withdrew {counted(added.withdrawn, 'photo')} that this folder gave before.")
    output.say(f"Check the crops in {added.sheet}. If one is wrong, take its photo out and run this again.")
