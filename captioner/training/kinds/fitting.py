"""What comes before steering: the probes, and a token for each word that the model cannot spell."""

import torch

from captioner.families.model import Model
from captioner.training.corpus import Corpus
from captioner.training.pseudo_labels import PseudoLabels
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


def add_kinds_words(model: Model, corpus: Corpus, labels: PseudoLabels) -> None:
    """Their embeddings are not trained, so a resumed step gets the same ones again."""
    texts = [(pair.row, text) for pair in corpus.synthetic for text in pair.captions]
    texts += [(photo.row, model.tokenizer.text(own[0])) for photo, own in zip(corpus.partial, labels)]  # noqa: B905
    forms = [form for own in model.novel.values() for form in own]
    paired = [text for photo in corpus.paired for text in photo.captions]
    model.prepare_to_learn(forms, [(corpus.features[row], text) for row, text in texts], paired)
