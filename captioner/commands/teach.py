import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option
from typer.core import TyperCommand

from synth.core import events
from synth.core.errors import UserError
from synth.data.problems import counted
from synth.terminal import output
from synth.terminal.options import DeviceOption, JsonOption, with_workspace_opener

if TYPE_CHECKING:
    from captioner.names.teach import TaughtName


class Parser(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """After the name, --photos and --not take all the paths that follow, as a shell's `*.jpg` gives them."""
        spread, option, has_name = list[str](), "", False
        for argument in args:
            if argument.startswith("-"):
                option = argument
            elif spread[-1:] != [option] or option in ("--json", "--") or "=" in option:
                spread += [option] if has_name and option in ("--photos", "--not") else []
                has_name = True
            spread.append(argument)
        return super().parse_args(ctx, spread)


@with_workspace_opener
def command(
    folder: Path | None,
    overrides: dict[str, Any],
    name: Annotated[str | None, Argument(help="Any text. It comes out as typed.")] = None,
    photos: Annotated[list[Path] | None, Option(metavar="PATH...", help="Photos of it, or a folder of them.")] = None,
    kind: Annotated[str | None, Option(help="What it is, such as dog. Default: proposed.")] = None,
    box: Annotated[
        str | None, Option(metavar="L,T,R,B", help="The part of one photo that is meant, as shares of its sides.")
    ] = None,
    not_photos: Annotated[
        list[Path] | None, Option("--not", metavar="PATH...", help="Photos that do not show it.")
    ] = None,
    library: Annotated[Path | None, Option(metavar="DIR", help="Any photos, in which to find look-alikes.")] = None,
    article: Annotated[
        Literal["none", "a", "an", "the"] | None, Option(help="What goes before it. Default: by its kind.")
    ] = None,
    each: Annotated[
        Path | None,
        Option(metavar="DIR", exists=True, file_okay=False, help="Teach each folder in DIR under the folder's name."),
    ] = None,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Teach NAME from three or more photos, or correct it. Makes a workspace here if there is none."""
    from captioner.names.teach import named_folders, teach

    if (each is None) == (name is None) or (each and (photos or not_photos)):
        raise UserError("Give NAME with --photos or --not, or else give --each DIR alone.")
    lessons = named_folders(each) if each else {name or "": photos or []}
    results = []
    for called, places in lessons.items():
        try:
            taught = teach(
                called,
                places,
                kind=kind,
                article=article,
                box=None if box is None else _corners(box),
                not_photos=not_photos or (),
                library=library,
                workspace=folder,
                overrides=overrides,
                device=device,
            )
        except UserError as error:
            if not each:
                raise
            events.warn(f"{called} was not taught. {error}")
            continue
        results.append(asdict(taught) | {"sheet": str(taught.sheet), "folder": str(taught.folder)})
        if not as_json:
            _print(taught)
    if as_json:
        output.print_json(results if each else results[0])
    if len(results) < len(lessons):
        raise Exit(1)
    where = f" --workspace {shlex.quote(str(folder))}" if folder else ""
    output.next_step(f"captioner caption FOLDER --out captions.csv{where}")


def _corners(text: str) -> tuple[float, float, float, float]:
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise UserError(f"'{text}' is not a box. Write four numbers from 0 to 1, as in 0.1,0.2,0.6,0.9.") from None
    return left, top, right, bottom


def _print(taught: "TaughtName") -> None:
    for change in taught.changes:
        output.say(change)
    output.say(
        f"Captions now say “{taught.said_as}” for this {taught.kind}, known from {counted(taught.photos, 'photo')}."
    )
    output.say(f"Check the crops in {taught.sheet}. If one is wrong, give its photo again with --box, or to --not.")
