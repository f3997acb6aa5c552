"""Scores a model on the validation photos, in the terms that the checkpoint rule compares."""

import numpy as np

from captioner.decoding.captions import describe
from captioner.families.model import Model
from captioner.metrics.naming import NamingCounts, classes_named
from captioner.metrics.report import score_split
from captioner.training.corpus import Corpus
from captioner.training.runs import Validation
from synth.core import events
from synth.data.problems import counted

FEWEST_TO_DECIDE = 5  # out-of-domain photos
VALIDATING = "Validating"


def validate(step: str, model: Model, corpus: Corpus, iteration: int) -> Validation:
    catalog = corpus.catalog
    references = {key: texts for key, texts in catalog.captions("val").items() if texts and key in corpus.val_rows}
    if not references:
        return Validation(iteration=iteration, cider=0, f1=0)  # all tie, and the last wins
    captions = describe(model, [corpus.features[row] for row in corpus.val_rows.values()], VALIDATING)
    predictions = dict(zip(corpus.val_rows, captions, strict=True))
    novel = catalog.f1_matcher()
    novel_photos = catalog.out_of_domain("val") & references.keys()
    report = score_split({key: predictions[key] for key in references}, references, novel_photos, novel)
    outside, inside = report["out_of_domain"], report["in_domain"]["cider"]
    if step == "step1" and not model.read_held_out_captions:
        cider, f1 = inside or 0.0, 0.0
    elif len(novel_photos) >= FEWEST_TO_DECIDE or inside is None:
        cider, f1 = outside["cider"] or 0, outside["f1"] or 0
    else:
        if novel_photos:
            events.note(
                f"{counted(len(novel_photos), 'out-of-domain validation photo')} cannot choose a checkpoint. "
                "In-domain CIDEr does, with F1 by the boxes of all validation photos."
            )
        labels = catalog.labels("val")
        positive = np.array([[name in labels.get(key, ()) for name in novel.forms] for key in predictions], dtype=bool)
        by_labels = float(NamingCounts.of(classes_named([[text] for text in captions], novel), positive).macro_f1[0])
        cider, f1 = inside or 0, 100 * by_labels
    if inside is not None:
        compared = "" if step == "step1" else f"CIDEr {cider:.1f}, F1 {f1:.1f}, "
        events.note(f"Iteration {iteration:,}, validation: {compared}in-domain CIDEr {inside:.1f}")
    return Validation(iteration=iteration, cider=cider, f1=f1, in_domain_cider=inside)
