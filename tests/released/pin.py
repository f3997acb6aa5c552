"""Records what a release stores and offers. Run it with that release installed, in an empty folder:

    python tests/released/pin.py OUT

OUT gets `workspace.tar.gz`, `expected.json` (what the release reads in it) and `interface.json`.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import interface
from PIL import Image, ImageDraw

import captioner
import synth
from captioner.training import loop
from synth.demo.scenes import draw_dataset

SETTINGS = """
[features]
size = 56
grid = 2
[vectors]
width = 24
[model]
hidden = 24
attention = 8
[train]
save_every = 2
precision = "fp32"
[step1]
iterations = 150
batch = 16
rate = 0.02
[step2]
iterations = 60
batch = 16
rate = 0.01
[step3]
rounds = 2
iterations = 4
batch = 8
samples = 3
"""
REVIEWER = "pin"


def printed(*arguments):
    return json.loads(subprocess.run([sys.executable, "-m", *arguments], capture_output=True, check=True).stdout)


def add_melon(workspace):
    Path("melons").mkdir()
    for number in range(5):
        cutout = Image.new("RGBA", (96, 96))
        ImageDraw.Draw(cutout).ellipse((6, 12 + number, 90, 84), fill=(30, 120 + 20 * number, 40, 255))
        cutout.save(f"melons/{number}.png")
    synth.add_object(workspace, "horned melon", "melons", candidates=["cake"])


def review(store):
    pairs = list(store.pairs())
    store.flag([pairs[0].pair.id, pairs[5].pair.id], "other", REVIEWER)
    store.accept([pairs[1].pair.id, pairs[5].pair.id], REVIEWER)
    store.verdicts.edit_caption(pairs[2].pair.id, pairs[2].captions[0].key, "A horned melon at a café.", REVIEWER)
    store.verdicts.flag_caption(pairs[6].pair.id, pairs[6].captions[0].key, REVIEWER)


def stop_in_step3(workspace):
    """Leaves run `stopped` in the middle of a round, with its pseudo-labels in the saved state."""
    real, calls = loop.update, []

    def update(*arguments):
        calls.append(1)
        if len(calls) == 7:
            raise KeyboardInterrupt
        return real(*arguments)

    loop.update = update
    with suppress(KeyboardInterrupt):
        captioner.train(workspace, "step3", run="stopped", start_from="default:step2", device="cpu")


def main(out):
    data = draw_dataset("drawn", photos=60)
    synth.init_workspace(".", data.coco, data.splits, data.novel, preset="demo")
    with Path("psnoc.toml").open("a") as file:
        file.write(SETTINGS)
    add_melon(synth.Workspace.open())
    workspace = synth.Workspace.open()
    synth.generate(workspace, k=2, recipe="paper", workers=1)
    synth.generate(workspace, k=4, workers=1)
    review(workspace.pairs)
    captioner.train(workspace, device="cpu")
    stop_in_step3(workspace)

    photos = [str(photo.path.relative_to(workspace.root)) for photo in workspace.catalog.photos("test")]
    expected = {
        "check": printed("synth", "check", "--json"),
        "pairs": {name: printed("synth", "list", "--json", "--pairs", name) for name in ("clean-0", "paper-0")},
        "generate": printed("synth", "generate", "--k", "4", "--workers", "1", "--json"),
        "features": printed("captioner", "features", "--json"),
        "scores": {s: captioner.evaluate(workspace, s, device="cpu", java=False) for s in ("step1", "step2", "step3")},
        "captions": printed("captioner", "caption", *photos, "--json"),
        "constrained": printed("captioner", "caption", *photos, "--must", "horned melon", "--json"),
        "status": {run: printed("captioner", "status", "--json", "--run", run) for run in ("default", "stopped")},
    }
    (out / "expected.json").write_text(json.dumps(expected, indent=1).replace(f"{workspace.root}/", "") + "\n")
    offered = {"calls": interface.calls(), "commands": interface.commands()}
    (out / "interface.json").write_text(json.dumps(offered, indent=1) + "\n")

    # These hold the name and the paths of the machine, and nothing that a user would miss.
    for curves in Path().glob("runs/*/*/curves"):
        shutil.rmtree(curves)
    scrubs = dict.fromkeys(Path().glob("features/*/index.sqlite"), "DELETE FROM files")
    for database, scrub in {**scrubs, "additions.sqlite": "UPDATE origins SET folder = 'melons'"}.items():
        with closing(sqlite3.connect(database)) as connection:
            connection.executescript(f"{scrub}; VACUUM;")
    shutil.make_archive(str(out / "workspace"), "gztar")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
