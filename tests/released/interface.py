"""Lists the public names, commands and flags of whichever psnoc is installed, as JSON-ready values."""

import inspect
import re
from pathlib import Path

import captioner
import captioner.cli
import synth
import synth.cli
from synth.pairs.store import PairStore

METHODS = {
    "captioner.Captioner": (captioner.Captioner, ["caption", "caption_all"]),
    "synth.Rewriter": (synth.Rewriter, ["for_workspace", "rewrite"]),
    "synth.Workspace": (synth.Workspace, ["open"]),
    "workspace.pairs": (PairStore, ["pairs", "curated", "flag", "accept"]),
}


def calls():
    found = {f"{p.__name__}.{name}": getattr(p, name) for p in (synth, captioner) for name in p.__all__}
    found |= {f"{owner}.{name}": getattr(kind, name) for owner, (kind, names) in METHODS.items() for name in names}
    return {name: [] if call is synth.UserError else _arguments(call) for name, call in found.items()}


def _arguments(call):
    return [
        [each.name, each.kind.name, "required" if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(call).parameters.values()
    ]


def commands():
    found = {}
    for program in (synth.cli.main, captioner.cli.main):
        found[program.name] = _flags(program)
        for name in program.list_commands(None):
            found[f"{program.name} {name}"] = _flags(program.get_command(None, name))
    return found


def _flags(command):
    """Arguments go by their place, since their names are never typed."""
    places = iter(range(len(command.params)))
    return {
        each.opts[0] if each.param_type_name == "option" else f"argument {next(places)}": {
            "required": each.required,
            "repeats": each.multiple or each.nargs == -1,
            "takes_value": not getattr(each, "is_flag", False),
            "default": str(each.default) if isinstance(each.default, str | Path) else None,
            "choices": _choices(each),
            "variable": each.envvar,
        }
        for each in command.params
    }


def _choices(parameter):
    """As the help shows them: <val|test>."""
    shown = parameter.display_type(None)
    return re.findall(r"[\w-]+", shown) if "|" in shown else []
