"""Gets the wanted words into a greedy `generate`, without disturbing a model that says them by itself.

Once the model would end without one, it may not, and the word's first token gains a bonus that grows with each step.
So the model goes on with "and a" or "next to the", and the word falls where a noun is likely.
"""

import math
from collections.abc import Sequence
from typing import Any

from torch import Tensor

from captioner.engines.prompting import Forms, Prompter
from captioner.engines.replies import answer_in

BONUS_A_STEP = 2.0
MOST_WAITING = 40  # tokens of a plain caption, after which a model that never ends is nudged too
LOOKED_AT = 10  # of the likeliest tokens, for those that would end the sentence


class Nudge:
    """A logits processor."""

    def __init__(
        self, tokenizer: Any, ends: set[int], wanted: Sequence[Forms], prompter: Prompter, thinks: bool
    ) -> None:
        self._tokenizer, self._ends, self._prompter, self._opening = tokenizer, ends, prompter, "<think>" * thinks
        self._spellings = {
            forms: [tokenizer.encode(" " + each, add_special_tokens=False) for each in forms] for forms in wanted
        }
        self.start: int | None = None  # of the answer: some models return their prompt before it, and some do not
        self._steps: dict[int, int] = {}  # by row, since it tried to end

    def __call__(self, tokens: Tensor, scores: Tensor) -> Tensor:
        if self.start is None:
            self.start = tokens.shape[1]
        for row, written in enumerate(tokens[:, self.start :].tolist() if self._spellings else ()):
            if not (self._answer(written).strip() and self._ends.isdisjoint(written)):
                continue
            missing, likeliest = self._missing(written), scores[row].topk(LOOKED_AT).indices.tolist()
            if row in self._steps and len(missing) < len(self._missing(written[:-1])):
                self._steps[row] = 0  # the next word needs a place of its own
                longer = [token for token in likeliest if len(self._missing([*written, token])) > len(missing)]
                scores[row, longer] = -math.inf  # "bus" must not become "business"
            if missing:
                spellings = [each for forms in missing for each in self._spellings[forms] if each]
                self._nudge(row, written, spellings, [*filter(self._would_end, likeliest)], scores[row])
        return scores

    def _nudge(
        self, row: int, written: list[int], spellings: list[list[int]], endings: list[int], scores: Tensor
    ) -> None:
        if row not in self._steps:
            is_late = not (self._prompter.prompt or self._opening) and len(written) >= MOST_WAITING
            if int(scores.argmax()) not in endings and not is_late:
                return
            self._steps[row] = 0
        if begun := [
            each[done] for each in spellings for done in range(1, len(each)) if written[-done:] == each[:done]
        ]:
            scores[begun[0]] = scores.max() + 1
            return
        scores[[*{*endings, *self._ends}]] = -math.inf
        scores[[*{each[0] for each in spellings}]] += BONUS_A_STEP * self._steps[row]
        self._steps[row] += 1

    def _answer(self, written: list[int]) -> str:
        return answer_in(self._opening + self._tokenizer.decode(written, skip_special_tokens=True))

    def _missing(self, written: list[int]) -> list[Forms]:
        text = self._answer(written)
        return [forms for forms in self._spellings if not self._prompter.says(text, forms)]

    def _would_end(self, token: int) -> bool:
        """With a prompt of the user's own, the caption may have several sentences."""
        if token in self._ends:
            return True
        return not self._prompter.prompt and any(mark in self._tokenizer.decode([token]) for mark in ".!\n")
