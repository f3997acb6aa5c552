"""How fast pairs are made, beside the floor of decoding their source photos and encoding one JPEG.

SAM and the judge are off, since they would take nearly all of the time.

python benchmarks/generation.py [--coco DIR] [--shrink 10]
"""

import multiprocessing
import resource
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import cv2

from synth.demo.scenes import draw_dataset
from synth.generation.generate import generate
from synth.generation.painter import JPEG_QUALITY
from synth.intake.creation import init_workspace
from synth.quality.lighting import load_albumentations
from synth.workspace import Workspace

SAMPLE = Path(__file__).resolve().parents[2] / "shared" / "coco-sample"
K = 2400
REPEATS = 3


@click.command(help=__doc__)
@click.option("--coco", type=click.Path(exists=True, path_type=Path), help="Default: coco-sample, or drawn scenes.")
@click.option("--shrink", default=1, help="Divide every K by this, for a quick look.")
def main(coco, shrink):
    from transformers import TimmWrapperForImageClassification  # noqa: F401  # start-up, like the import below

    load_albumentations()
    cv2.setNumThreads(1)
    k = K // shrink
    with tempfile.TemporaryDirectory() as scratch:
        drawn = draw_dataset(Path(scratch, "drawn"), photos=max(300, 1500 // shrink))
        coco = coco or (SAMPLE if SAMPLE.is_dir() else drawn.coco)
        workspace = new_workspace(Path(scratch, "speed"), coco, "small", drawn.novel if coco == drawn.coco else None)
        print(f"Pizza on {coco.name}. Warm is the cost of each pair from the {k // 6}th to the {k}th.")
        for recipe in ("paper", "clean"):
            speed(workspace, recipe, k)

        root = new_workspace(Path(scratch, "scale"), drawn.coco, "demo", drawn.novel).root
        (short, _), (long, memory) = (in_new_process(root, size) for size in (k, 10 * k))
        print(f"clean on drawn scenes: K = {k:,} in {short:.1f} s, K = {10 * k:,} in {long:.1f} s")
        print(f"  growth {long / short:.1f}× (target 11×), peak memory {memory:.2f} GB (target 2 GB)")


def new_workspace(folder, coco, preset, novel):
    folder.mkdir()
    return init_workspace(folder, coco, coco / "splits" if (coco / "splits").is_dir() else None, novel, preset=preset)


def speed(workspace, recipe, k):
    few = k // 6
    cold = seconds(workspace, recipe, few, 1, f"{recipe}-cold")
    times = {(workers, size): [] for workers in (1, 2) for size in (few, k)}
    for repeat in range(REPEATS):
        for (workers, size), taken in times.items():
            taken.append(seconds(workspace, recipe, size, workers, f"{recipe}-{size}-{workers}-{repeat}"))
    whole = {workers: statistics.median(times[workers, k]) for workers in (1, 2)}
    # Both runs find the hosts, start the workers and fill their caches, so the difference is what pairs cost.
    warm = {workers: (whole[workers] - statistics.median(times[workers, few])) / (k - few) for workers in (1, 2)}
    sources = sources_of(workspace, f"{recipe}-{k}-1-0")
    floor = statistics.median(floor_seconds(sources) for _ in range(REPEATS))
    with ProcessPoolExecutor(2) as processes:
        side_by_side = statistics.median(max(processes.map(floor_seconds, [sources] * 2)) for _ in range(REPEATS))
    target = 1.5 if recipe == "paper" else 4
    print(f"{recipe}: floor {floor * 1000:.2f} ms a pair")
    print(f"  warm {warm[1] * 1000:.2f} ms = {warm[1] / floor:.2f}× the floor (target {target}×)")
    print(f"  whole run of {k}: {whole[1] / k * 1000:.2f} ms = {whole[1] / k / floor:.2f}×")
    print(f"  first {few} in a new workspace: {cold / few * 1000:.2f} ms = {cold / few / floor:.2f}×")
    print(f"  two workers: {warm[1] / warm[2]:.2f}× warm (target 1.7×), {whole[1] / whole[2]:.2f}× the whole run")
    print(f"  the floor itself in two processes: {2 * floor / side_by_side:.2f}×")


def seconds(workspace, recipe, k, workers, set_name):
    workspace = workspace.overridden({"generate": {"mask_model": "none", "judge_model": "none"}})
    started = time.perf_counter()
    report = generate(workspace, "pizza", k, recipe, workers=workers, set_name=set_name)["pizza"]
    if report["shortfall"]:
        raise click.ClickException(f"pizza is {report['shortfall']}")
    return time.perf_counter() - started


def sources_of(workspace, set_name):
    photo = workspace.catalog.photo
    pairs = [reviewed.pair for reviewed in workspace.pairs.pairs(set_name)][::4]
    return [(photo(pair.host_id).path, {photo(paste.donor_id).path for paste in pair.pastes}) for pair in pairs]


def floor_seconds(sources):
    started = time.perf_counter()
    for host, donors in sources:
        for donor in donors:
            cv2.imread(str(donor))
        cv2.imencode(".jpg", cv2.imread(str(host)), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    return (time.perf_counter() - started) / len(sources)


def in_new_process(root, k):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(seconds_and_gigabytes, root, k).result()


def seconds_and_gigabytes(root, k):
    load_albumentations()
    taken = seconds(Workspace.open(root), "clean", k, 1, f"k{k}")
    return taken, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    main()
