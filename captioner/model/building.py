"""Starts a model, and grows the vocabulary of a trained one."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor

from captioner.model.trained import Model
from captioner.model.updown import UpDown
from captioner.settings import Settings, VectorSettings
from captioner.words.vectors import load_vectors, reserved_vectors
from captioner.words.vocabulary import RESERVED, Vocabulary
from synth import console
from synth.errors import UserError
from synth.words.tokens import caption_words

NovelForms = Mapping[str, tuple[str, ...]]  # an object's first form is its plain name


def forms_to_say(forms: tuple[str, ...]) -> tuple[str, ...]:
    """Without a phrase's run-together spellings: as one word, "teddybear" would win every constrained search."""
    run_together = {form.replace(" ", "") for form in forms if " " in form} if " " in forms[0] else set()
    return tuple(form for form in forms if form not in run_together)


def first_words(
    captions: Sequence[Sequence[str]], novel: NovelForms, settings: VectorSettings, workspace_root: Path
) -> tuple[Vocabulary, Tensor]:
    """The paired captions' frequent words and the novel objects' words, with their vectors."""
    frequent = Vocabulary.from_captions(captions, settings.min_count).words[len(RESERVED) :]
    found = _lookup(list(dict.fromkeys([*frequent, *_words_of(novel)])), novel, settings, workspace_root)
    if lacking := [word for word in frequent if word not in found]:
        console.note(f"{len(lacking):,} words have no vector and are read as unknown, such as '{lacking[0]}'.")
    vectors = torch.stack(list(found.values()))
    return Vocabulary([*RESERVED, *found]), torch.cat([reserved_vectors(vectors), vectors])


def new_model(
    vocabulary: Vocabulary, vectors: Tensor, novel: NovelForms, region_width: int, settings: Settings
) -> Model:
    torch.manual_seed(settings.train.seed)
    network = UpDown(settings.model, region_width, vectors)
    return Model(network, vocabulary, settings.features, settings.vectors, dict(novel), settings.decoding)


def add_objects(model: Model, novel: NovelForms, settings: VectorSettings, workspace_root: Path) -> None:
    """Give the model the words of any new objects. No weight depends on the vocabulary, so none is trained again."""
    changed = {name: forms for name, forms in novel.items() if model.novel.get(name) != forms}
    model.novel.update(changed)
    if not (new_words := [word for word in _words_of(changed) if word not in model.vocabulary]):
        return
    known = model.vocabulary.words[-1]
    source = model.vectors.model_copy(update={"file": settings.file or model.vectors.file})  # the file may have moved
    found = _lookup([known, *new_words], changed, source, workspace_root)
    again, stored = found.pop(known, None), model.network.vectors[-1].cpu()
    if again is None or again.shape != stored.shape or not torch.allclose(again, stored, atol=1e-2):
        raise UserError(
            f"The word vectors in {source.file or source.model} are not those that the model was trained with. "
            "Restore them, or train step1 again."
        )
    model.vocabulary = Vocabulary([*model.vocabulary.words, *found])
    model.network.vectors = torch.vstack(
        [model.network.vectors, *(vector.to(model.device) for vector in found.values())]
    )


def _words_of(novel: NovelForms) -> list[str]:
    return sorted({word for forms in novel.values() for form in forms for word in caption_words(form)})


def _lookup(words: list[str], novel: NovelForms, settings: VectorSettings, workspace_root: Path) -> dict[str, Tensor]:
    found = load_vectors(settings, workspace_root).lookup(words)
    for name, forms in novel.items():
        for word in caption_words(forms[0]):
            if word in words and word not in found:
                raise UserError(
                    f"{settings.file or settings.model} has no vector for '{word}', so the model could never name the "
                    f"novel object '{name}'. Use vectors that have it, or give the object another name."
                )
    return {word: found[word] for word in words if word in found}
