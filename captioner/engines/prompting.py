"""What a model that follows instructions is shown and asked, and whether its caption has the words that it must."""

import hashlib
import json
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from captioner.engines.engine import Caption, Request
from synth.core.errors import UserError
from synth.words.lexicon import Lexicon
from synth.words.naming import NameMatcher
from synth.words.tokens import folded

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from PIL.Image import Image

DEFAULT_PROMPT = "Describe this photo in one sentence."  # what psnoc tunes with, so it also suits an exported model
PROMPTING_VERSION = 1  # raise it when a change to the prompts or to reading replies should renew old captions
# Of a caption into which the model has put names: its likeness to the draft, and the characters added beside a name.
LEAST_LIKENESS, MOST_ADDED = 0.5, 20

Forms = tuple[str, ...]  # any of them will do


class Prompter:
    def __init__(self, prompt: str | None, longest_side: int, root: Path) -> None:
        self.prompt, self.longest_side, self._lexicon_file = prompt, longest_side, root / "lexicon.toml"
        self._matcher = cache(self._matcher_of)

    def fingerprint(self, *model: object) -> str:
        """With the lexicon, which decides whether a caption has a word of `must`."""
        lexicon = self._lexicon_file.read_bytes().hex() if self._lexicon_file.is_file() else None
        facts = PROMPTING_VERSION, self.prompt, self.longest_side, lexicon, *model
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]

    def picture(self, photo: "NDArray[np.uint8]") -> "Image":
        """It is made from the pixels alone, so it has no metadata."""
        from PIL import Image

        picture = Image.fromarray(photo)
        picture.thumbnail((self.longest_side, self.longest_side), Image.Resampling.LANCZOS)
        return picture

    def question(self, request: Request, left_out: Sequence[str] = ()) -> str:
        """`left_out` has the words that an earlier answer lacked."""
        if request.names:
            named = ", ".join(f"the {kind} is called {name}" for name, kind in request.names)
            order = "From left to right" if request.names[1:] else "In this photo"
            task = "Put each name into the caption below. Keep its language, and change nothing else"
            return f"{order}, {named}. {task}. Answer with the caption only.\n\n{request.draft}"
        parts = [self.prompt or DEFAULT_PROMPT]
        if words := [forms[0] for forms in self.wanted(request)]:
            parts.append(f"Mention {_quoted(words)}.")  # asked for "the word", a small model looks for it in the photo
        if left_out:
            parts.append(f"Your answer must contain {_quoted(left_out)}, exactly as written here.")
        return " ".join(parts)

    def wanted(self, request: Request) -> list[Forms]:
        return [] if request.names else [*((each,) for each in request.must), *request.one_of]

    def says(self, text: str, forms: Forms) -> bool:
        """Some scripts have no spaces between words."""
        return any(self._matcher(each).named(text) or (_is_unspaced(each) and each in text) for each in forms)

    def left_out(self, text: str, request: Request) -> list[str]:
        return [each for each in request.must if not self.says(text, (each,))]

    def completed(self, caption: Caption, request: Request) -> Caption:
        """What the model would not say is added in brackets, which suits any language. A bad revision is dropped."""
        if request.names and (caption.problem or not self._is_named_draft(caption.text, request)):
            return Caption(request.draft)
        if caption.problem or not (missing := self.left_out(caption.text, request)):
            return caption
        body = caption.text.rstrip(".!。")
        return Caption(f"{body} ({', '.join(missing)}){caption.text[len(body) :]}", doubtful=True)

    def check(self, requests: Sequence[Request]) -> None:
        for phrase in {phrase for request in requests for phrase in request.must}:
            if not self._lexicon.canonical(phrase):
                raise UserError(f"'{phrase}' cannot be said in a caption. Give --must a name with a letter or a digit.")

    def _is_named_draft(self, text: str, request: Request) -> bool:
        """A small model answers with something else, such as "The dog is called Mochi"."""
        longest = len(request.draft) + sum(len(name) + MOST_ADDED for name, _ in request.names)
        is_alike = SequenceMatcher(None, request.draft, text, autojunk=False).ratio() >= LEAST_LIKENESS
        return len(text) <= longest and is_alike and not self.left_out(text, request)

    def _matcher_of(self, phrase: str) -> NameMatcher:
        return self._lexicon.matcher_of(phrase)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon.load(self._lexicon_file)


def _quoted(words: Sequence[str]) -> str:
    return " and ".join(f'"{each}"' for each in words)


def _is_unspaced(phrase: str) -> bool:
    return not folded(phrase).isascii() and phrase.upper() == phrase.lower()
