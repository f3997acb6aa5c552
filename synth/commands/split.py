"""`synth split`"""

from dataclasses import asdict
from pathlib import Path
from typing import get_args

import click

from synth import console
from synth.command_line import json_option
from synth.settings import PAPER_NOVEL_OBJECTS, Protocol

PATH = click.Path(path_type=Path)


@click.command()
@click.option("--captions", type=PATH, required=True, multiple=True, metavar="FILE", help="COCO captions; repeatable.")
@click.option("--splits", type=PATH, required=True, metavar="DIR", help="train.txt, val.txt and test.txt.")
@click.option("--novel", metavar="A,B", default=",".join(PAPER_NOVEL_OBJECTS), help="Default: the paper's eight.")
@click.option("--protocol", type=click.Choice(get_args(Protocol)), default="default", help="As for `synth init`.")
@json_option
def command(captions: tuple[Path, ...], splits: Path, novel: str, protocol: Protocol, as_json: bool) -> None:
    """Make the held-out split from captions and id lists alone, with no workspace."""
    from synth.data.splits import split_by_captions

    lists = asdict(split_by_captions(captions, splits, novel.split(","), protocol))
    if as_json:
        console.print_json(lists)
    else:
        console.print_table(["List", "Photos"], ([name, len(ids)] for name, ids in lists.items()))
    console.next_step("synth init --coco DIR --splits DIR" + ("" if as_json else ", or add --json for the ids"))
