from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from captioner.commands.options import RunOption, StepOption
from captioner.library.descriptions import Description
from captioner.training.runs import BASE, DEFAULT_RUN
from synth.core import events
from synth.core.errors import UserError
from synth.data.problems import counted
from synth.terminal import output
from synth.terminal.options import (
    DeviceOption,
    JsonOption,
    with_workspace_opener,
)
from synth.workspace import Workspace, nearest_root

if TYPE_CHECKING:
    from captioner.library.updating import Written


@with_workspace_opener
def command(
    folder: Path | None,
    overrides: dict[str, Any],
    photos: Annotated[list[Any], Argument(exists=True, path_type=str, help="Photos, or folders of them.")],
    out: Annotated[
        Path | None,
        Option(dir_okay=False, help="Write a .csv, .jsonl, .json or metadata.jsonl, or add to it."),
    ] = None,
    txt: Annotated[bool, Option("--txt", help="Write a .txt beside each photo.")] = False,
    prefix: Annotated[str, Option(metavar="TEXT", help="With --txt: begin each text with this trigger word.")] = "",
    suffix: Annotated[str, Option(help="With --txt: another suffix, such as .caption.")] = ".txt",
    xmp: Annotated[bool, Option("--xmp", help="Write XMP sidecars for photo managers, or add to them.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Also replace text that psnoc did not write.")] = False,
    must: Annotated[list[str] | None, Option(help="An object or phrase to name. Repeat it for more.")] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Pass over files and folders like this, such as 'drafts*'.")
    ] = None,
    model: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="A model on the Hugging Face hub, a model's folder, or one of taught names. With --server, its model.",
        ),
    ] = None,
    server: Annotated[
        str | None, Option(metavar="URL", help="Send the photos to this OpenAI-compatible server, such as Ollama.")
    ] = None,
    prompt: Annotated[str | None, Option(metavar="TEXT", help="Ask for another style, length or language.")] = None,
    names: Annotated[
        Path | None, Option(metavar="DIR", help="A folder of taught names. Default: the workspace's.")
    ] = None,
    step: StepOption = None,
    run: RunOption = DEFAULT_RUN,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Caption photos and folders, using the taught names. With no trained model, the pretrained one does it."""
    from captioner.api import Captioner
    from captioner.engines.choosing import is_psnocs
    from captioner.library.formats import format_of, json_array

    if not txt and (prefix or suffix != ".txt"):
        raise UserError("--prefix and --suffix are for text files. Add --txt, or leave them out.")
    if out:
        format_of(out)  # a mistake need not wait for the model
    path = Path(model).expanduser() if model and server is None else None
    own = path if path and is_psnocs(path) else None
    is_foreign = server is not None or bool(model and not own)
    if is_foreign and (step or run != DEFAULT_RUN):
        raise UserError("--run and --step choose a trained model. Leave them out, or --model and --server.")
    names_a_run = model is None and (step not in (None, BASE) or run != DEFAULT_RUN)
    in_workspace = folder or names_a_run or (nearest_root() and (own is None or overrides))
    workspace = Workspace.open(folder, overrides) if in_workspace else None
    if workspace and not (own or is_foreign):
        captioner = Captioner.for_workspace(workspace, run, step, device, names=names, prompt=prompt)
    else:
        choice: dict[str, Any] = {"model": None if own else model, "server": server, "prompt": prompt}
        captioner = Captioner(own, device, workspace=workspace, overrides=overrides, names=names, **choice)
    if out or txt or xmp:
        written = captioner.write(
            photos,
            out,
            must or (),
            txt=txt,
            xmp=xmp,
            prefix=prefix,
            suffix=suffix,
            overwrite=overwrite,
            exclude=exclude or (),
        )
        into = filter(None, [out and str(out), txt and f"{suffix} files", xmp and "XMP sidecars"])
        _print_counts(written, " and ".join(map(str, into)), as_json)
        problems, unsure = written.problems, written.unsure
    else:
        problems, doubted = [], list[str]()
        described = _readable(captioner.describe(photos, must or (), exclude=exclude or ()), problems, doubted)
        if as_json:
            for piece in json_array(each.row() for each in described):
                print(piece, end="", flush=True)
        else:
            for each in described:
                output.say(f"{each.file}: {each.caption}{' [doubtful]' * each.doubtful}")
        unsure = len(doubted)
    if unsure:
        events.note(f"Left without a name that it is unsure of: {counted(unsure, 'photo')}.")
    if problems:
        events.warn(f"Left without a caption, as listed above: {counted(len(problems), 'photo')}.")
        raise Exit(1)
    has_own_names = own is None and names is None
    if has_own_names and unsure:
        output.next_step("captioner confirm")
    elif has_own_names and captioner.names:
        output.next_step("captioner teach NAME --not PHOTO for a false name, or --photos PHOTO for a missed one")
    elif captioner.folder is None:
        has_data = workspace and workspace.has_data and not is_foreign
        output.next_step("captioner train all" if has_data else "captioner teach NAME --photos DIR")
    elif workspace:
        output.next_step(f"copy {captioner.folder} anywhere, and run `captioner caption PHOTO --model DIR`")


def _readable(described: Iterable[Description], problems: list[str], unsure: list[str]) -> Iterator[Description]:
    for each in described:
        if each.problem:
            problems.append(each.problem)
            events.warn(each.problem)
        else:
            unsure += [each.file] if each.unsure else []
            yield each


def _print_counts(written: "Written", into: str, as_json: bool) -> None:
    if as_json:
        output.print_json(vars(written))
        return
    output.say(f"Captioned {counted(written.captioned, 'photo')} into {into}.")
    if written.up_to_date:
        output.say(f"Up to date already: {written.up_to_date:,}.")
    if written.kept:
        output.say(f"Kept the text that was there for {written.kept:,}. Add --overwrite to replace it.")
    if written.doubtful:
        output.say(f"Doubtful, so read them first: {written.doubtful:,}. The same run to the screen marks them.")
