"""Captions for many photos' stored regions, in batches and across processes."""

from collections.abc import Mapping, Sequence
from functools import partial

from captioner.decoding.constraints import MAX_CONSTRAINTS, Constraint, build_automaton
from captioner.decoding.doubts import with_doubts
from captioner.decoding.endings import BAD_ENDINGS, stripped
from captioner.decoding.search import Hypothesis, n_best
from captioner.families.model import Model
from captioner.families.protocol import Tokenizer
from captioner.features.encoder import RegionBatch, Regions
from synth.core import events, processes
from synth.core.batching import BatchSize
from synth.core.errors import UserError
from synth.words.tokens import plain_words

SMALL_WORDS = (*BAD_ENDINGS, "and", "is", "are", "some", "its", "their", "by")  # exempt from the repeat penalty
MOST_AT_ONCE = 2048


def forms_to_say(forms: tuple[str, ...]) -> tuple[str, ...]:
    """Without a phrase's run-together spellings: as one word, "teddybear" would win every constrained search."""
    run_together = {form.replace(" ", "") for form in forms if " " in form} if " " in forms[0] else set()
    return tuple(form for form in forms if form not in run_together)


def constraints_for(forms_by_name: Mapping[str, Sequence[str]], tokenizer: Tokenizer) -> dict[str, Constraint]:
    """For each name, those of its forms that the tokenizer can say."""
    constraints = {}
    for name, forms in forms_by_name.items():
        known = {f" {form} ": spellings for form in forms if (spellings := tokenizer.spellings(form))}
        if not known:
            raise UserError(f"The model's vocabulary cannot say '{name}'. Teach it with `synth add`.")
        # "tennis racket" adds nothing to "racket" but states.
        shortest = [text for text in known if not any(other in text for other in known if other != text)]
        constraints[name] = tuple(sorted({ids for text in shortest for ids in known[text]}))
    return constraints


def label_constraints(model: Model, labels: Sequence[Sequence[str]]) -> list[tuple[Constraint, ...]]:
    """For each photo's labels. One with more than a caption can hold is constrained by the first that fit."""
    by_name = constraints_for(model.novel, model.tokenizer)
    constraints = []
    for names in labels:
        fitting = tuple(by_name[name] for name in names[:MAX_CONSTRAINTS])
        while (
            len(fitting) > 1 and build_automaton(fitting, model.tokenizer.continuing).words_needed[0] > model.max_tokens
        ):
            fitting = fitting[:-1]
        constraints.append(fitting)
    return constraints


def photos_in_a_batch(model: Model) -> int:
    return model.batches.decode or (64 if model.device.type == "cpu" else 256)


def decode(
    model: Model,
    photos: Sequence[Regions],
    constraints: Sequence[tuple[Constraint, ...]] | None = None,
    description: str = "Captioning",
) -> list[list[int]]:
    """One caption's tokens for each photo, at the model's beam width and with its post-processing."""
    wanted = constraints or [()] * len(photos)
    captions = [own[0].tokens for own in hypotheses(model, photos, wanted, description)]
    if model.probes:
        changed = (with_doubts(model, photo, model.tokenizer.text(captions[i])) for i, photo in enumerate(photos))
        doubted = {number: photo for number, photo in enumerate(changed) if photo is not None}
        with events.without_progress():
            again = hypotheses(model, [*doubted.values()], [wanted[number] for number in doubted], description)
        for number, own in zip(doubted, again, strict=True):
            captions[number] = own[0].tokens
    return captions


def hypotheses(
    model: Model,
    photos: Sequence[Regions],
    wanted: Sequence[tuple[Constraint, ...]],
    description: str = "Captioning",
    slack: float = 0,
) -> list[list[Hypothesis]]:
    """For each photo, the likeliest caption and those within `slack` of it."""
    if photos and (width := photos[0].shape[1]) != model.width:
        raise UserError(
            f"These features are {width} wide, and the model was trained on features {model.width} "
            "wide. Use the extractor that it was trained with."
        )
    batches = BatchSize("batches.decode", model.batches.decode, photos_in_a_batch(model), model.device, MOST_AT_ONCE)
    how, max_words = model.decoding, model.max_tokens
    small_words = [ids[0] for word in SMALL_WORDS for ids in model.tokenizer.spellings(word)]
    search = partial(
        n_best,
        repeat_penalty=how.repeat_penalty,
        min_words=how.min_words,
        word_bonus=how.word_bonus,
        small_words=small_words,
        continuing=model.tokenizer.continuing,
        never_cut=model.writes_sentences,
        slack=slack,
    )
    model.network.train(False)

    def search_batch(numbers: list[int]) -> list[list[Hypothesis]]:
        batch = RegionBatch.of([photos[number] for number in numbers]).to(model.device)
        return search(model.network, batch, how.beam, max_words, [wanted[number] for number in numbers])

    def decode_share(numbers: Sequence[int]) -> list[list[Hypothesis]]:
        captions: dict[int, list[Hypothesis]] = {}
        # A batch is padded to its largest automaton, so photos are sorted by their number of constraints.
        ordered = sorted(numbers, key=lambda number: len(wanted[number]))
        with events.progress(description, len(ordered)) as advance:
            for chunk, found in batches.map(search_batch, ordered):
                for number, own in zip(chunk, found, strict=True):
                    required = " ".join(model.tokenizer.text(form[-1:]) for forms in wanted[number] for form in forms)
                    endings = BAD_ENDINGS.difference(plain_words(required)) if model.strips_endings else ()
                    captions[number] = [
                        Hypothesis(stripped(ids, model.tokenizer, endings), score) for ids, score in own
                    ]
                advance(len(chunk))
        return [captions[number] for number in numbers]

    return processes.map_shared(decode_share, range(len(photos)))


def describe(model: Model, photos: Sequence[Regions], description: str = "Captioning") -> list[str]:
    return [model.tokenizer.text(ids) for ids in decode(model, photos, description=description)]
