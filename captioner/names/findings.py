"""The taught names in each photo. The answer is kept in the index, so asking again needs neither numpy nor a model."""

import json
from functools import cached_property
from typing import TYPE_CHECKING

from captioner.index.store import Index, Photo
from captioner.names.store import Finding, Taught

if TYPE_CHECKING:
    from captioner.names.recognising import Recogniser
    from captioner.names.scenes import RecognitionModels, Scene

RECOGNISER_VERSION = 3  # raise it when a change to the recogniser should renew stored findings


class Finder:
    def __init__(self, index: Index, taught: Taught, threshold: float, device: str | None) -> None:
        self._index, self._taught, self._threshold, self._device = index, taught, threshold, device
        self._source = f"{RECOGNISER_VERSION} {taught.fingerprint()} {threshold}"

    def stored(self, photo: Photo) -> list[Finding] | None:
        """None if the photo has not been looked at since the names last changed."""
        names = self._taught.names
        stored = self._index.get(photo, "names", self._source) if names else "[]"
        return None if stored is None else [Finding(names[place], *rest) for place, *rest in json.loads(stored)]

    def scene(self, photo: Photo) -> "Scene":
        from captioner.names.scenes import Scene

        return Scene(photo, self._index, self._models)

    def find(self, scene: "Scene") -> list[Finding]:
        """From left to right."""
        found = self._recogniser.recognise(scene)
        rows = [(self._taught.names.index(name), *rest) for name, *rest in found]
        self._index.put(scene.photo, "names", self._source, json.dumps(rows))
        if not all(each.sure for each in found):
            self._index.put(scene.photo, "unsure", "", "")
        return found

    @cached_property
    def _models(self) -> "RecognitionModels":
        from captioner.names.scenes import RecognitionModels

        return RecognitionModels(self._taught, self._device)

    @cached_property
    def _recogniser(self) -> "Recogniser":
        from captioner.names.recognising import Recogniser

        return Recogniser(self._taught.names, self._threshold)
