"""`synth add`"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from synth import console
from synth.command_line import device_option, with_workspace
from synth.data.problems import counted
from synth.layering import merged
from synth.workspace import Workspace

if TYPE_CHECKING:
    from synth.data.adding.add_object import AddedObject

PATH = click.Path(path_type=Path)


@click.command()
@click.argument("name")
@click.option("--photos", type=PATH, required=True, metavar="DIR", help="Photos or cut-outs of the object.")
@click.option("--boxes", type=PATH, metavar="FILE", help="A COCO file with their boxes. Default: a detector's.")
@click.option("--candidates", metavar="A,B", help="The classes that it replaces in hosts. Default: proposed.")
@click.option("--plural", metavar="WORDS", help="Its plural, if that is irregular.")
@device_option
@with_workspace
def command(
    workspace: Workspace,
    name: str,
    photos: Path,
    boxes: Path | None,
    candidates: str | None,
    plural: str | None,
    device: str | None,
) -> None:
    """Add the novel object NAME from a folder of your own photos.

    Run it again after changing the folder, or to change the candidates or the plural.
    """
    from synth.data.adding.add_object import add_object

    if device:
        workspace = Workspace(workspace.root, merged(workspace.overrides, {"detector": {"device": device}}))
    chosen = None if candidates is None else candidates.split(",")
    added = add_object(workspace, name, photos, boxes=boxes, candidates=chosen, plural=plural)
    _print_photos(added)
    rows = ([one.name, "; ".join(one.reasons)] for one in added.candidates)
    console.print_table(["Candidate", "Why"], rows, title="It will take the place of (change with --candidates):")
    if added.paired_photos_naming_it:
        console.say(
            f"Note: the captions of {counted(added.paired_photos_naming_it, 'paired photo')} already name "
            f"'{added.name}'. They stay in training and step I is not trained again, so the captioner may know the "
            "word already. Your photos add examples of it, and its scores will not be those of an unseen object. "
            "To hold those captions out, list it in `synth init --novel` and train step I again."
        )
    console.next_step(f"synth generate --novel {shlex.quote(added.name)}")


def _print_photos(added: "AddedObject") -> None:
    photos = counted(len(added.partial) + len(added.kept), "photo")
    console.say(f"Added '{added.name}' (plural '{added.plural}'): {counted(added.boxes, 'box', 'boxes')} in {photos}.")
    kept = f"{len(added.kept)} kept back for `captioner eval`" if added.kept else "none kept back (that takes five)"
    console.say(f"{len(added.partial)} to train on, and {kept}.")
    for heading, items in (
        ("Nothing found in", added.nothing_found),
        ("Could not read", added.unreadable),
        ("Left out as copies:", added.repeated),
    ):
        if items:
            console.say(f"{heading} {counted(len(items), 'photo')}:\n  " + "\n  ".join(map(str, items)))
    if added.withdrawn:
        console.say(f"Withdrew {counted(added.withdrawn, 'photo')} that this folder gave before.")
    console.say(f"Check the crops in {added.sheet}. If one is wrong, take its photo out and run this again.")
