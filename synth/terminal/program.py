"""Builds a command-line program: its commands in groups, and a user's error as one plain message.

Every run imports this, so it imports little. A command's module is imported only when that command runs.
"""

import ast
import atexit
import codecs
import gc
import importlib
import importlib.util
import io
import json
import sqlite3
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from synth.core import disk
from synth.core.errors import UserError

AS_TYPED = "psnoc.as_typed"  # in a context's `meta`: the program and its arguments
_FOLDER_HELP = "The workspace. Default: the nearest folder with a psnoc.toml."
FolderOption = Annotated[
    Path | None, typer.Option("--workspace", file_okay=False, envvar="PSNOC_WORKSPACE", help=_FOLDER_HELP)
]
_ASCII_FOR = {"×": "x", "–": "-", "—": "-", "…": "...", "±": "+/-", "’": "'", "‘": "'", "·": "-", "→": "->"}


class _Program(TyperGroup):
    groups: Mapping[str, Sequence[str]]

    def main(self, *arguments: Any, **options: Any) -> Any:
        atexit.register(gc.freeze)  # or Python takes over a second to search torch's objects as it exits
        codecs.register_error("psnoc", _printable)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="psnoc")
        return super().main(*arguments, **options)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self.commands:
            return None
        module = importlib.import_module(f"{self.name}.commands.{cmd_name}")
        app = typer.Typer(rich_markup_mode=None, add_completion=False)
        app.command(cmd_name, cls=getattr(module, "Parser", None))(module.command)
        return typer.main.get_command(app)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """typer groups commands only in its rich help, which is slower and breaks file names in errors across lines."""
        for title, names in self.groups.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(10), _summary(f"{self.name}.commands.{name}")) for name in names])

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta[AS_TYPED] = self.name, tuple(map(str, args))
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            with disk.writing(None):
                result = super().invoke(ctx)
                sys.stdout.flush()  # or a full disk would show only as Python exits
                return result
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
            from importlib.metadata import version

            typer.echo(f"{ctx.info_name}, version {version('psnoc')}")
            raise typer.Exit

    def options(
        folder: FolderOption = None,
        _: Annotated[bool, typer.Option("--version", callback=print_version, help="Show the version.")] = False,
    ) -> None: ...

    app = typer.Typer(name=name, help=description, cls=_Program, rich_markup_mode=None, no_args_is_help=True)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(options)
    main: Any = typer.main.get_command(app)
    main.groups, main.commands = groups, dict.fromkeys(each for names in groups.values() for each in names)
    return main


def _summary(module: str) -> str:
    """The first sentence of a command's docstring, read without importing the command."""
    spec: Any = importlib.util.find_spec(module)
    body = ast.parse(spec.loader.get_source(module)).body
    [function] = (node for node in body if isinstance(node, ast.FunctionDef) and node.name == "command")
    return (ast.get_docstring(function) or "").partition("\n")[0].partition(". ")[0].removesuffix(".") + "."


def _printable(error: Any) -> tuple[str, int]:
    """Stands in for what the terminal's encoding lacks. The escapes are JSON's, so JSON stays valid."""
    lacking = error.object[error.start : error.end]
    return "".join(_ASCII_FOR.get(each) or json.dumps(each)[1:-1] for each in lacking), error.end
