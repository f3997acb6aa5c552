import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from synth.terminal import output

DEFAULT_PHOTOS = 4000


def command(
    folder: Annotated[Path, Argument(file_okay=False)] = Path("coco"),
    photos: Annotated[int | None, Option(min=10, help=f"How many. Default: {DEFAULT_PHOTOS:,}, 0.9 GB.")] = None,
    everything: Annotated[bool, Option("--all", help="All 123,287 photos, 20 GB.")] = False,
    mirror: Annotated[str | None, Option(metavar="URL", help="A server to use in place of the publishers'.")] = None,
) -> None:
    """Get COCO 2014 and the official held-out lists into FOLDER (default: coco).

    If it is interrupted, the same command carries on.
    """
    from synth.data.downloading.coco2014 import download_coco

    if everything and photos:
        raise BadParameter("Give --photos or --all, not both.")
    count = download_coco(folder, None if everything else photos or DEFAULT_PHOTOS, mirror)
    output.say(f"{count:,} photos are in {folder}. They keep their authors' licences: see cocodataset.org/#termsofuse")
    output.next_step(shlex.join(["synth", "init", "--coco", str(folder), "--splits", str(folder / "splits")]))
