"""What the `synth` and `captioner` programs share: finding commands, common options, and plain errors."""

import functools
import importlib
import pkgutil
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from synth.errors import UserError
from synth.layering import merged, parse_assignments
from synth.settings import Preset
from synth.workspace import Workspace


class Program(click.Group):
    """A group whose commands are the modules of `package`, each imported only when it is asked for."""

    def __init__(self, name: str, package: str, description: str) -> None:
        super().__init__(name, help=description, context_settings={"help_option_names": ["-h", "--help"]})
        self.package = package
        _workspace_option(self)
        click.version_option(package_name="psnoc")(self)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(importlib.import_module(self.package).__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{self.package}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except (OSError, sqlite3.OperationalError) as error:
            raise click.ClickException(f"{error}. Put that right, then run the same command again.") from None


_workspace_option = click.option(
    "--workspace",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="PSNOC_WORKSPACE",
    help="The workspace. Default: the nearest folder with a psnoc.toml.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else, to stdout.")
device_option = click.option("--device", metavar="DEVICE", help="cpu, cuda or cuda:N. Default: a GPU if there is one.")
pairs_option = click.option("--pairs", "set_name", metavar="NAME", help="A set of pairs. Default: the current one.")


def with_workspace_opener(command: Callable[..., None]) -> Callable[..., None]:
    """Add --workspace, --preset and --set, for a command that can also work outside a workspace.

    The command's first argument is `named_folder`, and its second the overrides: pass both to `Workspace.open`.
    """

    @_workspace_option
    @click.option("--preset", type=click.Choice(get_args(Preset)), help="Default: by the size of the data.")
    @click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Override a setting.")
    @functools.wraps(command)
    def wrapper(folder: Path | None, preset: str | None, assignments: tuple[str, ...], **options: Any) -> None:
        folder = click.get_current_context().find_root().params.get("folder") if folder is None else folder
        command(folder, merged(parse_assignments(assignments), {"preset": preset} if preset else {}), **options)

    return wrapper


def with_workspace(command: Callable[..., None]) -> Callable[..., None]:
    """Add --workspace, --preset and --set, and pass the open workspace as the first argument."""

    @with_workspace_opener
    @functools.wraps(command)
    def wrapper(folder: Path | None, overrides: dict[str, Any], **options: Any) -> None:
        command(Workspace.open(folder, overrides), **options)

    return wrapper
