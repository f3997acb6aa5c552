"""From raw photos to captions, with nothing but a model's folder."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from captioner.decoding.captions import constraints_for, decode, forms_to_say
from captioner.decoding.constraints import Constraint
from captioner.features.encoder import Extractor, Regions
from captioner.hardware import within_memory
from captioner.loading import ready_model, root_of
from synth.core import events
from synth.core.devices import choose_device
from synth.core.errors import UserError
from synth.data.photos import read_photo
from synth.words.lexicon import Lexicon
from synth.words.tokens import one_line
from synth.workspace import Workspace


class Captioner:
    """A trained model, or without a folder the pretrained base. Public weights are fetched by name on first use."""

    def __init__(
        self,
        folder: Path | str | None = None,
        device: str | None = None,
        *,
        workspace: Workspace | None = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> None:
        """A workspace supplies its settings, and the folder from which paths count. `overrides` are as `--set`."""
        path = None if folder is None else Path(folder).expanduser()
        self._model = ready_model(path, choose_device(device), workspace, overrides)
        self._root = root_of(workspace)

    @cached_property
    def _extractor(self) -> Extractor:
        extractor = self._model.encoder.extractor(self._model.device, self._root)
        if extractor.source:
            extractor.source.warn_unless(self._model.pretrained, "this captioner")
        return extractor

    def caption(self, photo: Path | str, must: Sequence[str] | str = ()) -> str:
        """A caption that names everything in `must`, each in any of its forms."""
        return self.caption_all([photo], must)[0]

    def caption_all(self, photos: Sequence[Path | str], must: Sequence[str] | str = ()) -> list[str]:
        constraints = self._constraints([must] if isinstance(must, str) else must)
        regions: list[Regions] = []
        size = self._model.batches.encode or self._model.encoder.photos_at_once(self._model.device) or 1
        with events.progress("Extracting features", len(photos)) as advance, within_memory("batches.encode", size):
            for start in range(0, len(photos), size):
                images = [read_photo(Path(photo).expanduser()) for photo in photos[start : start + size]]
                regions += self._extractor.regions(images)
                advance(len(images))
        return [self._model.tokenizer.text(ids) for ids in decode(self._model, regions, [constraints] * len(regions))]

    def _constraints(self, names: Sequence[str]) -> tuple[Constraint, ...]:
        lexicon = Lexicon.load()
        forms = {}
        for name in names:
            if not (known := lexicon.canonical(name)):
                raise UserError(f"'{name}' cannot be said in a caption. Give --must a name with a letter or a digit.")
            taught = next((each for each in self._model.novel.values() if known in each), None)
            forms[name] = taught or forms_to_say(lexicon.forms(known))
            if self._model.writes_sentences and one_line(name) not in (known, *forms[name]):
                forms[name] = (one_line(name),)
        return tuple(dict.fromkeys(constraints_for(forms, self._model.tokenizer).values()))
