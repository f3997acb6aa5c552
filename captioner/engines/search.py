"""psnoc's own constrained beam search, from raw photos to sentences, with a loaded model of any family."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from captioner.decoding.captions import constraints_for, decode, forms_to_say, photos_in_a_batch
from captioner.decoding.constraints import Constraint
from captioner.engines.engine import Request
from captioner.families.model import Model
from captioner.features.encoder import Extractor, Image, Regions
from synth.core import events
from synth.core.errors import UserError
from synth.core.hardware import within_memory
from synth.words.lexicon import Lexicon
from synth.words.tokens import one_line

_FIRST_WORD = "It"  # a tokenizer drops the space at the start of a text, so a continuation is decoded behind this


class Search:
    def __init__(self, model: Model, root: Path) -> None:
        self.model, self._root, self.batch_size = model, root, photos_in_a_batch(model)

    def caption(self, photos: Sequence[Image], requests: Sequence[Request]) -> list[str]:
        alike = defaultdict[Request, list[int]](list)
        for number, request in enumerate(requests):
            alike[request].append(number)
        regions, captions = self.regions(photos), dict[int, str]()
        with events.without_progress():
            for request, numbers in alike.items():
                captions.update(zip(numbers, self.answer([regions[each] for each in numbers], request), strict=True))
        return [captions[number] for number in range(len(photos))]

    def regions(self, photos: Sequence[Image]) -> list[Regions]:
        model = self.model
        size = model.batches.encode or model.running_encoder.photos_at_once(model.device) or 1
        with within_memory("batches.encode", size):
            batches = (photos[start : start + size] for start in range(0, len(photos), size))
            return [regions for batch in batches for regions in self._extractor.regions(batch)]

    def answer(self, photos: Sequence[Regions], request: Request) -> list[str]:
        model, tokenizer, must = self.model, self.model.tokenizer, self.constraints(request.must)
        one_of = constraints_for({words[0]: words for words in request.one_of}, tokenizer).values()
        constraints = [(*one_of, *must)] * len(photos)
        if (prompt := request.prompt) is None:
            return [*map(tokenizer.text, decode(model, photos, constraints))]
        required = {token for forms in must for form in forms for token in form}
        avoided = [word for word in prompt.avoided if all(map(required.isdisjoint, tokenizer.spellings(word)))]
        with model.steered(prompt.question, prompt.opening, avoided, prompt.not_next):
            endings = decode(model, photos, constraints)
        return [tokenizer.text([*tokenizer.encode(_FIRST_WORD), *each]).removeprefix(_FIRST_WORD) for each in endings]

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

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon.load(self._root / "lexicon.toml")

    @cached_property
    def _extractor(self) -> Extractor:
        return self.model.running_encoder.extractor(self.model.device, self._root)
