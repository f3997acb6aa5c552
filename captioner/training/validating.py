"""Scores a model on the validation photos and the added kinds' kept photos, in the terms of the checkpoint rule."""

from collections.abc import Mapping

import numpy as np

from captioner.decoding.captions import describe
from captioner.families.model import Model
from captioner.metrics.naming import NamingCounts, classes_named
from captioner.metrics.report import score_split
from captioner.training.corpus import Corpus
from captioner.training.runs import Validation
from captioner.training.tallies import Tally, findings, macro_f1, references_of, tally
from synth.core import events
from synth.data.catalog import Catalog
from synth.data.problems import counted
from synth.data.records import PhotoId

FEWEST_TO_DECIDE = 5  # out-of-domain photos
VALIDATING = "Validating"


def validate(step: str, model: Model, corpus: Corpus, iteration: int) -> Validation:
    catalog, rows = corpus.catalog, corpus.val_rows | corpus.kept_rows
    references = {key: texts for key, texts in references_of(catalog, "val").items() if key in corpus.val_rows}
    if not references and (step == "step1" or not catalog.added()):
        return Validation(iteration=iteration, cider=0, f1=0)  # all tie, and the last wins
    said = dict(zip(rows, describe(model, [corpus.features[row] for row in rows.values()], VALIDATING), strict=True))
    cider, f1, inside = _scores(step, model, catalog, said, references) if references else (0.0, 0.0, None)
    tallies: dict[str, Tally] = {}
    if step != "step1":
        tallies = tally(catalog, "val", said)
    if catalog.added() and tallies:
        # Probes leave other captions nearly as they were, so their CIDEr would choose by noise.
        cider, f1 = 0.0 if model.probes else cider, macro_f1(tallies)
        added = {name: tallies[name] for name in catalog.added()}
        events.note("\n  ".join([f"Iteration {iteration:,}, validation: F1 {f1:.1f}", *findings(catalog, added)]))
    elif inside is not None:
        compared = "" if step == "step1" else f"CIDEr {cider:.1f}, F1 {f1:.1f}, "
        events.note(f"Iteration {iteration:,}, validation: {compared}in-domain CIDEr {inside:.1f}")
    return Validation(iteration=iteration, cider=cider, f1=f1, in_domain_cider=inside, tallies=tallies)


def _scores(
    step: str, model: Model, catalog: Catalog, said: Mapping[PhotoId, str], references: Mapping[PhotoId, list[str]]
) -> tuple[float, float, float | None]:
    """The CIDEr and F1 to compare, and the in-domain CIDEr."""
    novel = catalog.f1_matcher()
    novel_photos = catalog.out_of_domain("val") & references.keys()
    report = score_split({key: said[key] for key in references}, references, novel_photos, novel)
    outside, inside = report["out_of_domain"], report["in_domain"]["cider"]
    if step == "step1" and not model.read_held_out_captions:
        return inside or 0.0, 0.0, inside
    if len(novel_photos) >= FEWEST_TO_DECIDE or inside is None:
        return outside["cider"] or 0, outside["f1"] or 0, inside
    if novel_photos and not catalog.added():
        events.note(
            f"{counted(len(novel_photos), 'out-of-domain validation photo')} cannot choose a checkpoint. "
            "In-domain CIDEr does, with F1 by the boxes of all validation photos."
        )
    labels = catalog.labels("val")
    positive = np.array([[name in labels.get(key, ()) for name in novel.forms] for key in said], dtype=bool)
    named = classes_named([[text] for text in said.values()], novel)
    return inside, 100 * float(NamingCounts.of(named, positive).macro_f1[0]), inside
