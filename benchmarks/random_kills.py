"""Kills commands at seeded moments, runs them again, and compares the outcome with that of an undisturbed run.

    python -m benchmarks.random_kills [--kills 100] [--seed 0] [COMMAND...]

A command is killed up to three times in a row. What was there before it (verdicts, a taught name, a user's own
caption) is part of what is compared. Each is forked with its imports done, so that no kill is spent on them.
"""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from PIL import Image, ImageDraw

import captioner.cli
import synth.cli
from captioner.features.store import FeatureStore
from synth.demo.scenes import draw_dataset

COMMANDS = ("generate", "add", "features", "train", "caption", "teach")
KILLS_IN_A_ROW = 3
SETTINGS = """
[features]
size = 56
grid = 2
[vectors]
width = 24
[model]
hidden = 32
attention = 16
[train]
save_every = 4
[step1]
iterations = 60
batch = 16
validations = 2
[step2]
iterations = 24
batch = 16
[step3]
rounds = 2
iterations = 8
batch = 8
"""

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    ["synth.cli", "captioner.cli", "captioner.training.steps", "captioner.api", "transformers.modeling_utils"]
)


def _work(root, words):
    from captioner.features import extraction
    from captioner.library import updating
    from synth.generation import filling

    # Saving at every chance puts more of the kills inside a save.
    extraction.SECONDS_PER_SHARD = filling.SECONDS_BETWEEN_SAVES = 0
    updating.MOST_TIME_SAVING = 1e9
    os.chdir(root)
    os.environ.pop("PSNOC_WORKSPACE", None)  # or the commands would run, and be killed, in that one
    with (root.parent / "log.txt").open("w") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    {"synth": synth.cli.main, "captioner": captioner.cli.main}[words[0]](list(map(str, words[1:])))


def run(root, words, kill_after=None):
    """Returns whether it was killed."""
    process = FORKS.Process(target=_work, args=(root, words))
    process.start()
    process.join(kill_after)
    process.kill()
    process.join()
    if process.exitcode > 0:
        raise AssertionError(f"{words} failed:\n{(root.parent / 'log.txt').read_text()[-2000:]}")
    return process.exitcode < 0


def outcome(root):
    """All that the workspace holds for its user."""
    workspace = synth.Workspace.open(root)
    catalog, features = workspace.catalog, {}
    for store in map(FeatureStore, root.glob("features/*")):
        table = store.table(digests := sorted(store.stored()))
        features |= {digest: table[row].tobytes() for row, digest in enumerate(digests)}
    patterns = "pairs/*/[!.]*", "objects/photos/[!.]*", "runs/*/*/model/[!.]*", "taught/names.json", "*.csv", "*.toml"
    return {
        "pairs": list(workspace.pairs.pairs()),
        "objects": [(name, catalog.boxes_of(name, "partial"), catalog.labels("kept")) for name in catalog.added()],
        "features": features,
        **{str(path.relative_to(root)): path.read_bytes() for each in patterns for path in root.glob(each)},
    }


def draw_badges(folder, colour):
    folder.mkdir()
    for number in range(3 if colour != "purple" else 25):
        image = Image.new("RGBA", (200, 200), (0, 0, 0, 0))
        ImageDraw.Draw(image).regular_polygon((100, 100, 70), 5, 4 * number, fill=colour, outline="black", width=4)
        image.save(folder / f"{number}.png")
    return folder


def prepare(folder, commands):
    """A workspace with some pairs and verdicts, and the words of each command."""
    drawn, root = draw_dataset(folder / "drawn", photos=120), folder / "workspace"
    synth.init_workspace(root, drawn.coco, drawn.splits, drawn.novel, preset="demo")
    with (root / "psnoc.toml").open("a") as settings:
        settings.write(SETTINGS)
    workspace = synth.Workspace.open(root)
    synth.generate(workspace, k=4, recipe="paper", workers=1)
    workspace.pairs.flag([next(workspace.pairs.pairs()).pair.id], "other")
    photos = sorted((drawn.coco / "images").iterdir())
    (root / "captions.csv").write_text(f"file,caption\n{photos[0]},In the user's own words.\n")

    def teach(name, colour):
        return ["captioner", "teach", name, "--photos", draw_badges(folder / colour, colour), "--kind", "badge"]

    words = {
        "generate": ["synth", "generate", "--k", 60, "--recipe", "paper", "--workers", 1],
        "add": ["synth", "add", "badge", "--photos", draw_badges(folder / "own", "purple"), "--candidates", "cake"],
        "features": ["captioner", "features"],
        "train": ["captioner", "train", "all"],
        "caption": [
            "captioner",
            "caption",
            drawn.coco / "images",
            "--out",
            "captions.csv",
            "--set",
            "batches.decode=8",
        ],
        "teach": teach("Second", "orange"),
    }
    preludes = {"caption": words["train"], "teach": teach("First", "green")}
    return root, {name: words[name] for name in COMMANDS if name in commands}, preludes


def kill_at_random(folder, kills, seed=0, commands=COMMANDS):
    """Returns the kills of each command. Raises an AssertionError where an outcome differs."""
    chance, done = random.Random(seed), Counter()
    root, words_of, preludes = prepare(folder, commands)

    def from_the_start():
        shutil.rmtree(root)
        shutil.copytree(folder / "start", root)

    for place, (name, words) in enumerate(words_of.items()):
        if name in preludes:
            run(root, preludes[name])
        shutil.rmtree(folder / "start", ignore_errors=True)
        shutil.copytree(root, folder / "start")
        before, started = outcome(root), time.monotonic()
        run(root, words)
        seconds, expected = time.monotonic() - started, outcome(root)
        assert expected != before, f"{name} did nothing"
        share = (kills - done.total()) // (len(words_of) - place)
        while done[name] < share:
            from_the_start()
            for _ in range(min(KILLS_IN_A_ROW, share - done[name])):
                if not run(root, words, chance.uniform(0, seconds)):
                    seconds *= 0.9
                    break
                done[name] += 1
            run(root, words)
            now = outcome(root)
            differing = [key for key in {*now, *expected} if now.get(key) != expected.get(key)]
            assert not differing, f"After {done[name]} kills of {name}, these differ: {differing}"
        print(f"{name}: {done[name]} kills, and nothing lost", file=sys.stderr)
    return done


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", default=COMMANDS)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(kill_at_random(Path(scratch), options.kills, options.seed, options.commands)))
