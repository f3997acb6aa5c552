import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from captioner import Captioner
from captioner.cli import main
from captioner.training.runs import StepFolder
from captioner.training.status import command_to_train
from synth.core.errors import UserError
from synth.intake.creation import init_workspace

pytestmark = pytest.mark.slow


def run(workspace, *arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--workspace", str(workspace.root)], catch_exceptions=False)


def test_eval_keeps_its_contract_and_saves_coco_results(trained):
    assert json.loads(run(trained, "status", "--json").stdout)["next"] == "captioner eval"
    result = run(trained, "eval", "--json", "--no-java")
    report = json.loads(result.stdout)
    assert {"cider", "meteor", "spice", "f1"} <= report["out_of_domain"].keys()
    assert {"cider", "meteor", "spice"} <= report["in_domain"].keys()
    assert report["per_class"].keys() == {"pizza", "zebra"}
    assert "protocol:default|split:test" in report["signature"]
    assert "Next: captioner caption" in result.stderr
    saved = json.loads((trained.root / "runs/default/step3-sol2/predictions-test.json").read_text())
    assert [entry["image_id"] for entry in saved] == [photo.id for photo in trained.catalog.photos("test")]

    table = run(trained, "eval", "--step", "step1", "--split", "val", "--no-java").stdout
    assert "default:step1 on the val split" in table
    assert "strip:no" in table


def test_a_models_folder_captions_alone_as_eval_does(trained, tmp_path):
    run(trained, "eval", "--no-java")
    saved = json.loads((trained.root / "runs/default/step3-sol2/predictions-test.json").read_text())
    paths = [str(trained.catalog.photo(entry["image_id"]).path) for entry in saved]
    folder = shutil.copytree(trained.root / "runs/default/step3-sol2/model", tmp_path / "elsewhere")
    shutil.rmtree(trained.root)

    result = CliRunner().invoke(main, ["caption", *paths, "--model", str(folder), "--json"])
    assert json.loads(result.stdout) == [
        {"file": p, "caption": e["caption"], "names": [], "confidence": [], "unsure": [], "doubtful": False}
        for p, e in zip(paths, saved, strict=True)
    ]
    forced = Captioner(folder).caption(paths[0], must=["Zebras", "pizza", "next to"])
    assert all(words in forced for words in ("zebra", "pizza", "next to"))
    with pytest.raises(UserError, match="cannot say 'okapi'"):
        Captioner(folder).caption(paths[0], must="okapi")


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.json", lambda data: data.replace(b'"format": 3', b'"format": 9'), "has format 9"),
        ("model.json", lambda data: data[:50], "is damaged"),
        ("model.safetensors", lambda data: data[:-9], "is damaged"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(trained, name, damage, message):
    path = trained.root / "runs/default/step1/model" / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UserError, match=message):
        Captioner(path.parent).caption(trained.catalog.photos("test")[0].path)


def test_an_untrained_workspace_names_the_next_command(workspace):
    assert "Next: captioner train step1" in run(workspace, "status").stderr
    for arguments in (
        ["eval"],
        ["train", "step2"],
        ["caption", workspace.catalog.photos("test")[0].path, "--step", "step1"],
    ):
        result = run(workspace, *arguments)
        assert result.exit_code == 1
        assert "Run `captioner train step1` first" in result.stderr


def test_without_a_novel_object_step2_waits_for_one_to_be_added(drawn_data, tmp_path):
    workspace = init_workspace(tmp_path, drawn_data.coco, drawn_data.splits, [], preset="demo")
    assert (
        command_to_train(StepFolder(workspace.root, "default", "step2"), workspace.catalog, workspace.pairs)
        == "synth add NAME --photos DIR"
    )


def test_help_does_not_import_torch():
    script = """
import sys, captioner.cli, synth.cli
for program in (synth.cli.main, captioner.cli.main):
    program(["--help"], standalone_mode=False)
print("torch" in sys.modules)
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "generate" in output
    assert "train" in output
    assert output.endswith("False\n")
