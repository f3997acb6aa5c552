"""From raw photos to captions, with nothing but a model's folder."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from captioner.decoding.captions import constraints_for, decode
from captioner.decoding.constraints import Constraint
from captioner.features.extractor import Regions, load_extractor
from captioner.hardware import product_dtype
from captioner.model.building import forms_to_say
from captioner.model.trained import Model
from captioner.settings import with_users_decoding
from synth import console
from synth.data.photos import read_photo
from synth.devices import choose_device
from synth.words.lexicon import Lexicon
from synth.workspace import Workspace

PHOTOS_AT_ONCE = 8


class Captioner:
    """A trained model. The feature extractor's public weights are fetched by name on first use."""

    def __init__(self, folder: Path | str, device: str | None = None, *, workspace: Workspace | None = None) -> None:
        """A workspace supplies its `decoding` settings, and the folder from which the extractor's paths count."""
        self._model = Model.load(Path(folder).expanduser(), choose_device(device))
        self._model.network.product_dtype = product_dtype(self._model.device)
        if workspace:
            self._model.decoding = with_users_decoding(self._model.decoding, workspace)
        root = workspace.root if workspace else None
        self._extractor = cache(partial(load_extractor, self._model.features, self._model.device, root))

    def caption(self, photo: Path | str, must: Sequence[str] | str = ()) -> str:
        """A caption that names everything in `must`, each in any of its forms."""
        return self.caption_all([photo], must)[0]

    def caption_all(self, photos: Sequence[Path | str], must: Sequence[str] | str = ()) -> list[str]:
        constraints = self._constraints([must] if isinstance(must, str) else must)
        regions: list[Regions] = []
        with console.progress("Extracting features", len(photos)) as advance:
            for start in range(0, len(photos), PHOTOS_AT_ONCE):
                images = [read_photo(Path(photo).expanduser()) for photo in photos[start : start + PHOTOS_AT_ONCE]]
                regions += self._extractor().regions(images)
                advance(len(images))
        return [self._model.vocabulary.text(ids) for ids in decode(self._model, regions, [constraints] * len(regions))]

    def _constraints(self, names: Sequence[str]) -> tuple[Constraint, ...]:
        lexicon = Lexicon.load()
        forms = {}
        for name in names:
            known = lexicon.canonical(name)
            taught = next((each for each in self._model.novel.values() if known in each), None)
            forms[name] = taught or forms_to_say(lexicon.forms(known))
        return tuple(dict.fromkeys(constraints_for(forms, self._model.vocabulary).values()))
