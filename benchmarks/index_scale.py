"""How long `captioner caption --out` takes on a large index: with nothing new, after a move, and after a correction.

Real photos are taught, captioned and corrected once. Their entries are then repeated, each under a copy of its photo
with other last bytes. The captions that a correction changes are in the index already, so their time is left out.
"""

import argparse
import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from captioner.index.migrations import migrate

SHARED = Path(__file__).resolve().parents[2] / "shared"
LATER_CAPTIONS = "FROM later.results WHERE photo = ? AND kind = 'caption'"
CORRECTIONS = {"--not": "test/dog2/03.jpg", "--photos": "test/dog2/04.jpg"}


def run(folder, *arguments):
    """Returns what the command printed, its seconds, and its peak memory in GB."""
    command, start = [sys.executable, "-m", "captioner", *map(str, arguments), "--json"], time.monotonic()
    environment = os.environ | {"XDG_DATA_HOME": str(folder / ".user")}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as process:
        printed = json.load(process.stdout)
        _, _, usage = os.wait4(process.pid, 0)
    return printed, time.monotonic() - start, usage.ru_maxrss / 2**20


def prepare(folder, shared, count):
    """Leaves the index as it was before the corrections, the names after each, and the captions of all."""
    subjects = shared / "subjects"
    own = [*sorted((subjects / "test/dog2").iterdir()), *sorted((subjects / "test/dog").iterdir())]
    (folder / "photos").mkdir(parents=True)
    for number, photo in enumerate([*own, *sorted((shared / "coco-sample/images").iterdir())][:count]):
        shutil.copyfile(photo, folder / f"photos/{number}.jpg")
    run(folder, "teach", "Mochi", "--photos", subjects / "teach/dog2", "--kind", "dog")
    shutil.rmtree(folder / ".user")  # so that the workspace's index gets all that follows
    print(f"Captioning {count} real photos: {run(folder, 'caption', 'photos')[1]:.0f} s")
    shutil.copy(folder / "index.sqlite", folder / "before.sqlite")
    shutil.copytree(folder / "taught", folder / "taught-before")
    for flag, photo in CORRECTIONS.items():
        run(folder, "teach", "Mochi", flag, subjects / photo)
        run(folder, "caption", "photos")
        shutil.copytree(folder / "taught", folder / f"taught{flag}")


def repeat(real, folder, count):
    shutil.copytree(real / "taught-before", folder / "taught")
    for name in ("psnoc.toml", "pretrained.json"):
        shutil.copy(real / name, folder)
    originals = [path.read_bytes() for path in sorted((real / "photos").iterdir())]
    with closing(sqlite3.connect(folder / "index.sqlite")) as index, index:
        migrate(index, folder / "index.sqlite")
        index.execute("ATTACH ? AS before", (str(real / "before.sqlite"),))
        index.execute("ATTACH ? AS later", (str(real / "index.sqlite"),))
        for number in range(count):
            original = originals[number % len(originals)]
            (path := folder / f"photos/{number // 500}/{number}.jpg").parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(copy := original + b"%d" % number)
            digests = [hashlib.sha256(each).hexdigest()[:16] for each in (copy, original)]
            for table in ("results", "vectors"):
                query = f"INSERT INTO {table} SELECT ?, kind, source, value FROM before.{table} WHERE photo = ?"
                index.execute(query, digests)
            index.execute(f"INSERT OR IGNORE INTO results SELECT ?, kind, source, value {LATER_CAPTIONS}", digests)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the data: 130 kB a photo; the real part is kept for later runs")
    parser.add_argument("--photos", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--real", type=int, default=150)
    parser.add_argument("--shared", type=Path, default=SHARED)
    options = parser.parse_args()
    real, folder = options.folder.resolve() / "real", options.folder.resolve() / "repeated"
    if not real.is_dir():
        prepare(real, options.shared, options.real)

    def report(title, photos):
        counts, seconds, memory = run(folder, "caption", photos, "--out", "captions.csv")
        print(f"  {title}: {seconds:.1f} s, {memory:.2f} GB, {counts['captioned']:,} rows changed", flush=True)

    for count in options.photos:
        shutil.rmtree(folder, ignore_errors=True)
        repeat(real, folder, count)
        print(f"{count:,} photos, and an index of {(folder / 'index.sqlite').stat().st_size / 1e9:.1f} GB")
        report("Hashing, and writing the table", "photos")
        report("Nothing new", "photos")
        (folder / "photos").rename(folder / "moved")
        report("After moving the folder", "moved")
        for flag in CORRECTIONS:
            shutil.copy(real / f"taught{flag}/names.json", folder / "taught")
            report(f"After teach {flag}", "moved")
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
