"""`synth export`"""

from pathlib import Path

import click

from synth import console
from synth.command_line import pairs_option, with_workspace
from synth.workspace import Workspace


@click.command()
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--format",
    type=click.Choice(["coco", "imagefolder"]),
    default="coco",
    help="'coco' is for pycocotools, and 'imagefolder' for Hugging Face datasets. Default: coco.",
)
@pairs_option
@with_workspace
def command(workspace: Workspace, out: Path, format: str, set_name: str | None) -> None:
    """Write the curated pairs, with provenance and a data card.

    OUT is a new or empty folder, or an earlier export, which is then replaced.
    """
    from synth.publishing.export import export_pairs

    done = export_pairs(workspace, out, format, set_name)
    console.say(f"Exported set '{done.set_name}' to {out} (pairs: {done.pairs:,}, captions: {done.captions:,}).")
    if done.no_derivatives_sources:
        console.warn(
            f"The licence of {done.no_derivatives_sources:,} of the source photos forbids derivatives. "
            "`synth generate --licenses derivatives` makes a set without them."
        )
    console.next_step(f"read the licences in {out / 'README.md'} before you share it")
