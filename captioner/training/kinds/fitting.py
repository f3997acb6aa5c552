"""Which photos the probes are fitted on."""

import torch

from captioner.families.model import Model
from captioner.training.corpus import Corpus
from synth.core.errors import Remedy, UserError


def fit_probes(model: Model, corpus: Corpus) -> None:
    """The partial photos show their kinds. The paired ones show none, unless a box or a person's caption says so."""
    catalog, names = corpus.catalog, sorted({name for photo in corpus.partial for name in photo.labels})
    novel, generated = catalog.lexicon.matcher(model.novel), catalog.generated_captions()
    boxed = catalog.labels("paired")
    others = [
        photo
        for photo in corpus.paired
        if photo.id not in boxed and (photo.id in generated or not novel.named(*photo.captions))
    ]
    if not others:
        raise UserError(
            "Every paired photo shows one of the kinds.",
            Remedy("Add photos of other things: `synth add --library`.", "library"),
        )
    labels = [[name in photo.labels for name in names] for photo in corpus.partial]
    rows = [*(photo.row for photo in corpus.partial), *(photo.row for photo in others)]
    targets = torch.cat([torch.tensor(labels).float(), torch.zeros(len(others), len(names))])
    model.fit_probes(names, [corpus.features[row] for row in rows], targets)
