"""Captions a stream of photos, with the taught names of those that are recognised. It holds one batch at a time."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from captioner.decoding.captions import decode, photos_in_a_batch
from captioner.engines.speaker import Speaker
from captioner.features.encoder import Image, Regions
from captioner.library.descriptions import Description
from captioner.names.named_captions import named_captions
from captioner.names.recognising import Recogniser, Sighting
from captioner.names.scenes import Eyes, Scene, eyes_for
from captioner.names.store import Name, Taught
from captioner.names.wording import by_kind, subject
from synth.core import events
from synth.core.errors import UserError
from synth.data.photos import read_photo

Earlier = Callable[[str, str], str | None]  # from a file and its subjects, to a caption that need not be made again


@dataclass
class _Photo:
    file: str
    problem: str | None = None
    sightings: list[Sighting] = field(default_factory=list)
    regions: Regions | None = None
    caption: str | None = None

    @property
    def names(self) -> list[Name]:
        return [each.name for each in self.sightings]

    @property
    def subjects(self) -> str:
        """All that the names change in its caption."""
        return f"{subject(self.names)}|{by_kind(self.names)}" if self.names else ""


class Describer:
    def __init__(self, speaker: Speaker, namer: Callable[[], Speaker], taught: Taught, threshold: float) -> None:
        """`namer` gives the speaker for photos with a taught name."""
        self._speaker, self._load_namer, self._taught, self._threshold = speaker, namer, taught, threshold
        self._recogniser = Recogniser(taught.names)

    def fingerprints(self, must: Sequence[str]) -> tuple[str, str]:
        """Of all that decides a caption but the names, and of the names."""
        model, weights = self._speaker.model, hashlib.sha256()
        for tensor in model.network.state_dict().values():
            weights.update(tensor.float().cpu().numpy().tobytes() if model.novel else b"")  # a base has learnt nothing
        weights.update(ascii((model.fixed_settings(), model.decoding, list(must))).encode())
        return weights.hexdigest()[:16], f"{self._taught.fingerprint()[:16]}-{self._threshold}"

    def described(
        self, files: Iterable[str], count: int, must: Sequence[str], earlier: Earlier = lambda *_: None
    ) -> Iterator[tuple[Description, str]]:
        """Each photo in turn, with its subjects."""
        self._speaker.constraints(must)  # a mistake need not wait for the photos
        remaining = iter(files)
        with events.progress("Captioning", count) as advance:
            while batch := [*map(_Photo, islice(remaining, photos_in_a_batch(self._speaker.model)))]:
                for start in range(0, len(batch), self._speaker.photos_at_once):
                    self._look_at(part := batch[start : start + self._speaker.photos_at_once], earlier)
                    advance(len(part))
                self._caption(batch, must)
                for photo in batch:
                    names, sure = [name.name for name in photo.names], [round(s.likeness, 2) for s in photo.sightings]
                    yield Description(photo.file, photo.caption or "", names, sure, photo.problem), photo.subjects

    def _look_at(self, photos: Sequence[_Photo], earlier: Earlier) -> None:
        waiting: dict[Speaker, list[tuple[_Photo, Image]]] = {}
        for photo in photos:
            try:
                pixels = read_photo(Path(photo.file))
            except UserError as error:
                photo.problem = str(error)
                continue
            if self._taught.names:
                photo.sightings = self._recogniser.recognise(Scene(pixels, self._eyes), self._threshold)
            if (caption := earlier(photo.file, photo.subjects)) is None:
                waiting.setdefault(self._namer if photo.names else self._speaker, []).append((photo, pixels))
            photo.caption = caption
        for speaker, own in waiting.items():
            for (photo, _), regions in zip(own, speaker.regions([pixels for _, pixels in own]), strict=True):
                photo.regions = regions

    def _caption(self, batch: Sequence[_Photo], must: Sequence[str]) -> None:
        ready = [(photo, photo.regions) for photo in batch if photo.regions is not None]
        with events.without_progress():
            if plain := [each for each in ready if not each[0].names]:
                model, constraints = self._speaker.model, [self._speaker.constraints(must)] * len(plain)
                for (photo, _), ids in zip(plain, decode(model, [each for _, each in plain], constraints), strict=True):
                    photo.caption = model.tokenizer.text(ids)
            if named := [each for each in ready if each[0].names]:
                namer, subjects = self._namer, [photo.names for photo, _ in named]
                lacking = [[word for word in must if word not in {n.name for n in names}] for names in subjects]
                texts = named_captions(
                    namer.model, [each for _, each in named], subjects, [*map(namer.constraints, lacking)]
                )
                for (photo, _), text in zip(named, texts, strict=True):
                    photo.caption = text

    @cached_property
    def _namer(self) -> Speaker:
        return self._load_namer()

    @cached_property
    def _eyes(self) -> Eyes:
        return eyes_for(self._taught, self._speaker.model.device)
