"""Options that many commands take."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from synth.core.layering import merged, parse_assignments
from synth.settings import Preset
from synth.terminal.program import AS_TYPED
from synth.terminal.program import FolderOption as FolderOption
from synth.workspace import SETTINGS_FILE, Workspace, nearest_root

Command = Callable[..., None]

JOB_COMMANDS = ("init", "add", "generate", "features", "train", "eval", "experiment", "teach", "caption")

PresetOption = Annotated[Preset | None, Option(help="Default: by the size of the data.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON, and nothing else, to stdout.")]
DeviceOption = Annotated[str | None, Option(help="cpu, cuda, cuda:N or mps. Default: a GPU if there is one.")]
PairsOption = Annotated[str | None, Option("--pairs", metavar="NAME", help="A set of pairs. Default: the current one.")]
ReviewerOption = Annotated[str | None, Option(help="Whose verdict it is. Default: $PSNOC_REVIEWER, or your login.")]


def recorded(context: Context, folder: Path | None) -> AbstractContextManager[None]:
    """Record a long command as a job of its workspace, so that the app can show it."""
    if (name := context.command.name or "") not in JOB_COMMANDS:
        return nullcontext()
    from synth.jobs import recording, records

    root = folder.expanduser().resolve() if folder else None
    program, arguments = context.meta[AS_TYPED]
    typed = records.Command(program=program, arguments=arguments)
    return recording.as_job(root if root and (root / SETTINGS_FILE).is_file() else None, name, typed)


def with_workspace_opener(command: Command) -> Command:
    """Add --workspace, --preset and --set, for a command that can also work outside a workspace.

    The command's first argument is the named folder, and its second the overrides: pass both to `Workspace.open`.
    """
    return _with_workspace_options(command, 2, command)


def with_workspace(command: Command) -> Command:
    """Add --workspace, --preset and --set, and pass the open workspace as the first argument."""
    return _with_workspace_options(command, 1, lambda *where, **options: command(Workspace.open(*where), **options))


def _with_workspace_options(command: Command, supplied: int, call: Command) -> Command:
    def wrapper(
        *,
        context: Context,
        folder: FolderOption = None,
        preset: PresetOption = None,
        assignments: Annotated[
            list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a setting.")
        ] = None,
        **options: Any,
    ) -> None:
        overrides = merged(parse_assignments(assignments or ()), {"preset": preset} if preset else {})
        folder = folder or context.find_root().params.get("folder")
        with recorded(context, folder or nearest_root()):
            call(folder, overrides, **options)

    # typer reads a command's options from its signature.
    own, added = (list(inspect.signature(each).parameters.values()) for each in (command, wrapper))
    vars(wrapper)["__signature__"] = inspect.Signature([*own[supplied:], *added[:-1]])
    wrapper.__doc__ = command.__doc__
    return wrapper
