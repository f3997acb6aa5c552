"""Scores of many models on one split, all on the same resamples of its photos, so that differences are paired."""

from collections.abc import Sequence

import numpy as np

from captioner.decoding.endings import ends_badly
from captioner.experiments.plans import Split
from captioner.metrics.bootstrap import resampled_means
from captioner.metrics.cider import Floats
from captioner.metrics.java import Subset
from captioner.metrics.naming import NamingCounts, classes_named
from captioner.metrics.report import Predictions, score_subsets, tokenised
from captioner.training.evaluation import RESAMPLES
from synth.core import events
from synth.data.catalog import Catalog

Scores = dict[str, Floats]  # by metric, ×100: the score, and then that of each resample


def score_models(
    catalog: Catalog, split: Split, models: Sequence[Predictions], java: bool
) -> tuple[list[Scores], dict[str, str]]:
    """Each model's scores, and why any Java metric could not run."""
    novel = catalog.f1_matcher()
    references = {key: texts for key, texts in catalog.captions(split).items() if all(key in said for said in models)}
    outside = catalog.out_of_domain(split)
    domains = {"out": [k for k in references if k in outside], "in": [k for k in references if k not in outside]}
    positive = classes_named(list(references.values()), novel)
    scored: list[Scores] = []
    subsets: dict[tuple[int, str], Subset] = {}
    for number, said in enumerate(events.track(models, "Scoring")):
        counts = NamingCounts.of(classes_named([[said[key]] for key in references], novel), positive, RESAMPLES)
        endings = np.array([ends_badly(said[key]) for key in references], np.float64)
        bad_endings = resampled_means(endings, RESAMPLES)
        scored.append({"f1": counts.macro_f1, "micro_f1": counts.micro_f1, "bad_endings": bad_endings})
        subsets |= {(number, domain): tokenised(ids, said, references) for domain, ids in domains.items() if ids}

    by_subset, unavailable = score_subsets(subsets, RESAMPLES, java)
    for (number, domain), scores in by_subset.items():
        scored[number] |= {f"{domain}_{metric}": values for metric, values in scores.items()}
    percentages = [{metric: 100 * values for metric, values in scores.items()} for scores in scored]
    return percentages, unavailable if java else {}
