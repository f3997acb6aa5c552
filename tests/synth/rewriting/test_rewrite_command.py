import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from synth.cli import main

LINE = '{"caption": "A cake by a café.", "candidate": "cake", "novel": "pizza"}'


@pytest.fixture(autouse=True)
def outside_any_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rewrite(*arguments, stdin=None):
    return CliRunner().invoke(main, ["rewrite", *arguments], input=stdin)


@pytest.mark.parametrize(
    ("recipe", "expected"), [("clean", "A pizza on a blue tray.\n"), ("paper", "A slice of pizza on a tray.\n")]
)
def test_rewrites_text(recipe, expected):
    result = rewrite("--candidate", "cake", "--novel", "pizza", "--recipe", recipe, "A slice of cake on a blue tray.")
    assert (result.exit_code, result.stdout) == (0, expected)


def test_a_refusal_goes_to_stderr():
    result = rewrite("--candidate", "train", "--novel", "bus", "A train on the tracks.")
    assert result.stdout == ""
    assert "'tracks' belongs to train" in result.stderr


def test_jsonl_answers_each_line_in_order():
    lines = [
        '{"caption": "A cake\u2028on a tray."}',
        '{"caption": null}',
        '{"caption": "A cake on a bed.", "novel": "egg"}',
    ]
    result = rewrite("--jsonl", "--candidate", "cake", "--novel", "pizza", stdin="\n".join(lines))
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert [answer["caption"] for answer in answers] == ["A pizza on a tray.", None, "An egg on a bed."]
    assert [answer["reason"] for answer in answers] == [None, "the caption does not name the cake", None]


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_jsonl_as_other_systems_save_it_gives_the_same(end):
    result = rewrite("--jsonl", stdin=f"\ufeff{LINE}{end}{end}{LINE}{end}".encode())
    assert [json.loads(line)["caption"] for line in result.stdout.splitlines()] == ["A pizza by a café."] * 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (LINE[:30].encode(), "Line 2 of the input: Invalid JSON"),
        (LINE.encode("cp1252"), "Line 2 of the input is not UTF-8"),
        (b'{"caption": 7}', "Line 2 of the input: 'caption'"),
        (b'{"caption": "A cake.", "candidate": "cake"}', "Line 2 of the input has no 'novel'"),
        (b" " * 1_000_001, "Line 2 of the input is over 1,000,000 bytes"),
    ],
    ids=["cut", "encoding", "type", "key", "length"],
)
def test_a_bad_line_is_named(line, message):
    result = rewrite("--jsonl", stdin=LINE.encode() + b"\n" + line)
    assert result.exit_code == 1
    assert message in result.stderr


@pytest.mark.parametrize("arguments", [[], ["A cake."], ["--jsonl", "A cake."]])
def test_says_what_to_give(arguments):
    result = rewrite(*arguments)
    assert result.exit_code == 1
    assert "--candidate cake --novel pizza" in result.stderr


def test_uses_the_lexicon_of_a_workspace(workspace):
    (workspace.root / "lexicon.toml").write_text('[tractor]\nsynonyms = ["digger"]\n[cactus]\nplural = "cacti"\n')
    names = ["--candidate", "tractor", "--novel", "cactus"]
    assert rewrite("--workspace", str(workspace.root), *names, "Diggers by a barn.").stdout == "Cacti by a barn.\n"


def test_an_unknown_group_is_named(workspace):
    (workspace.root / "lexicon.toml").write_text('[emu]\ngroups = ["animals"]\n')
    result = rewrite("--workspace", str(workspace.root), "--candidate", "dog", "--novel", "emu", "A dog.")
    assert "under [emu]: 'animals' is not a group" in result.stderr


@pytest.mark.slow
def test_reaches_the_targets_on_real_captions(shared):
    score = [sys.executable, shared / "rewrite-cases" / "score.py", "--precision", "96", "--coverage", "92", "--show"]
    run = subprocess.run([*score, "--", sys.executable, "-m", "synth", "rewrite", "--jsonl"], capture_output=True)
    assert run.returncode == 0, run.stdout.decode()
