from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from synth.core import events
from synth.terminal import output
from synth.terminal.options import (
    PairsOption,
    with_workspace,
)
from synth.workspace import Workspace


@with_workspace
def command(
    workspace: Workspace,
    out: Annotated[Path, Argument(file_okay=False)],
    format: Annotated[Literal["coco", "imagefolder"], Option(help="For pycocotools, or for datasets.")] = "coco",
    set_name: PairsOption = None,
) -> None:
    """Write the curated pairs, with provenance and a data card.

    OUT is a new or empty folder, or an earlier export, which is then replaced.
    """
    from synth.publishing.export import export_pairs

    done = export_pairs(workspace, out, format, set_name)
    output.say(f"Exported set '{done.set_name}' to {out} (pairs: {done.pairs:,}, captions: {done.captions:,}).")
    if done.no_derivatives_sources:
        events.warn(
            f"The licence of {done.no_derivatives_sources:,} of the source photos forbids derivatives. "
            "`synth generate --licenses derivatives` makes a set without them."
        )
    output.next_step(f"read the licences in {out / 'README.md'} before you share it")
