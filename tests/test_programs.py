import json
import os
import subprocess
import sys
from pathlib import Path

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


def run(*words, cwd=None, stdout=subprocess.PIPE, **variables):
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1]), **variables}
    return subprocess.run([sys.executable, *words], cwd=cwd, env=environment, stdout=stdout, stderr=subprocess.PIPE)


@pytest.mark.parametrize("program", ["synth", "captioner"])
def test_help_imports_no_command_and_no_large_library(program):
    result = run("-X", "importtime", "-m", program, "--help")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    assert b"Usage:" in result.stdout and "typer" in imported
    assert not imported & {"numpy", "PIL", "pydantic", "rich", "synth.workspace", "synth.terminal.options"}


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["ascii", "cp437"])
@pytest.mark.parametrize("program", [synth.cli.main, captioner.cli.main])
def test_every_help_page_prints_in_any_encoding(program, encoding):
    for name in program.commands:
        assert CliRunner(charset=encoding).invoke(program, [name, "-h"], catch_exceptions=False).exit_code == 0


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-8"])
def test_a_terminal_prints_what_its_encoding_lacks(encoding, tmp_path):
    file = tmp_path / "猫🐈\udce9.json"
    images = [{"id": "犬", "file_name": "犬.jpg"}]
    file.write_text(json.dumps({"images": images, "annotations": [{"image_id": "鳥", "caption": "A bird."}]}))
    plain, as_json = (run("-m", "synth", "check", file, *more, PYTHONIOENCODING=encoding) for more in ([], ["--json"]))
    assert ("猫" if encoding == "utf-8" else r"\u732b") in plain.stdout.decode(encoding)
    assert "鳥" in str(json.loads(as_json.stdout))
    missing = run("-m", "synth", "init", "--coco", "猫\udce9", cwd=tmp_path, PYTHONIOENCODING=encoding)
    assert b"is not a folder" in missing.stderr
    assert b"Traceback" not in plain.stderr + as_json.stderr + missing.stderr


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_is_a_plain_error(tmp_path):
    (tmp_path / "a.json").write_text('{"images": [], "annotations": []}')
    with Path("/dev/full").open("wb") as full:
        result = run("-m", "synth", "check", tmp_path / "a.json", "--json", stdout=full)
    assert result.returncode == 1
    assert result.stderr.decode().splitlines()[-1].startswith("Error: Could not write the results: the disk is full")
