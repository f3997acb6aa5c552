"""The judge of pairs, against transformers' own SigLIP on the CPU, and beside one call of it for each picture."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch
import transformers
from PIL import Image

from benchmarks.gpu_check import random_models
from benchmarks.gpu_check.setup import Setup, line_of
from benchmarks.gpu_check.table import Line
from synth.quality.judge import DONORS_PER_BATCH
from synth.vision.matching import Matcher


def check(setup: Setup) -> Iterator[Line]:
    random_models.siglip(folder := setup.folder / "siglip", setup.captions, setup.tiny)
    pictures = [*map(Image.fromarray, setup.photos(4 if setup.tiny else 64))]
    questions = [(picture, setup.captions[5 * number :][:5]) for number, picture in enumerate(pictures)]
    processor = transformers.SiglipImageProcessor()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.SiglipModel.from_pretrained(folder)

    @torch.inference_mode()
    def plain(picture: Image.Image, texts: list[str]) -> list[float]:
        tokens = tokenizer([text.lower() for text in texts], padding="max_length", max_length=64, return_tensors="pt")
        inputs = tokens["input_ids"], processor(picture, return_tensors="pt")["pixel_values"]
        return network(*(each.to(network.device) for each in inputs)).logits_per_image[0].tolist()

    def ours() -> list[list[float]]:
        empty_cache = Path(tempfile.mkdtemp(dir=setup.folder))
        matcher, size = Matcher(str(folder), str(setup.device), empty_cache), DONORS_PER_BATCH
        return [
            odds for at in range(0, len(questions), size) for odds in matcher.log_odds_of(questions[at : at + size])
        ]

    expected = [plain(*question) for question in questions[:4]]
    yield line_of("Log-odds", torch.tensor(expected), {"fp32": torch.tensor(ours()[:4])})
    network.to(setup.device)
    slow, quick = setup.timed(lambda: [plain(*question) for question in questions], ours)
    yield Line(f"{len(questions)} pictures with five captions each", plain=slow, ours=quick)
