import os
from pathlib import Path

import click

from captioner.options import speak_only_as_leader
from synth import console
from synth.command_line import device_option, json_option, pairs_option, with_workspace
from synth.workspace import Workspace


@click.command("features")
@click.option(
    "--import",
    "paths",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Features that you hold: a bottom-up TSV, an HDF5 file, or a folder of <id>.npz or <id>.npy. Repeatable.",
)
@pairs_option
@device_option
@json_option
@with_workspace
def command(
    workspace: Workspace, paths: tuple[Path, ...], set_name: str | None, device: str | None, as_json: bool
) -> None:
    """Extract or import the features of every photo and pair. Training extracts what it lacks by itself."""
    if paths and os.environ.get("WORLD_SIZE", "1") != "1":
        raise click.UsageError("An import is one process's work. Run it without torchrun.")
    from captioner.features.preparing import extract_features, import_features

    leader = speak_only_as_leader()
    report = import_features(workspace, paths, set_name) if paths else extract_features(workspace, set_name, device)
    if not leader:
        return
    if as_json:
        console.print_json(report)
    else:
        if paths:
            console.say(
                f"Imported {report['imported']:,}. Passed over {report['already_stored']:,} already stored, "
                f"{report['repeated']:,} repeated and {report['unknown']:,} not in this workspace."
            )
        console.say(
            f"{report['ready']:,} images have features '{report['features']}', {report['width']:,} wide, "
            f"and {report['missing']:,} have none."
        )
    console.next_step("captioner features --import PATH" if paths and report["missing"] else "captioner train all")
