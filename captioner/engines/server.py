"""The engine for an OpenAI-compatible server, such as Ollama, llama.cpp, vLLM or LM Studio."""

import base64
import io
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from captioner.engines.address import Address
from captioner.engines.engine import Caption, Engine, Request
from captioner.engines.prompting import Prompter
from captioner.engines.replies import Reply, answer_in, caption_in, ends_a_sentence
from captioner.settings import CaptioningSettings
from synth.core import events
from synth.core.errors import UserError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from PIL.Image import Image

    from captioner.engines.chat import Chat, Failure

# The limits in tokens. They are there to stop a small model that loops.
FOR_A_SENTENCE, FOR_A_PROMPT, FOR_THINKING = 256, 1024, 8192
MOST_LISTED = 20


class ServerEngine(Engine):
    def __init__(self, address: Address, model: str | None, prompter: Prompter, settings: CaptioningSettings) -> None:
        """`model` is one that the user has typed. Without it, that of the settings, or the server's only one."""
        self._address, self._typed_model, self._prompter, self._settings = address, model, prompter, settings
        self._most_tokens = FOR_A_PROMPT if prompter.prompt else FOR_A_SENTENCE
        self.first_batch, self.takes_names, self._announced = settings.requests, bool(prompter.prompt), False

    @cached_property
    def fingerprint(self) -> str:
        """With the address, since two servers can have different models of one name."""
        return self._prompter.fingerprint("server", str(self._address), self._model)

    @property
    def batch_size(self) -> int:
        return 8 * self._settings.requests  # a batch ends with its slowest request, while the others wait

    def caption(self, photos: Sequence["NDArray[np.uint8]"], requests: Sequence[Request]) -> list[Caption]:
        prompter = self._prompter
        prompter.check(requests)
        self._announce()
        pictures = [_data_url(prompter.picture(photo)) for photo in photos]
        replies = self._replies(pictures, [*map(prompter.question, requests)])
        captions = [*map(self._caption_in, replies)]
        lacking = {
            number: words
            for number, each in enumerate(captions)
            if not (each.problem or requests[number].names)
            and (words := prompter.left_out(each.text, requests[number]))
        }
        insisting = [prompter.question(requests[number], words) for number, words in lacking.items()]
        seconds = map(self._caption_in, self._replies([pictures[number] for number in lacking], insisting))
        for number, second in zip(lacking, seconds, strict=True):
            if not second.problem and len(prompter.left_out(second.text, requests[number])) < len(lacking[number]):
                captions[number] = second
        # A request that failed stays a problem, or the draft would be stored as its answer and never be asked again.
        answers = zip(replies, captions, requests, strict=True)
        return [prompter.completed(each, asked) if isinstance(reply, Reply) else each for reply, each, asked in answers]

    def _replies(self, pictures: Sequence[str], texts: Sequence[str]) -> "list[Reply | Failure]":
        """What stalled, came garbled or was cut before its first full stop is asked for once more."""
        from captioner.engines.chat import Question

        questions = [Question(*each, self._most_tokens) for each in zip(pictures, texts, strict=True)]
        replies = self._chat.replies(self._model, questions)
        if replies and not any(isinstance(each, Reply) for each in replies):
            self._check_server()
        again = dict[int, Question]()
        for number, each in enumerate(replies):
            if not isinstance(each, Reply) and each.may_pass:
                again[number] = questions[number]
            elif isinstance(each, Reply) and each.is_cut and not ends_a_sentence(each):
                again[number] = questions[number]._replace(most_tokens=FOR_THINKING)
                if not answer_in(each.text).strip():  # it thinks first, so it needs that many for every photo
                    self._most_tokens = FOR_THINKING
        for number, each in zip(again, self._chat.replies(self._model, [*again.values()]), strict=True):
            replies[number] = each
        return replies

    def _caption_in(self, reply: "Reply | Failure") -> Caption:
        if not isinstance(reply, Reply):
            return Caption("", problem=reply.message)
        if reply.is_cut and not ends_a_sentence(reply):
            remedy = "Give the model a longer context on the server, or choose one that does not think"
            return Caption("", problem=f"{self._address} cut its reply short, before the first full stop. {remedy}.")
        return caption_in(reply, is_plain=not self._prompter.prompt)

    def _check_server(self) -> None:
        """A drawn picture shows whether the photos were at fault, or whether the run has to stop."""
        from PIL import Image

        from captioner.engines.chat import Question

        question = Question(_data_url(Image.radial_gradient("L").convert("RGB")), "What is this?", 16)
        if not isinstance(failure := self._chat.replies(self._model, [question])[0], Reply):
            models = self._chat.models() if failure.status in (400, 404) else None
            others = isinstance(models, list) and models and self._model not in models and _listed(models)
            raise UserError(failure.message + (f" Its models are: {others}." if others else ""))

    def _announce(self) -> None:
        address = self._address
        if not self._announced:
            self._announced = True
            events.note(f"Sending the photos to {self._model} at {address}.")
            if address.scheme == "http" and not address.is_local and address.key():
                events.warn(f"The key goes to {address} unencrypted. Use https unless you trust the network.")

    @cached_property
    def _model(self) -> str:
        model = self._typed_model or self._settings.server_model or self._only_model()
        if not self._typed_model and model.endswith(("-cloud", ":cloud")):  # Ollama passes these on to its own servers
            raise UserError(f"{model} runs on another machine. If the photos may go there, pass --model {model}.")
        return model

    def _only_model(self) -> str:
        if not isinstance(models := self._chat.models(), list):
            raise UserError(models.message)
        match [each for each in models if "embed" not in each.lower()]:
            case [only]:
                return only
            case []:
                raise UserError(f"{self._address} lists no model. Load one there, or name it with --model.")
            case several:
                raise UserError(f"{self._address} has several models. Give --model one of: {_listed(several)}.")

    @cached_property
    def _chat(self) -> "Chat":
        from captioner.engines.chat import Chat

        return Chat(self._address, self._settings.requests, self._settings.timeout)


def _data_url(picture: "Image") -> str:
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=90)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()


def _listed(models: Sequence[str]) -> str:
    more = f", and {len(models) - MOST_LISTED:,} more" if models[MOST_LISTED:] else ""
    return ", ".join(models[:MOST_LISTED]) + more
