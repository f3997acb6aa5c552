"""What each step trains on in one round."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from captioner.decoding.endings import BAD_ENDINGS
from captioner.families.model import Model
from captioner.families.protocol import PackingDecoder
from captioner.settings import Settings
from captioner.training.corpus import Captioned, Corpus, Labelled
from captioner.training.kinds.objective import Naming, named_captions
from captioner.training.mixture import Mixture
from captioner.training.neighbours import nearest
from captioner.training.objectives import (
    CrossEntropy,
    Objective,
    PackedCrossEntropy,
    PackedSelfCritical,
    SelfCritical,
    TokenizedCaption,
)
from captioner.training.pseudo_labels import PseudoLabels
from captioner.training.reward import Reward, Target
from captioner.training.schedules import by_probes
from synth.core import events
from synth.core.errors import Remedy, UserError


def objective_for(step: str, model: Model, corpus: Corpus, settings: Settings, labels: PseudoLabels) -> Objective:
    seed = (settings.train.seed, int(step[len("step")]))
    if step in ("step3-sol1", "step3-sol2"):
        return _self_critical(model, corpus, settings, labels, seed)
    if by_probes(step, settings):
        return _naming(model, corpus, labels, settings.step2.batch if step == "step2" else settings.step3.batch, seed)
    extra: list[Sequence[TokenizedCaption]]
    if step == "step1":
        extra, share, batch = [], None, settings.step1.batch
    elif step == "step2":
        extra, share, batch = _examples(model, corpus.synthetic), settings.step2.synthetic_share, settings.step2.batch
    else:
        places = _balanced(corpus.partial, settings.step3.balance)
        extra = [
            [TokenizedCaption(corpus.partial[place].row, caption) for caption in labels[place]] for place in places
        ]
        share, batch = settings.step3.partial_share, settings.step3.batch
        # A share of photos, as under SCST. A share of captions would change with the number of pseudo-labels.
        share = share or len(extra) / (len(extra) + len(corpus.paired))
    paired, sizes = _examples(model, corpus.paired), (model.max_tokens, model.network.end)
    if isinstance(model.network, PackingDecoder):
        photos = Mixture(paired, extra, share, batch, seed)
        return PackedCrossEntropy(corpus.features, photos, *sizes)
    return CrossEntropy(corpus.features, Mixture([*chain(*paired)], [*chain(*extra)], share, batch, seed), *sizes)


def _examples(model: Model, photos: Sequence[Captioned]) -> list[Sequence[TokenizedCaption]]:
    tracked = events.track(photos, "Tokenising captions")
    return [[TokenizedCaption(photo.row, model.tokenizer.encode(text)) for text in photo.captions] for photo in tracked]


def _naming(model: Model, corpus: Corpus, labels: PseudoLabels, batch: int, seed: Sequence[int]) -> Naming:
    """On step II's pairs, or step III's pseudo-labels."""
    assert model.probes
    kinds = model.probes.names
    texts = [(pair.row, kinds, text) for pair in corpus.synthetic for text in pair.captions]
    labelled = zip(corpus.partial, labels, strict=False)  # step II has no labels
    texts += [(photo.row, tuple(sorted(photo.labels)), model.tokenizer.text(own[0])) for photo, own in labelled]
    examples = [(row, own, model.tokenizer.encode(text)) for row, own, text in texts]  # with the words added since
    if not (captions := [each for example in examples for each in named_captions(model, *example)]):
        raise UserError(
            f"No caption to train on names {' or '.join(kinds)}.",
            Remedy("Check the pairs in `synth review`.", "review"),
        )
    return Naming(model, corpus.features, model.probes, captions, batch * len(kinds), seed)


def _self_critical(
    model: Model, corpus: Corpus, settings: Settings, labels: PseudoLabels, seed: Sequence[int]
) -> SelfCritical:
    step3, novel, boxed = settings.step3, corpus.catalog.lexicon.matcher(model.novel), corpus.catalog.labels("paired")
    # Paired captions can name a novel object: "racquet" under protocol dcc, or an object that was added later.
    paired = [
        Target(photo.row, photo.captions, present=novel.named(*photo.captions).union(boxed.get(photo.id, ())))
        for photo in corpus.paired
    ]
    partial_rows, paired_rows = [photo.row for photo in corpus.partial], [photo.row for photo in corpus.paired]
    similar = nearest(corpus.features, model.encoder, partial_rows, paired_rows, step3.neighbours)
    borrowed = [[caption for place in places for caption in paired[place].captions] for places in similar]
    partial = [
        Target(
            photo.row,
            [*map(model.tokenizer.text, own), *others],
            frozenset(photo.to_name),
            present=photo.labels,
            weight=step3.pseudo_weight,
        )
        for photo, own, others in zip(corpus.partial, labels, borrowed, strict=True)
    ]
    targets = [*paired, *partial]
    # CIDEr's document frequencies also count the captions of photos that `photos.paired` left out.
    counted = [*paired, *(Target(-1, captions) for captions in corpus.other_captions)]
    reward = Reward(targets, counted, novel, step3.alpha, BAD_ENDINGS if model.strips_endings else (), model.max_tokens)
    extra = [len(paired) + place for place in _balanced(corpus.partial, step3.balance)]
    places = Mixture(range(len(paired)), extra, step3.partial_share, step3.batch, seed)
    data = corpus.features, targets, places, reward, model.tokenizer, model.max_tokens, step3.samples, step3.temperature
    if not isinstance(model.network, PackingDecoder):
        return SelfCritical(*data)
    imitated = [*(target.captions for target in paired), *(target.captions[:1] for target in partial)]
    return PackedSelfCritical(*data, imitated, step3.imitation)


def _balanced(photos: Sequence[Labelled], balance: float) -> list[int]:
    """The photos' indices, with those of rare objects oversampled."""
    counts = Counter(name for photo in photos for name in photo.labels)
    commonest = max(counts.values(), default=1)
    repeats = [round((commonest / min(counts[name] for name in photo.labels)) ** balance) for photo in photos]
    return [place for place, times in enumerate(repeats) for _ in range(times)]
