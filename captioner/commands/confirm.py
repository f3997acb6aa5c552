from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, prompt

from synth.core import events
from synth.data.problems import counted
from synth.terminal import output
from synth.terminal.options import DeviceOption, JsonOption, with_workspace
from synth.workspace import Workspace


@with_workspace
def command(
    workspace: Workspace,
    photos: Annotated[
        list[Path] | None, Argument(exists=True, help="Photos, or folders of them. Default: those captioned here.")
    ] = None,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer questions about the names that it is unsure of. The most telling photos come first."""
    from captioner.names.questions import answer, question_picture, questions

    waiting = questions(workspace, photos or (), device=device)
    if as_json:
        output.print_json([*map(asdict, waiting)])
        return
    passed = set[tuple[str, str]]()
    while question := next((each for each in waiting if (each.file, each.name) not in passed), None):
        with question_picture(workspace, question) as picture:
            output.say(f"{question.file}\n{picture} shows it beside the photos of {question.name}.")
            reply = _reply(f"Is this {question.name}?")
        if reply == "quit":
            break
        passed.add((question.file, question.name))
        if reply != "skip":
            with events.without_progress():
                answer(workspace, question, reply == "yes", device=device)
                before, waiting = waiting, questions(workspace, photos or (), device=device)
            others = {(each.file, each.name) for each in before} - {(each.file, each.name) for each in waiting} - passed
            if others:
                output.say(f"That settled {counted(len(others), 'other question')} too.")
    output.say(f"Still open: {counted(len(waiting), 'question')}." if waiting else "There is nothing to ask.")
    output.next_step("captioner caption FOLDER --out captions.csv")


def _reply(question: str) -> str:
    while True:
        typed = prompt(f"{question} [y]es, [n]o, [s]kip or [q]uit").strip().lower()
        if reply := next((each for each in ("yes", "no", "skip", "quit") if typed and each.startswith(typed)), None):
            return reply
