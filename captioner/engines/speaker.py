"""A loaded model with what it needs to caption raw photos: its extractor, and its way to say a required phrase."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from captioner.decoding.captions import constraints_for, forms_to_say
from captioner.decoding.constraints import Constraint
from captioner.families.model import Model
from captioner.features.encoder import Extractor, Image, Regions
from synth.core.errors import UserError
from synth.core.hardware import within_memory
from synth.words.lexicon import Lexicon
from synth.words.tokens import one_line


class Speaker:
    def __init__(self, model: Model, root: Path) -> None:
        self.model, self._root = model, root
        self.photos_at_once = model.batches.encode or model.running_encoder.photos_at_once(model.device) or 1

    def regions(self, images: Sequence[Image]) -> list[Regions]:
        with within_memory("batches.encode", self.photos_at_once):
            return self._extractor.regions(images) if images else []

    def constraints(self, must: Sequence[str]) -> tuple[Constraint, ...]:
        lexicon = Lexicon.load(self._root / "lexicon.toml")
        forms = {}
        for name in must:
            if not (known := lexicon.canonical(name)):
                raise UserError(f"'{name}' cannot be said in a caption. Give --must a name with a letter or a digit.")
            taught = next((each for each in self.model.novel.values() if known in each), None)
            forms[name] = taught or forms_to_say(lexicon.forms(known))
            if self.model.writes_sentences and one_line(name) not in (known, *forms[name]):
                forms[name] = (one_line(name),)
        return tuple(dict.fromkeys(constraints_for(forms, self.model.tokenizer).values()))

    @cached_property
    def _extractor(self) -> Extractor:
        extractor = self.model.running_encoder.extractor(self.model.device, self._root)
        if extractor.source:
            extractor.source.warn_unless(self.model.pretrained, "this captioner")
        return extractor
