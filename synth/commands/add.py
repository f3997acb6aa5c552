import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from synth.core import events
from synth.data.problems import counted, listed
from synth.terminal import output
from synth.terminal.options import DeviceOption, with_workspace_opener
from synth.workspace import Workspace, nearest_root

if TYPE_CHECKING:
    from synth.intake.adding.add_object import AddedObject, LibraryState

LIBRARY_HELP = "Photos of other things from the same places, with or without captions. 'none' empties the library."


@with_workspace_opener
def command(
    folder: Path | None,
    overrides: dict[str, Any],
    name: str,
    photos: Annotated[Path | None, Option(metavar="DIR", help="Photos or cut-outs of the object.")] = None,
    library: Annotated[str | None, Option(metavar="DIR", help=LIBRARY_HELP)] = None,
    boxes: Annotated[Path | None, Option(help="A COCO file with their boxes. Default: found by psnoc.")] = None,
    candidates: Annotated[str | None, Option(help="The things that it replaces, as A,B. Default: proposed.")] = None,
    plural: Annotated[str | None, Option(help="Its plural, if that is irregular.")] = None,
    drop: Annotated[list[str] | None, Option(metavar="CROP", help="Never paste this crop. Its photo stays.")] = None,
    restore: Annotated[list[str] | None, Option(metavar="CROP", help="Undo --drop.")] = None,
    device: DeviceOption = None,
) -> None:
    """Add the novel object NAME from a folder of your own photos. This makes a workspace if there is none.

    Run it again after changing a folder, to drop a crop, or to change the candidates or the plural.
    """
    from synth.intake.adding.add_object import add_object

    workspace = Workspace((folder or nearest_root() or Path.cwd()).expanduser().resolve(), overrides)
    if device:
        workspace = workspace.overridden({"detector": {"device": device}})
    chosen = None if candidates is None else candidates.split(",")
    added = add_object(
        workspace,
        name,
        photos,
        library=library,
        boxes=boxes,
        candidates=chosen,
        plural=plural,
        drop=drop or (),
        restore=restore or (),
    )
    again = f"synth add {shlex.quote(added.name)}"
    _print_photos(added, again)
    _print_library(added.library)
    if not added.paired_photos:
        events.warn("There is no library yet. Training needs one: photos of other things from the same places.")
        return output.next_step(f"{again} --library DIR")
    if added.candidates:
        rows = ([one.name, "; ".join(one.reasons)] for one in added.candidates)
        output.print_table(["Candidate", "Why"], rows, title="It will take the place of (change with --candidates):")
    elif added.boxes:
        output.say(
            "Nothing in the other photos is enough like it to swap it in. It will be learnt from its own photos."
        )
    if added.paired_photos_naming_it:
        output.say(
            f"Note: the captions of {counted(added.paired_photos_naming_it, 'paired photo')} already name "
            f"'{added.name}'. They stay in training and step I is not trained again, so the captioner may know the "
            "word already. Your photos add examples of it, and its scores will not be those of an unseen object. "
            "To hold those captions out, list it in `synth init --novel` and train step I again."
        )
    output.next_step("synth generate")


def _print_photos(added: "AddedObject", again: str) -> None:
    photos = counted(len(added.partial) + len(added.kept), "photo")
    heaps = f" ({counted(added.heaps, 'heap')})" if added.heaps else ""
    boxes = f"{counted(added.boxes, 'box', 'boxes')}{heaps} in " if added.boxes else ""
    output.say(f"Added '{added.name}' (plural '{added.plural}'): {boxes}{photos}.")
    kept = f"{len(added.kept)} kept back to validate on" if added.kept else "none kept back (that takes five)"
    output.say(f"{len(added.partial)} to train on, and {kept}.")
    for heading, items in (
        ("Trained on, but with no crop to paste:", added.nothing_found),
        ("Left out, since their annotations have no box of it:", added.without_it),
        ("Could not read", added.unreadable),
        ("Left out as copies:", added.repeated),
    ):
        if items:
            output.say(f"{heading} {counted(len(items), 'photo')}:\n  " + "\n  ".join(map(str, items)))
    if added.withdrawn:
        output.say(f"Withdrew {counted(added.withdrawn, 'photo')} that this folder gave before.")
    if added.dropped:
        output.say(f"Dropped: {counted(added.dropped, 'crop')}. To undo that, run `{again} --restore LABEL`.")
    if added.boxes:
        output.say(f"Check the crops in {added.sheet}. If one is wrong, run `{again} --drop LABEL`.")


def _print_library(library: "LibraryState") -> None:
    if library.paired or library.val:
        captions = f" psnoc wrote the captions of {library.generated:,}." if library.generated else ""
        output.say(f"Library: {counted(library.paired, 'photo')} to train on, and {library.val:,} kept back.{captions}")
    if left_out := [f"{path} ({name})" for path, name in sorted(library.left_out.items())]:
        heading = f"Left out {counted(len(left_out), 'library photo')} with an added object in it"
        output.say(f"{heading}:\n  " + listed(left_out, "\n  "))
