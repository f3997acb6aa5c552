"""psnoc's own constrained beam search, from raw photos to sentences, with a loaded model of any family."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from captioner.decoding.captions import constraints_for, decode, forms_to_say, hypotheses, photos_in_a_batch
from captioner.decoding.constraints import Constraint
from captioner.engines.checking import SLACK, checked
from captioner.engines.engine import Caption, Request
from captioner.families.model import Model
from captioner.features.encoder import Extractor, Image, Regions
from synth.core import events
from synth.core.errors import UserError
from synth.vision.siglip import Siglip
from synth.words.lexicon import Lexicon
from synth.words.tokens import one_line, plain_words


class Search:
    def __init__(self, model: Model, root: Path, judge: Siglip | None = None) -> None:
        """With a `judge`, each caption is checked against its photo."""
        self.model, self._root, self._judge, self.batch_size = model, root, judge, photos_in_a_batch(model)
        self._encoded_at_once = model.running_encoder.batch_size(model.device, model.batches.encode)
        self._last: dict[object, Regions] = {}

    def caption(self, photos: Sequence[Image], requests: Sequence[Request]) -> list[Caption]:
        alike = defaultdict[Request, list[int]](list)
        for number, request in enumerate(requests):
            alike[request].append(number)
        regions, captions = self._regions_once(photos), dict[int, Caption]()
        with events.without_progress():
            for request, numbers in alike.items():
                answers = self._answers(
                    [photos[each] for each in numbers], [regions[each] for each in numbers], request
                )
                captions.update(zip(numbers, answers, strict=True))
        return [captions[number] for number in range(len(photos))]

    def regions(self, photos: Sequence[Image]) -> list[Regions]:
        return self._extractor.regions(photos, self._encoded_at_once) if photos else []

    def _answers(self, photos: Sequence[Image], regions: Sequence[Regions], request: Request) -> list[Caption]:
        tokenizer = self.model.tokenizer
        sayable = {words[0]: words for words in request.one_of if any(map(tokenizer.spellings, words))}
        constraints = (*constraints_for(sayable, tokenizer).values(), *self.constraints(request.must))
        wanted = [constraints] * len(photos)
        if self._judge is None:
            return [Caption(tokenizer.text(tokens)) for tokens in decode(self.model, regions, wanted)]
        found = hypotheses(self.model, regions, wanted, slack=SLACK)
        needed = {word for forms in constraints for form in forms for word in plain_words(tokenizer.text(form))}
        candidates = [[(tokenizer.text(tokens), score) for tokens, score in own] for own in found]
        return checked(self._judge, photos, candidates, needed)

    def constraints(self, must: Sequence[str]) -> tuple[Constraint, ...]:
        forms = {}
        for name in must:
            if not (known := self._lexicon.canonical(name)):
                raise UserError(f"'{name}' cannot be said in a caption. Give --must a name with a letter or a digit.")
            taught = next((each for each in self.model.novel.values() if known in each), None)
            forms[name] = taught or forms_to_say(self._lexicon.forms(known))
            if self.model.writes_sentences and one_line(name) not in (known, *forms[name]):
                forms[name] = (one_line(name),)
        return tuple(dict.fromkeys(constraints_for(forms, self.model.tokenizer).values()))

    def _regions_once(self, photos: Sequence[Image]) -> list[Regions]:
        """A photo of the last batch may come again with other words to include, and encoding is most of the work."""
        keys = [(photo.shape, hashlib.sha256(photo.tobytes()).digest()) for photo in photos]
        new = {key: photo for key, photo in zip(keys, photos, strict=True) if key not in self._last}
        known = self._last | dict(zip(new, self.regions([*new.values()]), strict=True))
        self._last = {key: known[key] for key in keys}
        return [known[key] for key in keys]

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon.load(self._root / "lexicon.toml")

    @cached_property
    def _extractor(self) -> Extractor:
        return self.model.running_encoder.extractor(self.model.device, self._root)
