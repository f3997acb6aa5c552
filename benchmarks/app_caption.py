"""Seconds from dropping a photo on the app's Captions page to reading its caption, in Chromium.

One name is taught first, through the app. Then photos of it and of other things are dropped, one at a time.
The first also pays for loading the captioner.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

SHARED = Path(__file__).resolve().parents[2] / "shared"
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# A sitecustomize.py, since the app starts its worker by itself.
WITHOUT_BF16 = """import sys
if "review_app.worker" in sys.orig_argv:
    import synth.core.hardware as hardware
    hardware.has_fast_bf16 = lambda device: False
"""


def drop(page: Page, *photos: Path) -> None:
    page.locator(".panel[data-ready] input[type=file][accept]").set_input_files(photos)


def measure(page: Page, address: str, shared: Path, count: int) -> list[float]:
    page.goto(f"{address}?view=teach")
    drop(page, *(shared / "subjects/teach/dog2").iterdir())
    page.get_by_label("Name", exact=True).fill("Mochi")
    page.get_by_role("button", name="Teach", exact=True).click()
    page.get_by_role("link", name="Caption your photos").click()

    own, others = sorted((shared / "subjects/test/dog2").iterdir()), sorted((shared / "coco-sample/images").iterdir())
    times = []
    for photo in [others[0], *own, *others[1:]][:count]:
        page.locator(".panel[data-ready] .album:not(:has(.running))").wait_for()
        started = time.perf_counter()
        drop(page, photo)
        caption = page.locator(f".photo[data-id='{photo.name}'] .said").element_handle()
        times.append(time.perf_counter() - started)
        print(f"{times[-1]:5.1f} s  {caption.inner_text()}", flush=True)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--photos", type=int, choices=range(2, 25), default=8, help="one page holds 24")
    parser.add_argument("--no-bf16", action="store_true", help="run as a CPU without bf16 does")
    options = parser.parse_args()
    if (chromium := shutil.which("chromium")) is None:
        sys.exit("There is no chromium on PATH. Install it.")
    command = [sys.executable, "-m", "synth", "review", "--no-browser", "--port", "0"]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        Path(folder, "sitecustomize.py").write_text(WITHOUT_BF16 * options.no_bf16, encoding="utf-8")
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([folder, *sys.path[1:]])}
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)
        try:
            page = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS).new_page()
            page.set_default_timeout(600_000)
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            first, *rest = measure(page, address, options.shared, options.photos)
        finally:
            server.terminate()
            server.communicate()
    print(f"First photo: {first:.1f} s")
    print(f"From the second on: median {statistics.median(rest):.1f} s, slowest {max(rest):.1f} s")


if __name__ == "__main__":
    main()
