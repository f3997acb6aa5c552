"""From raw photos to captions, with nothing but a model's folder."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from captioner.decoding.captions import constraints_for, decode, forms_to_say
from captioner.decoding.constraints import Constraint
from captioner.families.registry import load_model
from captioner.features.encoder import Extractor, Regions
from captioner.presets import apply_users_decoding
from synth.core import events
from synth.core.devices import choose_device
from synth.data.photos import read_photo
from synth.words.lexicon import Lexicon
from synth.workspace import Workspace, nearest_root

PHOTOS_AT_ONCE = 8


class Captioner:
    """A trained model. The feature extractor's public weights are fetched by name on first use."""

    def __init__(self, folder: Path | str, device: str | None = None, *, workspace: Workspace | None = None) -> None:
        """A workspace supplies its `decoding` settings, and the folder from which the extractor's paths count."""
        self._model = load_model(Path(folder).expanduser(), choose_device(device))
        if workspace:
            apply_users_decoding(self._model, workspace)
        self._root = workspace.root if workspace else nearest_root() or Path.cwd()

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
        with events.progress("Extracting features", len(photos)) as advance:
            for start in range(0, len(photos), PHOTOS_AT_ONCE):
                images = [read_photo(Path(photo).expanduser()) for photo in photos[start : start + PHOTOS_AT_ONCE]]
                regions += self._extractor.regions(images)
                advance(len(images))
        return [self._model.tokenizer.text(ids) for ids in decode(self._model, regions, [constraints] * len(regions))]

    def _constraints(self, names: Sequence[str]) -> tuple[Constraint, ...]:
        lexicon = Lexicon.load()
        forms = {}
        for name in names:
            known = lexicon.canonical(name)
            taught = next((each for each in self._model.novel.values() if known in each), None)
            forms[name] = taught or forms_to_say(lexicon.forms(known))
        return tuple(dict.fromkeys(constraints_for(forms, self._model.tokenizer).values()))
