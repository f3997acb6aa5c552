"""What a model that follows instructions is shown and asked, and whether its caption has the words that it must."""

import hashlib
import json
from collections.abc import Sequence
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

Forms = tuple[str, ...]  # any of them will do


class Prompter:
    def __init__(self, prompt: str | None, longest_side: int, root: Path) -> None:
        self.prompt, self.longest_side, self._lexicon_file = prompt, longest_side, root / "lexicon.toml"
        self._matcher = cache(self._matcher_of)

    def fingerprint(self, *model: object) -> str:
        facts = PROMPTING_VERSION, self.prompt, self.longest_side, *model
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]

    def picture(self, photo: "NDArray[np.uint8]") -> "Image":
        """It is made from the pixels alone, so it has no metadata."""
        from PIL import Image

        picture = Image.fromarray(photo)
        picture.thumbnail((self.longest_side, self.longest_side), Image.Resampling.LANCZOS)
        return picture

    def question(self, request: Request, left_out: Sequence[str] = ()) -> str:
        """`left_out` has the words that an earlier answer lacked."""
        parts = [self.prompt or DEFAULT_PROMPT]
        if request.names:
            named = ", ".join(f'the {kind} is called "{name}"' for name, kind in request.names)
            parts.append(f"{'From left to right' if request.names[1:] else 'In it'}, {named}. Use each name as given.")
        if words := [*request.must, *(group[0] for group in request.one_of if not request.names)]:
            parts.append(f"Include {_quoted(words)}.")
        if left_out:
            parts.append(f"Your answer must contain {_quoted(left_out)}, exactly as written here.")
        return " ".join(parts)

    def wanted(self, request: Request) -> list[Forms]:
        names = tuple(name for name, _ in request.names)
        return [*((each,) for each in request.must), *((*group, *names) for group in request.one_of)]

    def says(self, text: str, forms: Forms) -> bool:
        """Some scripts have no spaces between words."""
        return any(self._matcher(each).named(text) or (_is_unspaced(each) and each in text) for each in forms)

    def left_out(self, text: str, request: Request) -> list[str]:
        return [each for each in request.must if not self.says(text, (each,))]

    def completed(self, caption: Caption, request: Request) -> Caption:
        """What the model would not say is added in brackets, which suits any language."""
        if caption.problem or not (missing := self.left_out(caption.text, request)):
            return caption
        body = caption.text.rstrip(".!。")
        return Caption(f"{body} ({', '.join(missing)}){caption.text[len(body) :]}", doubtful=True)

    def check(self, requests: Sequence[Request]) -> None:
        for phrase in {phrase for request in requests for phrase in request.must}:
            if not self._lexicon.canonical(phrase):
                raise UserError(f"'{phrase}' cannot be said in a caption. Give --must a name with a letter or a digit.")

    def _matcher_of(self, phrase: str) -> NameMatcher:
        return self._lexicon.matcher_of(phrase)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon.load(self._lexicon_file)


def _quoted(words: Sequence[str]) -> str:
    return f"the word{'s' * (len(words) > 1)} " + " and ".join(f'"{each}"' for each in words)


def _is_unspaced(phrase: str) -> bool:
    return not folded(phrase).isascii() and phrase.upper() == phrase.lower()
