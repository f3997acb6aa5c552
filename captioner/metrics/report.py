"""Scores as JSON-ready reports. Every score is ×100, and None where it cannot be computed."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import Any, TypeVar

from captioner.metrics.bootstrap import interval, resampled_means
from captioner.metrics.cider import Floats
from captioner.metrics.java import JAVA_METRICS, MetricUnavailable, Subset, java_scores
from captioner.metrics.naming import NamingCounts, classes_named
from captioner.metrics.overlap import bleu4, cider_by_photo, rouge_l
from captioner.metrics.tokens import scoring_tokens
from synth.core import events
from synth.core.errors import UserError
from synth.data.problems import listed
from synth.data.records import PhotoId
from synth.words.naming import NameMatcher

Key = TypeVar("Key")
Predictions = Mapping[PhotoId, str]
References = Mapping[PhotoId, Sequence[str]]
DOMAINS = ("out_of_domain", "in_domain")
ONE_PHOTO = "CIDEr needs a corpus: it weighs words by how many photos' references use them, so one photo scores 0."


def score_split(
    predictions: Predictions,
    references: References,
    out_of_domain: Collection[PhotoId],
    novel: NameMatcher,
    *,
    java: bool = False,
    resamples: int = 0,
) -> dict[str, Any]:
    """The paper's table for one split. Every photo that has a reference must have a prediction."""
    references = _without_blanks(references)
    if missing := [photo for photo in references if photo not in predictions]:
        raise UserError(f"There is no caption for {listed_photos(missing)}. Caption every photo of the split.")
    outside = set(out_of_domain)
    photos = {
        "out_of_domain": [photo for photo in references if photo in outside],
        "in_domain": [photo for photo in references if photo not in outside],
    }
    subsets = {domain: tokenised(ids, predictions, references) for domain, ids in photos.items() if ids}
    scored, unavailable = score_subsets(subsets, resamples, java)
    scores = {domain: dict.fromkeys(("cider", *JAVA_METRICS)) | scored.get(domain, {}) for domain in DOMAINS}

    named = classes_named([[predictions[photo]] for photo in references], novel)
    counts = NamingCounts.of(named, classes_named(list(references.values()), novel), resamples if references else 0)
    any_positive = counts.positive[0].any()
    scores["out_of_domain"]["f1"] = counts.macro_f1 if any_positive else None
    scores["out_of_domain"]["micro_f1"] = counts.micro_f1 if any_positive else None
    if not any_positive:
        unavailable["f1"] = "No reference caption names a novel object."
    return {
        **{domain: _domain_report(scores[domain], len(photos[domain])) for domain in DOMAINS},
        "per_class": {name: _class_report(counts, column) for column, name in enumerate(novel.forms)},
        "unavailable": unavailable,
        "warnings": [f"{name} has one photo. {ONE_PHOTO}" for name in DOMAINS if len(photos[name]) == 1],
    }


def score_captions(predictions: Predictions, references: References, *, java: bool = True) -> dict[str, Any]:
    """COCO's caption scores for the photos in `predictions`, each of which must have a reference."""
    references = _without_blanks(references)
    if not predictions:
        raise UserError("There are no captions to score.")
    if unknown := [photo for photo in predictions if photo not in references]:
        raise UserError(f"There is no reference caption for {listed_photos(unknown)}.")
    subset = tokenised(list(predictions), predictions, references)
    scored, unavailable = score_subsets({"all": subset}, 0, java)
    scores = {metric: 100 * float(values[0]) for metric, values in scored["all"].items()}
    return {
        "cider": scores["cider"],
        "bleu4": 100 * bleu4(*subset),
        "rouge_l": 100 * fmean(map(rouge_l, *subset)),
        **{metric: scores.get(metric) for metric in JAVA_METRICS},
        "photos": len(predictions),
        "unavailable": unavailable,
        "warnings": [ONE_PHOTO] if len(predictions) == 1 else [],
    }


def score_domains(
    predictions: Predictions, references: References, domains: Mapping[PhotoId, str | None], *, java: bool
) -> dict[str, dict[str, Any]]:
    """`score_captions` for each domain alone, so each has its own document frequencies."""
    by_domain: dict[str, dict[PhotoId, str]] = {}
    for photo, caption in predictions.items():
        if domain := domains.get(photo):
            by_domain.setdefault(domain, {})[photo] = caption
    return {name: score_captions(by_domain[name], references, java=java) for name in sorted(by_domain)}


def listed_photos(ids: Sequence[PhotoId]) -> str:
    return f"{'photos' if len(ids) > 1 else 'photo'} {listed(ids)}"


def _without_blanks(references: References) -> dict[PhotoId, list[str]]:
    kept = {photo: [caption for caption in captions if caption.strip()] for photo, captions in references.items()}
    return {photo: captions for photo, captions in kept.items() if captions}


def tokenised(photos: Sequence[PhotoId], predictions: Predictions, references: References) -> Subset:
    return (
        [scoring_tokens(predictions[photo]) for photo in photos],
        [[scoring_tokens(caption) for caption in references[photo]] for photo in photos],
    )


def score_subsets(
    subsets: Mapping[Key, Subset], resamples: int, java: bool
) -> tuple[dict[Key, dict[str, Floats]], dict[str, str]]:
    """Each subset's CIDEr, METEOR and SPICE with their resamples, and why any is missing. Java starts once for all."""
    scores = {key: {"cider": resampled_means(cider_by_photo(*each), resamples)} for key, each in subsets.items()}
    if not java or not subsets:
        return scores, {} if java else dict.fromkeys(JAVA_METRICS, "It was not asked for.")
    events.note("Scoring METEOR and SPICE where they can run; Java takes a while to start.")
    reasons = {}
    for metric in JAVA_METRICS:
        try:
            for key, result in zip(subsets, java_scores(metric, [*subsets.values()], resamples), strict=True):
                scores[key][metric] = result
        except MetricUnavailable as reason:
            reasons[metric] = str(reason)
    return scores, reasons


def _domain_report(scores: Mapping[str, Floats | None], photos: int) -> dict[str, Any]:
    known = {metric: 100 * values for metric, values in scores.items() if values is not None}
    return {
        **{metric: float(known[metric][0]) if metric in known else None for metric in scores},
        "photos": photos,
        "intervals": {metric: interval(values) for metric, values in known.items() if len(values) > 1},
    }


def _class_report(counts: NamingCounts, column: int) -> dict[str, Any]:
    support = int(counts.positive[0, column])
    return {
        "precision": 100 * float(counts.precision[0, column]) if counts.named[0, column] else None,
        "recall": 100 * float(counts.recall[0, column]) if support else None,
        "f1": 100 * float(counts.f1[0, column]) if support else None,
        "support": support,
    }
