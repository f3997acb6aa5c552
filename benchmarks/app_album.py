"""Milliseconds from a press on the app's Captions page to its painted answer, in Chromium, with many photos.

The photos are small and all differ. Their captions are COCO's, put straight into the index, so no model runs.
"""

import argparse
import io
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.app_caption import CHROMIUM_FLAGS, SHARED
from captioner import Captioner
from captioner.index.store import Index
from captioner.library.descriptions import LastDescription
from synth.terminal import output
from synth.workspace import Workspace, make_if_absent

# From a key or an input to the frame after the page's rows have changed.
STOPWATCH = """panel => {
    const rows = () => panel.querySelector(".photos").textContent + panel.querySelectorAll(".photo textarea").length;
    window.watch = () => {
        let [before, start] = [rows(), null];
        window.took = null;
        for (const name of ["keydown", "input"])
            document.addEventListener(name, (event) => { start ??= event.timeStamp; }, { once: true, capture: true });
        const check = () => rows() === before
            ? requestAnimationFrame(check) : setTimeout(() => { window.took = performance.now() - start; });
        check();
    };
}"""


def fill(root, count, shared):
    annotations = json.loads(min((shared / "coco-sample").rglob("captions*.json")).read_bytes())["annotations"]
    Image.effect_mandelbrot((96, 72), (-2, -1, 1, 1), 30).save(jpeg := io.BytesIO(), "JPEG")
    with Index.opened(root) as index:
        source = Captioner.for_workspace(Workspace.open(root)).describer(index).source()
        for number, annotation in zip(range(count), cycle(annotations)):
            (path := root / f"photos/{number // 500}/{number}.jpg").parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(jpeg.getvalue() + b"%d" % number)
            last = LastDescription(f"{annotation['caption']} {number}", doubtful=number % 10 == 0, source=source)
            index.put(index.photo(str(path)), "last description", "", json.dumps(last))


def measure(page, address, root):
    times = defaultdict(list)

    def timed(title, action):
        page.locator(".panel[data-ready]").wait_for()
        page.evaluate("watch()")
        action()
        times[title].append(page.wait_for_function("took", polling=100).json_value())

    page.goto(f"{address}?view=teach")
    page.locator(".panel[data-ready]").wait_for()
    started = time.perf_counter()
    page.goto(f"{address}?view=captions&folder={root / 'photos'}")
    page.locator(".photo").first.wait_for()
    times["load the page, the first time"].append(1000 * (time.perf_counter() - started))
    page.locator(".panel").evaluate(STOPWATCH)
    for _ in range(9):
        timed("next page", lambda: page.keyboard.press("ArrowRight"))
    for number in range(9):
        page.locator(".said").nth(number).click()
        page.keyboard.type(" Edited.")
        timed("save an edit", lambda: page.keyboard.press("Enter"))
    for shown in ("edited", "doubtful", "edited", "") * 2:
        timed("filter", lambda shown=shown: page.get_by_label("Show").select_option(shown))
    for words in ("dog", "a man", "red bus", "kitchen", "table", "pizza", "on the"):
        timed("search, from the last letter", lambda words=words: page.get_by_label("Words").fill(words))
    for label in ("A table", ".txt files", "XMP sidecars"):
        page.get_by_role("button", name="Export…").click()
        page.get_by_label(label).check()
        started = time.perf_counter()
        with page.expect_download():
            page.get_by_role("button", name="Download").click()
        times[f"download {label}"].append(1000 * (time.perf_counter() - started))
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=20_000)
    parser.add_argument("--shared", type=Path, default=SHARED)
    options = parser.parse_args()
    if (chromium := shutil.which("chromium")) is None:
        sys.exit("There is no chromium on PATH. Install it.")
    command = [sys.executable, "-m", "synth", "review", "--no-browser", "--port", "0"]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        make_if_absent(root := Path(folder).resolve())
        os.environ["XDG_DATA_HOME"] = str(root / ".user")
        fill(root, options.photos, options.shared)
        with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
            try:
                page = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS).new_page()
                page.set_default_timeout(60_000)
                times = measure(page, re.search(r"http://\S+", server.stdout.readline())[0], root)
            finally:
                server.kill()
    rows = [(what, len(each), round(statistics.median(each)), round(max(each))) for what, each in times.items()]
    output.print_table(("What", "Times", "Median ms", "Slowest ms"), rows, f"{options.photos:,} photos")


if __name__ == "__main__":
    main()
