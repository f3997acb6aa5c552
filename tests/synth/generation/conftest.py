import json
import shutil

import pytest

from synth.intake.creation import init_workspace


@pytest.fixture
def altered(drawn_data, tmp_path):
    """Make a workspace on a private copy of the drawn data, after `change(instances)` has edited its annotations."""

    def make(change=lambda instances: None, name="altered"):
        coco = shutil.copytree(drawn_data.coco, tmp_path / f"{name}-data")
        path = coco / "annotations/instances.json"
        instances = json.loads(path.read_text())
        change(instances)
        path.write_text(json.dumps(instances))
        path = coco / "annotations/captions.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"images": instances["images"]}))
        (tmp_path / name).mkdir()
        return init_workspace(tmp_path / name, coco, coco / "splits", drawn_data.novel, preset="demo")

    return make


@pytest.fixture
def pairs_of():
    return lambda workspace, set_name=None: [reviewed.pair for reviewed in workspace.pairs.pairs(set_name)]


@pytest.fixture
def contents(pairs_of):
    """Every pair of the current set, with the bytes of its picture."""
    return lambda workspace: [(pair, (workspace.root / pair.image).read_bytes()) for pair in pairs_of(workspace)]
