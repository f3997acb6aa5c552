"""`synth download`"""

import shlex
from pathlib import Path

import click

from synth import console

DEFAULT_PHOTOS = 4000


@click.command()
@click.argument("folder", default="coco", type=click.Path(file_okay=False, path_type=Path))
@click.option("--photos", type=click.IntRange(10), metavar="N", help=f"How many. Default: {DEFAULT_PHOTOS:,}, 0.9 GB.")
@click.option("--all", "everything", is_flag=True, help="All 123,287 photos, 20 GB.")
@click.option("--mirror", metavar="URL", help="A server to use in place of the publishers'.")
def command(folder: Path, photos: int | None, everything: bool, mirror: str | None) -> None:
    """Get COCO 2014 and the official held-out lists into FOLDER (default: coco).

    If it is interrupted, the same command carries on.
    """
    from synth.data.downloading.coco2014 import download_coco

    if everything and photos:
        raise click.UsageError("Give --photos or --all, not both.")
    count = download_coco(folder, None if everything else photos or DEFAULT_PHOTOS, mirror)
    console.say(f"{count:,} photos are in {folder}. They keep their authors' licences: see cocodataset.org/#termsofuse")
    console.next_step(shlex.join(["synth", "init", "--coco", str(folder), "--splits", str(folder / "splits")]))
