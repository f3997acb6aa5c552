"""The CIDEr-D reward against pycocoevalcap's, on the same tokens and document frequencies.

    python benchmarks/cider_reward.py [--photos 80000]

The captions are random, with word frequencies that follow Zipf's law. They share fewer n-grams than real ones do,
so the tables are larger than COCO's. Both sides have their document frequencies ready before the clock starts.
"""

import argparse
import resource
import time
from collections import Counter, defaultdict

import numpy as np
from pycocoevalcap.cider.cider_scorer import CiderScorer, precook

from captioner.metrics.cider import CiderReward

WORDS, REFERENCES, LONGEST = 10_000, 5, 20
BATCH, SAMPLES = 100, 5
REPEATS = 7
TARGET, TOLERANCE = 20, 1e-4


def random_references(generator: np.random.Generator, photos: int) -> list[list[list[int]]]:
    shares = 1 / np.arange(1, WORDS + 1)
    words = generator.choice(np.arange(WORDS), (photos, REFERENCES, 14), p=shares / shares.sum())
    lengths = generator.integers(9, 15, (photos, REFERENCES))
    ids = list(range(WORDS))  # one object a word, as a vocabulary gives
    return [
        [[ids[word] for word in caption[:length].tolist()] for caption, length in zip(*photo, strict=True)]
        for photo in zip(words, lengths, strict=True)
    ]


def random_batch(generator: np.random.Generator, references: list) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Five samples for each of 100 photos: a reference with a third of its words changed."""
    photos = np.repeat(generator.choice(len(references), BATCH, replace=False), SAMPLES)
    tokens = generator.integers(WORDS, size=(len(photos), LONGEST))
    lengths = np.zeros(len(photos), np.int64)
    for row, photo in enumerate(photos):
        source = references[photo][generator.integers(REFERENCES)]
        lengths[row] = len(source)
        tokens[row, : len(source)] = np.where(generator.random(len(source)) < 1 / 3, tokens[row, : len(source)], source)
    return photos, tokens, lengths


def as_text(caption: list[int]) -> str:
    return " ".join(map(str, caption))


def document_frequencies(references: list, texts: list[str]) -> defaultdict:
    """Counted over all photos, but kept only for the n-grams of `texts`: the whole table takes gigabytes."""
    wanted = {tuple(map(int, gram)) for text in texts for gram in precook(text)}
    counts: Counter = Counter()
    for photo in references:
        grams = (zip(*(c[i:] for i in range(n)), strict=False) for c in photo for n in range(1, 5))
        counts.update(wanted.intersection(gram for order in grams for gram in order))
    return defaultdict(float, {tuple(map(str, gram)): count for gram, count in counts.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--photos", type=int, default=80_000)
    generator = np.random.default_rng(0)
    references = random_references(generator, parser.parse_args().photos)

    started = time.process_time()
    reward = CiderReward(references)
    building = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"Tables for {len(references):,} photos: {building:.1f} s, and {peak:.2f} GiB at the process's peak")

    batches = [random_batch(generator, references) for _ in range(REPEATS)]
    texts = [
        [(as_text(row[:length]), [*map(as_text, references[photo])]) for photo, row, length in zip(*batch, strict=True)]
        for batch in batches
    ]
    frequencies = document_frequencies(references, [t for rows in texts for text, rs in rows for t in (text, *rs)])
    ours, theirs, difference = [], [], 0.0
    for batch, rows in zip(batches, texts, strict=True):
        captions = [row[:length].tolist() for _, row, length in zip(*batch, strict=True)]
        started = time.process_time()
        scores = reward.score(captions, batch[0])
        ours.append(time.process_time() - started)

        started = time.process_time()
        scorer = CiderScorer()
        for row in rows:
            scorer += row
        scorer.document_frequency = frequencies
        scorer.crefs += [[]] * (len(references) - len(rows))  # it takes the corpus's size from this list
        expected = scorer.compute_cider()
        theirs.append(time.process_time() - started)
        difference = max(difference, np.abs(scores - expected).max())

    ratio = np.median(theirs) / np.median(ours)
    print(f"{BATCH * SAMPLES} captions, median CPU time of {REPEATS} batches:")
    print(f"  pycocoevalcap  {1000 * np.median(theirs):7.1f} ms")
    print(f"  CiderReward    {1000 * np.median(ours):7.1f} ms   {ratio:.0f}× (target {TARGET}×)")
    print(f"  largest difference {difference:.1e} (target {TOLERANCE:.0e})")
    if ratio < TARGET or difference > TOLERANCE:
        raise SystemExit("A target was missed.")


if __name__ == "__main__":
    main()
