"""Captions a stream of photos, with the taught names of those that are recognised.

The index is asked first at each stage, so a model is loaded only for what has never been computed.
"""

import hashlib
import json
import math
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from captioner.engines.engine import Caption, Engine, Request
from captioner.index.paths import UnreadablePhoto
from captioner.index.store import ChangedMeanwhile, Index, Photo
from captioner.library.blanks import blank_caption
from captioner.library.descriptions import Description, LastDescription
from captioner.library.reading import Reader
from captioner.names.findings import RECOGNISER_VERSION, Finder
from captioner.names.named_captions import named_caption
from captioner.names.store import Finding, Taught
from synth.core import events

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MOST_BYTES = 400 << 20  # of pixels that wait for their captions
SECONDS_TO_FILL = 10  # a batch, among photos whose captions are known
SECONDS_TO_REPORT = 0.2


@dataclass
class _Job:
    """One photo on its way to a caption."""

    file: str
    photo: Photo = field(init=False)
    findings: list[Finding] = field(default_factory=list)
    request: Request = field(init=False)  # what the engine must be asked, until there is a caption
    caption: Caption | None = None
    fallback: Caption | None = None  # the ordinary one, for when the constrained one has no place for a name either
    pixels: "NDArray[np.uint8] | None" = None  # only of a photo that needs the engine
    problem: str | None = None


class Describer:
    def __init__(self, index: Index, engine: Engine, taught: Taught, threshold: float, device: str | None) -> None:
        self._index, self._engine, self._finder = index, engine, Finder(index, taught, threshold, device)
        self._names = {each.name: [each.kind, each.article] for each in taught.names}
        self._recognising = _digest([RECOGNISER_VERSION, taught.fingerprint(), threshold]) if taught.names else ""
        self.spelling = _digest(self._names)

    def described(
        self, files: Sequence[str], must: Sequence[str], seconds_a_batch: float = math.inf
    ) -> Generator[Description]:
        """In order. Batches begin small and grow, so the first captions come at once and the rest come fast.

        A caption that the user has edited takes the place of the engine's.
        """
        remaining, captioned, size, edits = iter(files), 0, self._engine.first_batch, self._index.edits()
        with events.progress("Captioning", len(files)) as advance, closing(Reader(files)) as reader:
            start = time.monotonic()
            while batch := self._next_batch(remaining, reader, tuple(must), size):
                self._caption(waiting := [job for job in batch if job.pixels is not None])
                source = self.source(must)
                descriptions = [self._finished(job, source, edits) for job in self._index.in_bulk(batch)]
                if waiting:
                    self._index.save()
                    captioned += len(waiting)
                    in_time = seconds_a_batch * len(waiting) / max(time.monotonic() - start, 0.001)
                    size = max(self._engine.first_batch, math.ceil(min(captioned, in_time)))
                yield from descriptions
                advance(len(descriptions))
                start = time.monotonic()

    def source(self, must: Sequence[str] = ()) -> str:
        """A last description with another one is out of date."""
        return _source(self._engine.fingerprint, Request(tuple(must))) + self._recognising

    def respelt(self, photo: Photo, last: LastDescription) -> LastDescription:
        """After a name was renamed or forgotten, which must show at once. This reads no photo."""
        findings = self._finder.stored(photo)
        if findings is None and all(name in self._names for name in last.names):
            return last._replace(unsure=[name for name in last.unsure if name in self._names])
        self._look_up(job := _Job(photo.file), photo, findings or [], ())
        return self._last(job, "" if findings is None else self.source())

    def _next_batch(self, files: Iterator[str], reader: Reader, must: tuple[str, ...], size: int) -> list[_Job]:
        """It ends once `size` photos wait for the engine, or after a moment if none does."""
        batch, waiting, held, start = list[_Job](), 0, 0, time.monotonic()
        for file in self._index.in_bulk(files):
            batch.append(job := self._prepared(file, reader, must))
            if job.pixels is not None:
                waiting, held = waiting + 1, held + job.pixels.nbytes
                if waiting >= size or waiting >= self._engine.batch_size or held > MOST_BYTES:
                    break
            elif time.monotonic() - start > (SECONDS_TO_FILL if waiting else SECONDS_TO_REPORT):
                break
        self._index.end_reading()
        return batch

    def _prepared(self, file: str, reader: Reader, must: tuple[str, ...], again: bool = False) -> _Job:
        job = _Job(file)
        try:
            photo, pixels = self._index.photo(file, again=again), None
            if (findings := self._finder.stored(photo)) is None:
                findings = self._finder.find(scene := self._finder.scene(photo))
                pixels = scene.pixels
            self._look_up(job, photo, findings, must)
            if job.caption is None:
                job.pixels = reader.pixels(photo) if pixels is None else pixels
        except UnreadablePhoto as error:
            if isinstance(error, ChangedMeanwhile) and not again:
                return self._prepared(file, reader, must, again=True)
            job.problem = str(error)
            self._note_problem(file, job.problem)
        return job

    def _look_up(self, job: _Job, photo: Photo, findings: list[Finding], must: tuple[str, ...]) -> None:
        said = {each.name.name for each in findings if each.sure}
        job.photo, job.findings, job.request = (
            photo,
            findings,
            Request(tuple(each for each in must if each not in said)),
        )
        while job.caption is None and (text := self._index.get(photo, "caption", self._source(job))) is not None:
            _take(job, Caption(text, self._index.has(photo, "doubtful", self._source(job))), self._engine.takes_names)

    def _caption(self, jobs: Sequence[_Job]) -> None:
        for job in jobs:
            if job.pixels is not None and not job.findings and (blank := blank_caption(job.pixels)):
                self._store(job, Caption(blank))
        while jobs := [job for job in jobs if job.caption is None and not job.problem]:
            pixels = [job.pixels for job in jobs if job.pixels is not None]
            for job, answer in zip(jobs, self._engine.caption(pixels, [job.request for job in jobs]), strict=True):
                self._store(job, answer)

    def _store(self, job: _Job, answer: Caption) -> None:
        if answer.problem:  # it is not stored, so the next run tries again
            job.problem = f"{job.file} has no caption: {answer.problem}"
            return
        self._index.put(job.photo, "caption", self._source(job), answer.text)
        if answer.doubtful:
            self._index.put(job.photo, "doubtful", self._source(job), "yes")
        _take(job, answer, self._engine.takes_names)

    def _source(self, job: _Job) -> str:
        return _source(self._engine.fingerprint, job.request)

    def _finished(self, job: _Job, source: str, edits: Mapping[str, str]) -> Description:
        if job.problem:
            return Description(job.file, problem=job.problem)
        last = self._last(job, source)
        if (value := json.dumps(last)) != self._index.get(job.photo, "last description", ""):
            self._index.put(job.photo, "last description", "", value)
        return last.about(job.file, edits.get(job.photo.digest), is_new=job.pixels is not None)

    def _note_problem(self, file: str, problem: str) -> None:
        """So that the photo does not count as waiting for its caption."""
        if self._index.digest(file) and not self._index.has(photo := self._index.photo(file), "last description", ""):
            last = LastDescription(problem=problem.replace(file, "This file"))
            self._index.put(photo, "last description", "", json.dumps(last))

    def _last(self, job: _Job, source: str) -> LastDescription:
        if job.caption is None:
            return LastDescription()
        sure, unsure = [each for each in job.findings if each.sure], [each for each in job.findings if not each.sure]
        return LastDescription(
            job.caption.text,
            [each.name.name for each in sure],
            [each.confidence for each in sure],
            [each.name.name for each in unsure],
            bool(job.caption.doubtful),
            source=source,
            spelling=self.spelling if job.findings else "",
        )


def _take(job: _Job, answer: Caption, takes_names: bool) -> None:
    """The ordinary caption serves if it has a place for each name. If not, the engine must name their kinds.

    An engine that takes names puts them in by itself, since psnoc can place them only in English.
    """
    said = {name for name, _ in job.request.names if name in answer.text}
    unsaid = [each for each in job.findings if each.sure and each.name.name not in said]
    text, needed = named_caption(answer.text, unsaid)
    is_from_doubtful_draft = bool(job.request.names and job.fallback and job.fallback.doubtful)
    caption = Caption(text, answer.doubtful or is_from_doubtful_draft)
    if not needed:
        job.caption = caption
    elif not job.request.one_of:
        names = tuple((each.name.name, each.name.kind) for each in unsaid if takes_names)
        job.request = job.request._replace(one_of=needed, names=names, draft=answer.text if names else "")
        job.fallback = caption
    else:
        job.caption = job.fallback


@lru_cache(maxsize=1024)
def _source(fingerprint: str, request: Request) -> str:
    """Stored captions go by this, so its form must stay as it is."""
    return _digest([fingerprint, [request.must, request.one_of, request.names or None]])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
