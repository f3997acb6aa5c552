import pytest
from click.testing import CliRunner

from synth.cli import main
from synth.generation.generate import generate


@pytest.fixture
def pairs(workspace):
    """Four pizzas and then four zebras, in the workspace's set 'paper-0'."""
    generate(workspace, k=4, recipe="paper", workers=1)
    return [reviewed.pair for reviewed in workspace.pairs.pairs()]


@pytest.fixture
def synth(workspace):
    def run(*arguments):
        return CliRunner().invoke(main, [*map(str, arguments), "--workspace", workspace.root], catch_exceptions=False)

    return run
