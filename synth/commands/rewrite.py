import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from synth.core import events
from synth.core.errors import UserError
from synth.settings import Recipe
from synth.terminal import output
from synth.terminal.options import (
    with_workspace_opener,
)
from synth.workspace import Workspace, nearest_root


@with_workspace_opener
def command(
    folder: Path | None,
    overrides: dict[str, Any],
    text: Annotated[str | None, Argument()] = None,
    candidate: Annotated[str | None, Option(help="The object that the caption names.")] = None,
    novel: Annotated[str | None, Option(help="The object to name in its place.")] = None,
    recipe: Recipe = "clean",
    jsonl: Annotated[bool, Option("--jsonl", help="Read JSON lines of caption, candidate and novel.")] = False,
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
            events.note(f"Refused: {result.reason}.")
        else:
            output.say(result.caption)
        output.next_step("synth generate" if in_workspace else "synth init --coco DIR")
        return
    for request in read_requests(sys.stdin.buffer, candidate, novel):
        result = rewriter.rewrite(*request)
        print(json.dumps({"caption": result.caption, "reason": result.reason, "code": result.code}), flush=True)
