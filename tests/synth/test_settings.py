import pytest

from synth.core.errors import UserError
from synth.core.layering import parse_assignments
from synth.workspace import Workspace


def test_set_wins_over_the_file_which_wins_over_the_preset(workspace):
    assert workspace.settings.generate.k == 120
    with (workspace.root / "psnoc.toml").open("a") as file:
        file.write("\n[generate]\nk = 7\nseed = 3\n")
    overrides = parse_assignments(("generate.seed=4", "generate.recipe=paper"))
    generate = Workspace.open(workspace.root, overrides).settings.generate
    assert (generate.k, generate.seed, generate.recipe) == (7, 4, "paper")


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("generate.recipie=paper", "Did you mean 'generate.recipe'"),
        ("generate.k=0", "'generate.k': Input should be greater than 0"),
        ("generate.k", "has no value"),
        ("preset=huge", "'huge' is not a preset"),
    ],
)
def test_a_wrong_setting_is_named(workspace, assignment, message):
    with pytest.raises(UserError, match=message):
        _ = Workspace.open(workspace.root, parse_assignments((assignment,))).settings


def test_a_workspace_is_found_from_below_and_a_newer_one_is_refused(workspace, monkeypatch):
    (workspace.root / "deep/er").mkdir(parents=True)
    monkeypatch.chdir(workspace.root / "deep/er")
    assert Workspace.open().root == workspace.root
    path = workspace.root / "psnoc.toml"
    path.write_text(path.read_text().replace("format = 1", "format = 2"))
    with pytest.raises(UserError, match="has format 2"):
        _ = Workspace.open().settings
