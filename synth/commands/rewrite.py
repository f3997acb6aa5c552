"""`synth rewrite`."""

import json
import sys
from pathlib import Path
from typing import Any, get_args

import click

from synth import console
from synth.command_line import with_workspace_opener
from synth.errors import UserError
from synth.settings import Recipe
from synth.workspace import Workspace, nearest_root


@click.command("rewrite")
@click.argument("text", required=False)
@click.option("--candidate", metavar="NAME", help="The object that the caption names.")
@click.option("--novel", metavar="NAME", help="The object to name in its place.")
@click.option("--recipe", type=click.Choice(get_args(Recipe)), default="clean", show_default=True)
@click.option("--jsonl", is_flag=True, help="Read caption, candidate and novel from each JSON line of stdin.")
@with_workspace_opener
def command(
    folder: Path | None,
    overrides: dict[str, Any],
    text: str | None,
    candidate: str | None,
    novel: str | None,
    recipe: Recipe,
    jsonl: bool,
) -> None:
    """Rewrite a caption so that it names a novel object.

    It needs no workspace. Inside one, it also uses that lexicon and what the paired captions teach.
    """
    from synth.rewriting.requests import read_requests
    from synth.rewriting.rewriter import Rewriter
    from synth.words.lexicon import Lexicon

    if jsonl == (text is not None) or not (jsonl or (candidate and novel)):
        raise UserError(
            'Give either --candidate cake --novel pizza "A cake on a plate.", or --jsonl and lines on stdin.'
        )
    in_workspace = bool(folder or nearest_root())
    if in_workspace:
        rewriter = Rewriter.for_workspace(Workspace.open(folder, overrides), recipe)
    else:
        rewriter = Rewriter(Lexicon.load(), recipe)

    if text is not None and candidate and novel:
        result = rewriter.rewrite(text, candidate, novel)
        if result.caption is None:
            console.note(f"Refused: {result.reason}.")
        else:
            console.say(result.caption)
        console.next_step("synth generate" if in_workspace else "synth init --coco DIR")
        return
    for request in read_requests(sys.stdin.buffer, candidate, novel):
        result = rewriter.rewrite(*request)
        print(json.dumps({"caption": result.caption, "reason": result.reason, "code": result.code}), flush=True)
