"""`synth init`"""

from pathlib import Path
from typing import get_args

import click

from synth import console
from synth.settings import Preset, Protocol
from synth.workspace import nearest_root

FOLDER = click.Path(path_type=Path)


@click.command()
@click.option("--coco", type=FOLDER, metavar="DIR", help="The folder with COCO annotations and photos.")
@click.option("--splits", type=FOLDER, metavar="DIR", help="train.txt, val.txt and test.txt. Default: a seeded split.")
@click.option("--novel", metavar="A,B", help="The objects to hold out, or 'none'. Default: the paper's eight.")
@click.option("--protocol", type=click.Choice(get_args(Protocol)), help="'dcc' uses the published word lists.")
@click.option("--preset", type=click.Choice(get_args(Preset)), help="Default: by the size of the data.")
@click.option("--workspace", "folder", type=FOLDER, envvar="PSNOC_WORKSPACE", help="Default: the current folder.")
def command(
    coco: Path | None,
    splits: Path | None,
    novel: str | None,
    protocol: Protocol | None,
    preset: Preset | None,
    folder: Path | None,
) -> None:
    """Make this folder a workspace, and split the data.

    Run it again after the data or psnoc.toml has changed. Pairs, verdicts, added objects and runs all stay.
    """
    from synth.data.creation import init_workspace

    folder = folder or click.get_current_context().find_root().params.get("folder")
    folder = folder or (None if coco else nearest_root()) or Path.cwd()
    names = None if novel is None else [] if novel.strip().lower() == "none" else novel.split(",")
    catalog = init_workspace(folder, coco, splits, names, protocol, preset).catalog

    console.print_table(
        ["Part", "Photos", "Out-of-domain"],
        [
            ["paired", catalog.count("paired"), None],
            ["partial", catalog.count("partial"), None],
            ["val", catalog.count("val"), len(catalog.out_of_domain("val"))],
            ["test", catalog.count("test"), len(catalog.out_of_domain("test"))],
        ],
    )
    console.say(f"Novel objects: {', '.join(catalog.novel()) or 'none yet'}")
    console.next_step(console.command_for_first_pairs(catalog.novel()))
