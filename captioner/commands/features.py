import os
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from captioner.commands.options import FamilyOption, quiet_unless_leader
from synth.terminal import output
from synth.terminal.options import (
    DeviceOption,
    JsonOption,
    PairsOption,
    with_workspace,
)
from synth.workspace import Workspace

IMPORT_HELP = "Features that you hold: a bottom-up TSV, an HDF5 file, or a folder of <id>.npz or <id>.npy. Repeatable."


@with_workspace
def command(
    workspace: Workspace,
    paths: Annotated[list[Path] | None, Option("--import", exists=True, help=IMPORT_HELP)] = None,
    family: FamilyOption = None,
    set_name: PairsOption = None,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Extract or import the features of every photo and pair. Training extracts what it lacks by itself."""
    if paths and os.environ.get("WORLD_SIZE", "1") != "1":
        raise BadParameter("An import is one process's work. Run it without torchrun.")
    from captioner.training.preparing import extract_features, import_features

    workspace = workspace.overridden({"train": {"family": family}}) if family else workspace
    with quiet_unless_leader() as leader:
        report = import_features(workspace, paths, set_name) if paths else extract_features(workspace, set_name, device)
    if not leader:
        return
    if as_json:
        output.print_json(report)
    else:
        if paths:
            output.say(
                f"Imported {report['imported']:,}. Passed over {report['already_stored']:,} already stored, "
                f"{report['repeated']:,} repeated and {report['unknown']:,} not in this workspace."
            )
        output.say(
            f"{report['ready']:,} images have features '{report['features']}', {report['width']:,} wide, "
            f"and {report['missing']:,} have none."
        )
    training = "captioner train all" + (f" --family {family}" if family else "")
    output.next_step("captioner features --import PATH" if paths and report["missing"] else training)
