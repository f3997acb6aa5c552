import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

import captioner.cli
import synth.cli


def test_help_lists_commands_in_groups():
    shown = CliRunner().invoke(synth.cli.main, ["-h"]).stdout
    assert shown.index("Bring data:") < shown.index("  init ") < shown.index("Make pairs:") < shown.index("  generate ")


@pytest.mark.parametrize(
    ("program", "typed", "offered"),
    [("synth", "gen", ["generate"]), ("captioner", "train --variant so", ["sol1", "sol2"])],
)
def test_the_shell_completes_commands_and_choices(program, typed, offered):
    asking = {"COMP_WORDS": f"{program} {typed}", "COMP_CWORD": str(len(typed.split()))}
    environment = {**os.environ, **asking, f"_{program.upper()}_COMPLETE": "complete_bash"}
    result = subprocess.run([sys.executable, "-m", program], env=environment, capture_output=True, text=True)
    assert result.stdout.split() == offered


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ([], 2),
        (["--version"], 0),
        (["trian"], 2),
        (["train", "step4"], 2),
        (["caption", "absent.jpg"], 2),
        (["eval"], 1),
    ],
)
def test_exit_statuses(arguments, status, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(captioner.cli.main, arguments, catch_exceptions=False).exit_code == status


def test_ctrl_c_exits_with_1(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("synth.workspace.Workspace.open", interrupted)
    result = CliRunner().invoke(synth.cli.main, ["list"])
    assert (result.exit_code, result.stderr.strip()) == (1, "Aborted!")
