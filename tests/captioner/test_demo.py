import pytest
from click.testing import CliRunner

from captioner.cli import main
from captioner.experiments.demo import run_demo

pytestmark = pytest.mark.slow


def test_the_demo_teaches_the_novel_objects_and_says_that_its_data_is_drawn(tmp_path):
    (first, _, third), examples = run_demo(tmp_path / "demo", "cpu")
    assert first["out_of_domain"]["f1"] == 0 and third["out_of_domain"]["f1"] > 70
    assert not any(example.novel in example.before for example in examples)
    assert {example.novel for example in examples if example.novel in example.after} == {"pizza", "zebra"}

    again = CliRunner().invoke(main, ["demo", str(tmp_path / "demo"), "--device", "cpu"])
    assert again.exit_code == 0 and "The data is drawn" in again.stdout and "up to date" in again.stderr
