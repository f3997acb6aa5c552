"""The frame of a program: its commands in groups, and mistakes as one plain message."""

import importlib
import sqlite3
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from synth.core.errors import UserError
from synth.terminal.options import AS_TYPED, FolderOption


class _Program(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """typer groups commands only in its rich help, which is slower and breaks file names in errors across lines."""
        groups: dict[str, list[tuple[str, str]]] = {}
        for name, command in self.commands.items():
            groups.setdefault(vars(command)["rich_help_panel"], []).append((name, command.get_short_help_str(100)))
        for title, rows in groups.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(10), text) for name, text in rows])

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta[AS_TYPED] = self.name, tuple(map(str, args))
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except KeyboardInterrupt:
            raise typer.Abort from None  # scripts expect exit status 1, and typer's own is 130
        except UserError as error:
            typer.echo(f"Error: {error}", err=True)
        except (OSError, sqlite3.OperationalError) as error:
            typer.echo(f"Error: {error}. Put that right, then run the same command again.", err=True)
        raise typer.Exit(1)


def program(name: str, description: str, groups: Mapping[str, Sequence[str]]) -> Any:
    """Each command is the function `command` in the module of its name, in the package `NAME.commands`.

    A module may have a class `Parser`, to read its arguments in a way of its own.
    """

    def print_version(ctx: typer.Context, asked: bool) -> None:
        if asked:
            typer.echo(f"{ctx.info_name}, version {version('psnoc')}")
            raise typer.Exit

    def options(
        folder: FolderOption = None,
        _: Annotated[bool, typer.Option("--version", callback=print_version, help="Show the version.")] = False,
    ) -> None: ...

    app = typer.Typer(name=name, help=description, cls=_Program, rich_markup_mode=None, no_args_is_help=True)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(options)
    for title, commands in groups.items():
        for each in commands:
            module = importlib.import_module(f"{name}.commands.{each}")
            app.command(each, cls=getattr(module, "Parser", None), rich_help_panel=title)(module.command)
    return typer.main.get_command(app)
