"""Time rewriting, and learning context from as many captions as full COCO pairs. Run: python benchmarks/rewriting.py"""

import itertools
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from synth.data.records import PhotoId
from synth.rewriting.learned import LearnedContext
from synth.rewriting.rewriter import Rewriter
from synth.settings import PAPER_NOVEL_OBJECTS
from synth.words.lexicon import Lexicon

PAIRED_PHOTOS = 70_194
REWRITES = 10_000
TEMPLATES = (
    "A red and white {one} sitting next to a {word} in the sun.",
    "Two people standing near some old {many} by a {word}.",
    "A man with a {word} looking at a large {one} with stripes on it.",
    "a close up of a {one} on the tracks near a {word}",
)


@contextmanager
def timed(what: str, captions: int = 0) -> Iterator[None]:
    start = time.process_time()
    yield
    seconds = time.process_time() - start
    print(f"{what}: {seconds / captions * 1e3:.2f} ms a caption" if captions else f"{what}: {seconds:.2f} s")


def main() -> None:
    rng, lexicon = random.Random(0), Lexicon.load()
    swaps = [(candidate, novel) for novel in PAPER_NOVEL_OBJECTS for candidate in lexicon.entry(novel).candidates]

    def caption(name: str) -> str:
        entry = lexicon.entry(name)
        return rng.choice(TEMPLATES).format(one=entry.singular, many=entry.plural, word=f"w{rng.randrange(20_000)}")

    names = lexicon.names()
    captions: dict[PhotoId, list[str]] = {
        photo: [caption(rng.choice(names)) for _ in range(5)] for photo in range(PAIRED_PHOTOS)
    }
    print("All times are CPU time.")
    with tempfile.TemporaryDirectory() as folder:
        for state in ("first time", "cached"):
            with timed(f"Context of {5 * PAIRED_PHOTOS:,} captions, {state}"):
                context = LearnedContext.cached(captions, Path(folder))
    requests = [(caption(swap[0]), *swap) for swap in itertools.islice(itertools.cycle(swaps), REWRITES)]
    clean, paper = Rewriter(lexicon, "clean", context), Rewriter(lexicon, "paper")
    with timed(f"Looking up {len(swaps)} candidates"):
        for request in requests[: len(swaps)]:
            clean.rewrite(*request)
    for rewriter in (clean, paper):
        with timed(f"Recipe {rewriter.recipe}", REWRITES):
            results = [rewriter.rewrite(*request) for request in requests]
    with timed("Signals", REWRITES):
        for (source, candidate, novel), result in zip(requests, results, strict=True):
            clean.signals(source, result.caption or source, candidate, novel)


if __name__ == "__main__":
    main()
