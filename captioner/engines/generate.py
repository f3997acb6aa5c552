"""The engine for any image-text-to-text model of transformers. It can say what it is without torch."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from captioner.engines.engine import Caption, Engine, Request
from captioner.engines.prompting import Prompter
from captioner.engines.replies import caption_in
from captioner.settings import CaptioningSettings
from synth.core.pretrained import Pretrained, folder_version, recorded_revisions

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from captioner.engines.generator import Generator

_warm: dict[object, "Generator"] = {}  # only the last one, since these models are large


class GenerateEngine(Engine):
    def __init__(self, model: str, device: str | None, prompter: Prompter, root: Path) -> None:
        """`model` is a name on the hub, or a folder."""
        self._source = Pretrained(model, recorded=recorded_revisions(root))
        self._device, self._prompter, self._root, self.takes_names = device, prompter, root, bool(prompter.prompt)

    @cached_property
    def fingerprint(self) -> str:
        return self._prompter.fingerprint("generate", self._version())

    @property
    def batch_size(self) -> int:
        return self._generator.batch_size

    def caption(self, photos: Sequence["NDArray[np.uint8]"], requests: Sequence[Request]) -> list[Caption]:
        prompter, alike, captions = self._prompter, defaultdict[Request, list[int]](list), dict[int, Caption]()
        prompter.check(requests)
        for number, request in enumerate(requests):
            alike[request].append(number)
        for request, numbers in alike.items():
            replies = self._generator.replies([prompter.picture(photos[each]) for each in numbers], request, prompter)
            for number, reply in zip(numbers, replies, strict=True):
                captions[number] = prompter.completed(caption_in(reply, is_plain=not prompter.prompt), request)
        return [captions[number] for number in range(len(photos))]

    def _version(self) -> object:
        if (folder := Path(self._source.name)).is_dir():
            return folder_version(folder)
        return self._source.name, self._source.revision

    @cached_property
    def _generator(self) -> "Generator":
        from captioner.engines.generator import Generator
        from synth.core.devices import choose_device

        tiles = self._prompter.longest_side > CaptioningSettings().longest_side

        def key() -> str:
            return ascii((self._source.name, self._version(), self._device, tiles))

        if (generator := _warm.get(key())) is None:
            _warm.clear()
            generator = Generator(self._source, choose_device(self._device), tiles)
            _warm[key()] = generator
            vars(self).pop("fingerprint", None)  # a model that was only now downloaded has a revision
        self._source.pin_in(self._root)
        return generator
