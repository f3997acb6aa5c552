"""What `captioner caption` gives with no flag and no workspace, on photos of the COCO sample.

    python -m benchmarks.default_captions validation    # CIDEr on 100 photos; speed, beside `generate`
    python -m benchmarks.default_captions sheets OUT    # 100 test photos with their captions, for a reader to label

Each runs the command in a process of its own, with an empty index. Memory is measured on Linux only.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import click

from benchmarks.caption_sheets import draw_sheets
from captioner.families.vlm.settings import VlmTable
from captioner.metrics.report import score_captions
from captioner.settings import CaptioningSettings
from synth.data.dataset import read_dataset
from synth.data.problems import Problems
from synth.data.readers.table import read_annotations
from synth.data.records import PhotoId
from synth.data.splits import in_order, read_id_lists
from synth.words.lexicon import Lexicon

SAMPLE = Path(__file__).resolve().parents[2] / "shared" / "coco-sample"
OURS = (sys.executable, "-m", "captioner", "caption", "--json")
PLAIN = f"""
import json, sys
from transformers import AutoModelForImageTextToText, AutoProcessor
processor = AutoProcessor.from_pretrained({CaptioningSettings().model!r}, do_image_splitting=False)
model = AutoModelForImageTextToText.from_pretrained({CaptioningSettings().model!r}, dtype="float32")
rows = []
for file in sys.argv[1:]:
    chat = [dict(role="user", content=[dict(type="image", path=file), dict(type="text", text={VlmTable().prompt!r})])]
    inputs = processor.apply_chat_template(chat, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt")
    tokens = model.generate(**inputs, max_new_tokens=32, num_beams=3)[0, inputs["input_ids"].shape[1] :]
    rows.append(dict(caption=processor.decode(tokens, skip_special_tokens=True)))
print(json.dumps(rows))
"""  # noqa: E501


class Run(NamedTuple):
    rows: list[dict[str, Any]]
    seconds: float
    gigabytes: float


def run(command: Sequence[str], files: Sequence[Path]) -> Run:
    with TemporaryDirectory() as folder:
        start, environment = time.perf_counter(), os.environ | {"XDG_DATA_HOME": folder}
        process = subprocess.Popen([*command, *map(str, files)], cwd=folder, env=environment, stdout=subprocess.PIPE)
        assert process.stdout
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
        return Run(json.loads(output), time.perf_counter() - start, usage.ru_maxrss / 2**20)


def sample(split: str, count: int) -> tuple[dict[PhotoId, Path], dict[PhotoId, list[str]]]:
    """Files and references. The photos are chosen by their ids alone."""
    problems = Problems()
    dataset = read_dataset(SAMPLE, read_annotations(SAMPLE, problems).files, Lexicon.load().canonical, problems)
    keys = random.Random(0).sample(in_order(read_id_lists(SAMPLE / "splits", problems)[split]), count)
    return {key: SAMPLE / dataset.photos[key].path for key in keys}, {key: dataset.captions[key] for key in keys}


def by_id(done: Run, files: dict[PhotoId, Path]) -> dict[PhotoId, dict[str, Any]]:
    by_file = {row["file"]: row for row in done.rows}
    return {key: by_file[str(file)] for key, file in files.items()}


@click.group(help=__doc__)
def main() -> None: ...


@main.command()
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
def sheets(out: Path) -> None:
    """The sheets do not show which captions are doubtful. OUT/captions.json does."""
    files = sample("test", 100)[0]
    rows = by_id(run(OURS, [*files.values()]), files)
    draw_sheets([(file, f"{key}: {rows[key]['caption']}") for key, file in files.items()], out)
    (out / "captions.json").write_text(json.dumps(rows, indent=1))


@main.command()
@click.option("--repeats", default=3, help="Of the cold command.")
def validation(repeats: int) -> None:
    """`generate` takes one photo at a time, so a few are enough to time it."""
    files, references = sample("val", 100)
    paths = [*files.values()]
    print("| | One photo, from a cold command | Each further one | Peak memory |")
    for name, command, count in (("psnoc", OURS, len(paths)), ("`generate`", (sys.executable, "-c", PLAIN), 4)):
        whole = run(command, paths[:count])  # first, so that the weights are in the page cache
        cold = statistics.median(run(command, paths[:1]).seconds for _ in range(repeats))
        further = (whole.seconds - cold) / (count - 1)
        print(f"| {name} | {cold:.1f} s | {further:.2f} s | {whole.gigabytes:.2f} GB |", flush=True)
        if command == OURS:
            captions = {key: row["caption"] for key, row in by_id(whole, files).items()}
    print(f"psnoc's CIDEr is {score_captions(captions, references, java=False)['cider']:.1f}.")


if __name__ == "__main__":
    main()
