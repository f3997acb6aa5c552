"""The process in which `captioner.metrics.java` runs one of pycocoevalcap's Java scorers."""

import json
import os
import sys
from pathlib import Path

import numpy as np

from captioner.metrics.bootstrap import resampled_means, resampled_sums
from captioner.metrics.cider import Floats
from captioner.metrics.java import Subset

# SPICE's cache reaches into these by reflection. Java 8, which allows that anyway, ignores JDK_JAVA_OPTIONS.
OPENED_PACKAGES = ("lang", "math", "util", "util.concurrent", "net", "text")


def meteor_scores(subsets: list[Subset], resamples: int) -> list[Floats]:
    """METEOR is not a mean over photos: Java turns summed statistics into a score."""
    from pycocoevalcap.meteor.meteor import Meteor

    scorer = Meteor()
    statistics_of = scorer._stat
    scorer._stat = lambda line, _: line  # from here on, compute_score is given statistics in place of captions
    results = []
    try:
        for subset in subsets:
            references, captions = _as_text(subset)
            lines = [statistics_of(captions[photo][0], references[photo]) for photo in captions]
            statistics = np.array([line.split() for line in lines], np.float64)
            # METEOR leaves the one chunk of a caption that matches in full out of the sum.
            lengths, chunks, matches = statistics[:, :2], statistics[:, -3], statistics[:, -2:]
            chunks[(chunks == 1) & (lengths == matches).all(axis=1)] = 0
            sums = {row: [" ".join(map(str, sums))] for row, sums in enumerate(resampled_sums(statistics, resamples))}
            results.append(np.array(scorer.compute_score(sums, sums)[1]))
    except (OSError, ValueError, IndexError) as error:
        scorer.meteor_p.kill()
        print(scorer.meteor_p.stderr.read().decode(errors="replace") or error, file=sys.stderr, flush=True)
        os._exit(1)  # the scorer's destructor would wait for ever on the lock that compute_score still holds
    return results


def spice_scores(subsets: list[Subset], resamples: int, scratch: Path) -> list[Floats]:
    from pycocoevalcap.spice import spice

    opens = " ".join(f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in OPENED_PACKAGES)
    os.environ["JDK_JAVA_OPTIONS"] = f"{os.environ.get('JDK_JAVA_OPTIONS', '')} {opens}"
    spice.get_stanford_models = lambda: None
    spice.TEMP_DIR, spice.CACHE_DIR = str(scratch / "tmp"), str(scratch / "cache")  # by default, in site-packages
    scored = (spice.Spice().compute_score(*_as_text(subset))[1] for subset in subsets)
    return [resampled_means(np.nan_to_num([photo["All"]["f"] for photo in photos]), resamples) for photos in scored]


def _as_text(subset: Subset) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
    captions, references = subset
    return (
        {photo: [" ".join(reference) for reference in each] for photo, each in enumerate(references)},
        {photo: [" ".join(caption)] for photo, caption in enumerate(captions)},
    )


def main(request_path: Path, answer_path: Path) -> None:
    request = json.loads(request_path.read_text())
    if request["metric"] == "meteor":
        results = meteor_scores(request["subsets"], request["resamples"])
    else:
        results = spice_scores(request["subsets"], request["resamples"], request_path.parent)
    answer_path.write_text(json.dumps([scores.tolist() for scores in results]))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
