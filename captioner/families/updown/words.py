"""Chooses the words of a new model, and finds more for a trained one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from torch import Tensor

from captioner.families.model import NovelForms
from captioner.families.updown.settings import VectorSettings
from captioner.families.updown.vectors import embedding_vectors, glove_path, glove_vectors, reserved_vectors
from captioner.families.updown.vocabulary import RESERVED, Vocabulary
from synth.core import events
from synth.core.errors import UserError
from synth.core.pretrained import Revisions
from synth.words.tokens import caption_words


def first_words(
    captions: Iterable[Sequence[str]],
    novel: NovelForms,
    settings: VectorSettings,
    root: Path,
    recorded: Revisions | None = None,
) -> tuple[Vocabulary, Tensor]:
    """The paired captions' frequent words and the novel objects' words, with their vectors."""
    counts = Counter(word for caption in captions for word in caption)
    frequent = sorted(word for word, count in counts.items() if count >= settings.min_count and word not in RESERVED)
    found = _lookup(list(dict.fromkeys([*frequent, *_words_of(novel)])), novel, settings, root, recorded)
    if lacking := [word for word in frequent if word not in found]:
        events.note(f"{len(lacking):,} words have no vector and are read as unknown, such as '{lacking[0]}'.")
    vectors = torch.stack(list(found.values()))
    return Vocabulary([*RESERVED, *found]), torch.cat([reserved_vectors(vectors), vectors])


def more_words(
    vocabulary: Vocabulary, vectors: Tensor, novel: NovelForms, source: VectorSettings, root: Path, recorded: Revisions
) -> dict[str, Tensor]:
    """The vectors of those of the objects' words that the vocabulary lacks."""
    if not (new_words := [word for word in _words_of(novel) if word not in vocabulary]):
        return {}
    found = _lookup([vocabulary.words[-1], *new_words], novel, source, root, recorded)
    again, stored = found.pop(vocabulary.words[-1], None), vectors[-1].cpu()
    if again is None or again.shape != stored.shape or not torch.allclose(again, stored, atol=1e-2):
        raise UserError(
            f"The word vectors in {source.file or source.model} are not those that the model was trained with. "
            "Restore them, or train step1 again."
        )
    return found


def _words_of(novel: NovelForms) -> list[str]:
    return sorted({word for forms in novel.values() for form in forms for word in caption_words(form)})


def _lookup(
    words: list[str], novel: NovelForms, settings: VectorSettings, root: Path, recorded: Revisions | None
) -> dict[str, Tensor]:
    if settings.source == "glove":
        found = glove_vectors(words, glove_path(settings, root))
    else:
        found = embedding_vectors(words, settings, recorded)
    for name, forms in novel.items():
        for word in caption_words(forms[0]):
            if word in words and word not in found:
                raise UserError(
                    f"{settings.file or settings.model} has no vector for '{word}', so the model could never name the "
                    f"novel object '{name}'. Use vectors that have it, or give the object another name."
                )
    return {word: found[word] for word in words if word in found}
