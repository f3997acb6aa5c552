from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from synth.settings import PAPER_NOVEL_OBJECTS, ProtocolName
from synth.terminal import output
from synth.terminal.options import (
    JsonOption,
)


def command(
    captions: Annotated[list[Path], Option(metavar="FILE", help="COCO captions; repeatable.")],
    splits: Annotated[Path, Option(metavar="DIR", help="train.txt, val.txt and test.txt.")],
    novel: Annotated[str, Option(metavar="A,B", help="The objects to hold out.")] = ",".join(PAPER_NOVEL_OBJECTS),
    protocol: Annotated[ProtocolName, Option(help="As for `synth init`.")] = "default",
    as_json: JsonOption = False,
) -> None:
    """Make the held-out split from captions and id lists alone, with no workspace."""
    from synth.data.splits import split_by_captions

    lists = asdict(split_by_captions(captions, splits, novel.split(","), protocol))
    if as_json:
        output.print_json(lists)
    else:
        output.print_table(["List", "Photos"], ([name, len(ids)] for name, ids in lists.items()))
    output.next_step("synth init --coco DIR --splits DIR" + ("" if as_json else ", or add --json for the ids"))
