"""How long the review app takes to answer, in Chromium, with 20,000 and with 200,000 pairs.

    python benchmarks/review_latency.py [PAIRS...]

A time runs from the key going down to the frame that shows the answer with the pictures in sight. The pairs are copies
of a few generated ones, each with its own file and boxes, so that no picture comes from a cache. A tenth have verdicts.
"""

import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from synth.core import events
from synth.demo.scenes import draw_dataset
from synth.generation.generate import generate
from synth.intake.creation import init_workspace
from synth.pairs.records import Pair
from synth.review.audit import Audit
from synth.terminal import output
from synth.workspace import Workspace

SAMPLE = Path(__file__).resolve().parents[2] / "shared" / "coco-sample"
BATCH = 5000
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

STOPWATCH = """panel => {
    window.times = [];
    let pressed;
    window.addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    const first = () => panel.querySelector("[data-pair]")?.dataset.pair;
    let shown = first();
    new MutationObserver(async () => {
        if (!pressed || shown === (shown = first())) return;
        const from = pressed;
        pressed = null;
        const inSight = (image) => image.getBoundingClientRect().top < innerHeight;
        await Promise.all([...panel.querySelectorAll("img")].filter(inSight).map((image) => image.decode()));
        requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - from)));
    }).observe(panel, { attributeFilter: ["data-pair"], childList: true, subtree: true });
}"""


def make_workspace(folder: Path) -> tuple[Workspace, list[Pair]]:
    (folder / "workspace").mkdir()
    if SAMPLE.is_dir():
        workspace = init_workspace(folder / "workspace", SAMPLE, SAMPLE / "splits", preset="small")
    else:
        drawn = draw_dataset(folder / "drawn", photos=200)
        workspace = init_workspace(folder / "workspace", drawn.coco, drawn.splits, drawn.novel, preset="demo")
    generate(workspace, k=12, recipe="paper", workers=1)
    templates = [entry.pair for entry in workspace.pairs.pairs()]
    workspace.pairs.open_set("copies", "paper", 0, {})
    (workspace.root / "copies").mkdir()
    return workspace, templates


def grow(workspace: Workspace, templates: list[Pair], start: int, stop: int) -> None:
    chance = random.Random(start)

    def copy(number: int) -> Pair:
        pair, nudge = templates[number % len(templates)], number * 1e-6
        image = f"copies/{number}.jpg"
        os.link(f"{workspace.root}/{pair.image}", f"{workspace.root}/{image}")
        pastes = tuple(
            replace(
                paste,
                replaced=paste.replaced._replace(x=paste.replaced.x + nudge),
                donor_box=paste.donor_box._replace(x=paste.donor_box.x + nudge),
            )
            for paste in pair.pastes
        )
        pair_id = f"{chance.getrandbits(64):016x}"
        return replace(pair, id=pair_id, image=image, pastes=pastes, boxes=(), noise=chance.random())

    for first in events.track(range(start, stop, BATCH), f"Copying up to {stop:,} pairs"):
        batch = [(number, copy(number)) for number in range(first, min(stop, first + BATCH))]
        workspace.pairs.add(None, batch)
        workspace.pairs.accept([pair.id for _, pair in batch[::20]])
        workspace.pairs.flag([pair.id for _, pair in batch[10::20]], "other")


def open_page(page: Page, address: str, view: str) -> None:
    page.goto(address)
    page.locator(f".panel[data-ready] {view}").wait_for()


def times_of(page: Page, keys: list[str]) -> list[float]:
    page.locator(".panel").evaluate(STOPWATCH)
    for count, key in enumerate(keys, 1):
        page.keyboard.press(key)
        page.wait_for_function(f"times.length == {count}", polling=100)
        page.locator(".panel[data-ready]").wait_for()
    return page.evaluate("times")


def measure(workspace: Workspace, page: Page) -> dict[str, list[float]]:
    command = [sys.executable, "-m", "synth", "review", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, cwd=workspace.root, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            started = time.perf_counter()
            open_page(page, f"{address}?view=inspect", ".inspect")
            times = {"first page after start": [1000 * (time.perf_counter() - started)]}
            times["verdict to next pair"] = times_of(page, list("a3a1" * 8))
            open_page(page, f"{address}?view=gallery", ".gallery")
            times["gallery page"] = times_of(page, ["ArrowRight"] * 7)
            open_page(page, f"{address}?view=gallery&status=unreviewed&words=with&page=20", ".gallery")
            times["gallery page, word search"] = times_of(page, ["ArrowRight"] * 5)
            Audit(workspace.pairs).start()
            open_page(page, f"{address}?view=audit", ".inspect")
            times["audit verdict to next pair"] = times_of(page, list("aa3" * 3))
        finally:
            page.goto("about:blank")
            server.kill()
    return times


def main(sizes: list[int]) -> None:
    if (chromium := shutil.which("chromium")) is None:
        sys.exit("There is no chromium on PATH. Install it.")
    photos = "coco-sample" if SAMPLE.is_dir() else "drawn"
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        workspace, templates = make_workspace(Path(folder))
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(60_000)
        for start, size in zip([0, *sizes], sizes, strict=False):
            grow(workspace, templates, start, size)
            rows = [
                (what, len(times), round(statistics.median(times)), round(max(times)))
                for what, times in measure(workspace, page).items()
            ]
            output.print_table(("What", "Times", "Median ms", "Slowest ms"), rows, f"{size:,} pairs, {photos} photos")


if __name__ == "__main__":
    main(sorted(map(int, sys.argv[1:])) or [20_000, 200_000])
