"""Seconds to teach a name, to correct it and to caption a photo, each as a command of its own, start-up included."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
WITHOUT_BF16 = "import synth.core.hardware as hardware; hardware.has_fast_bf16 = lambda device: False; "


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--photos", type=int, default=64, help="to caption; three of them show the subject")
    parser.add_argument("--no-bf16", action="store_true", help="run as a CPU without bf16 does")
    options = parser.parse_args()
    program = WITHOUT_BF16 * options.no_bf16 + "from captioner.cli import main; main()"
    subjects, photos = options.shared / "subjects/teach", sorted((options.shared / "coco-sample/images").iterdir())

    def seconds(*arguments):
        start = time.monotonic()
        command, unused_index = [sys.executable, "-c", program, *arguments], os.environ | {"XDG_DATA_HOME": folder}
        subprocess.run(command, cwd=folder, env=unused_index, check=True, capture_output=True)
        return time.monotonic() - start

    with tempfile.TemporaryDirectory() as folder:
        print(f"Teaching: {seconds('teach', 'Mochi', '--photos', subjects / 'dog2'):.1f} s")
        print(f"A correction: {seconds('teach', 'Mochi', '--not', subjects / 'dog/00.jpg'):.1f} s")
        taken = seconds("caption", subjects / "dog2", *photos[: options.photos - 3], "--out", "captions.csv")
        print(f"Captioning: {taken / options.photos:.2f} s a photo")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20:.1f} GB")


if __name__ == "__main__":
    main()
