from pathlib import Path
from typing import Annotated

from typer import Context, Option

from synth.settings import ProtocolName
from synth.terminal import output
from synth.terminal.options import PresetOption, recorded
from synth.workspace import nearest_root

PROTOCOL_HELP = "'dcc' uses the published word lists, and 'renamed' gives each novel object an invented word."


def command(
    context: Context,
    coco: Annotated[
        Path | None, Option("--coco", "--data", help="The photos, with captions and boxes in any known format.")
    ] = None,
    splits: Annotated[
        Path | None, Option(help="A folder of train.txt, val.txt and test.txt, or none. Default: its own, or seeded.")
    ] = None,
    novel: Annotated[
        str | None, Option(help="Objects to hold out, as A,B, none or unnamed. Default: the paper's.")
    ] = None,
    protocol: Annotated[ProtocolName | None, Option(help=PROTOCOL_HELP)] = None,
    preset: PresetOption = None,
    folder: Annotated[
        Path | None, Option("--workspace", envvar="PSNOC_WORKSPACE", help="Default: this folder.")
    ] = None,
) -> None:
    """Make this folder a workspace, and split the data.

    Run it again after the data or psnoc.toml has changed. Pairs, verdicts, added objects and runs all stay.
    """
    from synth.intake.creation import init_workspace

    folder = folder or context.find_root().params.get("folder")
    folder = folder or (None if coco else nearest_root()) or Path.cwd()
    names = None if novel is None else [] if novel.strip().lower() == "none" else novel.split(",")
    with recorded(context, folder):
        catalog = init_workspace(folder, coco, splits, names, protocol, preset).catalog

    output.print_table(
        ["Part", "Photos", "Out-of-domain"],
        [
            ["paired", catalog.count("paired"), None],
            ["partial", catalog.count("partial"), None],
            ["val", catalog.count("val"), len(catalog.out_of_domain("val"))],
            ["test", catalog.count("test"), len(catalog.out_of_domain("test"))],
        ],
    )
    invented = catalog.renaming.words
    shown = [f"{name} ({invented[name]})" if name in invented else name for name in catalog.novel()]
    output.say(f"Novel objects: {', '.join(shown) or 'none yet'}")
    output.next_step(catalog.command_for_first_pairs())
