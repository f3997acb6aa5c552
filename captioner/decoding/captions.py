"""Captions for many photos' stored regions, in batches and across processes."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import torch

from captioner import processes
from captioner.decoding.constraints import MAX_CONSTRAINTS, Constraint, build_automaton
from captioner.decoding.endings import BAD_ENDINGS, bad_ending_ids, stripped
from captioner.decoding.search import beam_search
from captioner.features.extractor import Regions
from captioner.model.decoder import RegionBatch
from captioner.model.trained import Model
from captioner.words.vocabulary import Vocabulary
from synth import console
from synth.errors import UserError
from synth.words.tokens import caption_words

SMALL_WORDS = (*BAD_ENDINGS, "and", "is", "are", "some", "its", "their", "by")  # a caption may well say these twice


def region_batch(photos: Sequence[Regions]) -> RegionBatch:
    counts = torch.tensor([len(regions) for regions in photos])
    padded = np.zeros((len(photos), int(counts.max()), photos[0].shape[1]), dtype=np.float16)
    for row, regions in zip(padded, photos, strict=True):
        row[: len(regions)] = regions
    return RegionBatch(torch.from_numpy(padded), torch.arange(padded.shape[1]) < counts[:, None])


def constraints_for(forms_by_name: Mapping[str, Sequence[str]], vocabulary: Vocabulary) -> dict[str, Constraint]:
    """For each name, those of its forms that the vocabulary can say."""
    constraints = {}
    for name, forms in forms_by_name.items():
        known = [words for words in map(caption_words, forms) if words and all(word in vocabulary for word in words)]
        if not known:
            raise UserError(f"The model's vocabulary cannot say '{name}'. Teach it with `synth add`.")
        # "tennis racket" adds nothing to "racket" but states.
        spaced = [f" {' '.join(words)} " for words in known]
        shortest = [
            words for words, text in zip(known, spaced, strict=True) if not any(o in text for o in spaced if o != text)
        ]
        constraints[name] = tuple(sorted({tuple(vocabulary.encode(words)) for words in shortest}))
    return constraints


def label_constraints(model: Model, labels: Sequence[Collection[str]]) -> list[tuple[Constraint, ...]]:
    """For each photo's labels. One with more than a caption can hold is constrained by as many as fit."""
    by_name = constraints_for(model.novel, model.vocabulary)
    constraints = []
    for names in labels:
        fitting = tuple(by_name[name] for name in sorted(names)[:MAX_CONSTRAINTS])
        while len(fitting) > 1 and build_automaton(fitting).words_needed[0] > model.network.settings.max_words:
            fitting = fitting[:-1]
        constraints.append(fitting)
    return constraints


def decode(
    model: Model,
    photos: Sequence[Regions],
    constraints: Sequence[tuple[Constraint, ...]] | None = None,
    description: str = "Captioning",
) -> list[list[int]]:
    """One caption's word ids for each photo, at the model's beam width and with its post-processing."""
    if photos and (width := photos[0].shape[1]) != model.network.region_width:
        raise UserError(
            f"These features are {width} wide, and the model was trained on features {model.network.region_width} "
            "wide. Use the extractor that it was trained with."
        )
    wanted = constraints or [()] * len(photos)
    bad_endings = bad_ending_ids(model.vocabulary) if model.strips_endings else frozenset()
    batch_size = 64 if model.device.type == "cpu" else 256
    how, max_words = model.decoding, model.network.settings.max_words
    small_words = model.vocabulary.encode(word for word in SMALL_WORDS if word in model.vocabulary)
    model.network.eval()

    def decode_share(numbers: Sequence[int]) -> list[list[int]]:
        captions: dict[int, list[int]] = {}
        # A batch is padded to its largest automaton, so like goes with like.
        ordered = sorted(numbers, key=lambda number: len(wanted[number]))
        with console.progress(description, len(ordered)) as advance:
            for start in range(0, len(ordered), batch_size):
                chunk = ordered[start : start + batch_size]
                batch = region_batch([photos[number] for number in chunk]).to(model.device)
                needs = [wanted[number] for number in chunk]
                found = beam_search(
                    model.network, batch, how.beam, max_words, needs, how.repeat_penalty, how.min_words, small_words
                )
                for number, caption in zip(chunk, found, strict=True):
                    required = {form[-1] for forms in wanted[number] for form in forms}
                    captions[number] = stripped(caption, bad_endings - required)
                advance(len(chunk))
        return [captions[number] for number in numbers]

    return processes.map_shared(decode_share, range(len(photos)))


def describe(model: Model, photos: Sequence[Regions], description: str = "Captioning") -> list[str]:
    return [model.vocabulary.text(ids) for ids in decode(model, photos, description=description)]
