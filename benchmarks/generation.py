"""How fast `synth generate --novel pizza` is under each recipe, beside the floor.

    python benchmarks/generation.py                  # every row
    python benchmarks/generation.py --k 2400         # the paper's K alone

Each row is the command in a process of its own. Cold is a new workspace. Warm is another set of that workspace, whose
cache then holds the models' answers. The floor is decoding each pair's source photos and encoding one JPEG, on one
core. Memory is the peak of the command and its workers together, with shared pages counted once. It needs Linux.
"""

import hashlib
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import click
import cv2
import psutil

from synth.demo.scenes import draw_dataset
from synth.generation.painter import JPEG_QUALITY
from synth.intake.creation import init_workspace

SAMPLE = Path(__file__).resolve().parents[2] / "shared" / "coco-sample"
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
RECIPES = ("paper", "clean")
FLOOR_PAIRS = 600
COLUMNS = ("Recipe", "K", "Cache", "Different pairs", "Seconds", "× paper", "CPU seconds", "× floor", "GB")


@click.command(help=__doc__)
@click.option("--coco", type=FOLDER, help="Photos with pizzas. Default: coco-sample, or drawn scenes and no models.")
@click.option("--k", "sizes", multiple=True, default=[2400, 24000], help="May be repeated.")
@click.option("--recipe", "recipes", multiple=True, default=RECIPES, type=click.Choice(RECIPES))
@click.option("--workers", type=int, help="Default: that of `synth generate`.")
@click.option("--warm/--no-warm", default=True, help="Also time the warm rows.")
@click.option("--keep", type=FOLDER, help="Leave the workspaces in this folder.")
def main(coco, sizes, recipes, workers, warm, keep):
    cv2.setNumThreads(1)
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    of_paper = {}
    for k in sizes:
        for recipe in sorted(recipes, key=RECIPES.index):
            with tempfile.TemporaryDirectory() as scratch:
                (root := Path(keep or scratch, f"{recipe}-{k}")).mkdir()
                workspace = new_workspace(root, coco or SAMPLE)
                for cache in ("cold", "warm")[: 1 + warm]:
                    options = [
                        "--recipe",
                        recipe,
                        "--k",
                        k,
                        "--pairs",
                        cache,
                        *(["--workers", workers] * bool(workers)),
                    ]
                    seconds, cpu, memory = measured("generate", "--workspace", root, "--novel", "pizza", *options)
                    pairs = [reviewed.pair for reviewed in workspace.pairs.pairs(cache)]
                    different = len({hashlib.sha256((root / pair.image).read_bytes()).digest() for pair in pairs})
                    if recipe == "paper":
                        of_paper[k, cache] = seconds
                    slower = f"{seconds / of_paper[k, cache]:.1f}" if of_paper else ""
                    floors = cpu / floor_seconds(workspace.catalog, pairs)
                    figures = f"{seconds:.0f}", slower, f"{cpu:.0f}", f"{floors:.1f}", f"{memory / 1e9:.1f}"
                    print_row([f"`{recipe}`", f"{k:,}", cache, f"{different:,}", *figures])


def new_workspace(root, coco):
    if coco.is_dir():
        return init_workspace(root, coco, coco / "splits" if (coco / "splits").is_dir() else None)
    drawn = draw_dataset(root / "drawn", photos=1500)
    return init_workspace(root, drawn.coco, drawn.splits, drawn.novel, preset="demo")


def print_row(cells):
    print("|", " | ".join(cells), "|", flush=True)


def measured(*arguments):
    """Run `synth`. Returns the seconds by the clock, the CPU seconds, and the peak of memory in bytes."""
    started, cpu, peak = time.perf_counter(), children_cpu_seconds(), 0
    with subprocess.Popen([sys.executable, "-m", "synth", *map(str, arguments)], stdout=sys.stderr) as command:
        process = psutil.Process(command.pid)
        while command.returncode is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_full_info().pss for each in (process, *process.children())))
            with suppress(subprocess.TimeoutExpired):
                command.wait(2)
    if command.returncode:
        raise click.ClickException(f"`synth generate` ended with status {command.returncode}.")
    return time.perf_counter() - started, children_cpu_seconds() - cpu, peak


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def floor_seconds(catalog, pairs):
    """For all of the pairs, from an even sample of them."""
    sources = [
        (catalog.photo(pair.host_id).path, {catalog.photo(paste.donor_id).path for paste in pair.pastes})
        for pair in pairs[:: max(1, len(pairs) // FLOOR_PAIRS)]
    ]
    started = time.process_time()
    for host, donors in sources:
        for donor in donors:
            cv2.imread(str(donor))
        cv2.imencode(".jpg", cv2.imread(str(host)), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    return (time.process_time() - started) / len(sources) * len(pairs)


if __name__ == "__main__":
    main()
