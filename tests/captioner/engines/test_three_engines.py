"""From a taught name to XMP that ExifTool reads, with real weights and a real server."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import psutil
import pytest

import captioner
from synth.core.pretrained import Pretrained
from synth.demo import backdrops
from synth.demo.figures import FIGURES
from synth.demo.pen import Pen
from tests.captioner.library.conftest import counts
from tests.captioner.library.test_xmp import KEYWORDS, TEXTS, fields

pytestmark = pytest.mark.slow
MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A workspace with a name, and in `album` another photo of its subject."""
    (root := tmp_path_factory.mktemp("three-engines")).joinpath("album").mkdir()
    for number, name in enumerate(("0.png", "1.png", "album/zed.png")):
        (backdrops.field, backdrops.road)[number % 2](
            pen := Pen((backdrops.WIDTH, backdrops.HEIGHT), opaque=True), Random(number)
        )
        sprite = FIGURES["zebra"].draw(150 + 10 * number, next(iter(FIGURES["zebra"].looks)), Random(number))
        (photo := pen.finish()).paste(sprite, (50 + 15 * number, 215 - sprite.height), sprite)
        photo.save(root / name)
    captioner.teach("Zed", [root / "0.png", root / "1.png"], kind="zebra", workspace=root)
    return root


@pytest.fixture
def served(tmp_path):
    """The flags for `transformers serve` with a copy of the model that does not cut photos into tiles."""
    source = Pretrained(MODEL).load(Path, weights=True)
    model = shutil.copytree(source, tmp_path / "model", copy_function=lambda old, new: Path(new).symlink_to(old))
    options = json.loads((config := model / "preprocessor_config.json").read_bytes())
    config.unlink()
    config.write_text(json.dumps(options | {"do_image_splitting": False}))
    command = [Path(sys.executable).with_name("transformers"), "serve", model, "--dtype", "float32", "--device", "cpu"]
    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", "0"]) as server:
        try:
            while not (open_ := [c for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]):
                assert server.poll() is None
                time.sleep(0.2)
            yield "--server", f"127.0.0.1:{open_[0].laddr.port}", "--model", model
        finally:
            server.terminate()


@pytest.mark.parametrize("engine", ["search", "generate", "server"])
def test_a_folder_gets_a_taught_name_into_xmp(engine, taught, request, monkeypatch):
    flags = (
        request.getfixturevalue("served") if engine == "server" else {"generate": ("--model", MODEL)}.get(engine, ())
    )
    monkeypatch.chdir(taught)
    (sidecar := Path("album/zed.png.xmp")).unlink(missing_ok=True)
    assert counts("album", "--xmp", *flags) == (1, 0, 0)
    text, *copies = fields(TEXTS, sidecar)
    assert "Zed" in text and "in a photo with" not in text and copies == [text] * 2
    assert fields(KEYWORDS, sidecar) == [["Zed"], ["Zebra|Zed"], ["Zebra/Zed"]]
