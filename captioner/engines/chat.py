"""The requests to an OpenAI-compatible server. They go to its address and nowhere else."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import openai
from anyio.from_thread import start_blocking_portal
from pydantic import BaseModel, Field, ValidationError

from captioner.engines.address import OWN_KEY, Address
from captioner.engines.replies import Reply
from synth.core.errors import UserError

T = TypeVar("T")
RETRIES = 3  # by the client, with growing pauses, after a lost connection or a status such as 429 or 503
_CUT = ("length", "content_filter", "abort", "error")
# The client adds more from its variables, such as an organisation or a gateway's token.
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}


class Question(NamedTuple):
    picture: str  # a data URL
    text: str
    most_tokens: int


class Failure(NamedTuple):
    message: str  # the cause and the remedy
    status: int | None = None
    may_pass: bool = False  # it is worth another try, and the client has made none


class _Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class _Model(BaseModel):
    id: str


class _Models(BaseModel):
    data: list[_Model] | None  # Ollama has null for none


class Chat:
    def __init__(self, address: Address, at_once: int, seconds: float) -> None:
        self._address, self._at_once, self._seconds, self._key = address, at_once, seconds, address.key()
        self._refused_options = set[str]()

    def models(self) -> list[str] | Failure:
        async def listed(client: openai.AsyncOpenAI) -> list[str]:
            content = await client.get("/models", cast_to=bytes)
            return [each.id for each in _Models.model_validate_json(content).data or ()]

        return self._run([listed])[0]

    def replies(self, model: str, questions: Sequence[Question]) -> list[Reply | Failure]:
        return self._run([partial(self._reply, model, each) for each in questions]) if questions else []

    async def _reply(self, model: str, question: Question, client: openai.AsyncOpenAI) -> Reply:
        content = [
            {"type": "image_url", "image_url": {"url": question.picture}},
            {"type": "text", "text": question.text},
        ]
        wished = {"temperature": 0, "max_tokens": question.most_tokens}
        options = {key: value for key, value in wished.items() if key not in self._refused_options}
        body = {"model": model, "messages": [{"role": "user", "content": content}], **options}
        try:
            answer = await client.post("/chat/completions", body=body, cast_to=bytes)  # its own types check nothing
        except openai.BadRequestError as error:  # some hosted models take neither option
            if not (refused := {key for key in options if key in _said_in(error.body)}):
                raise
            self._refused_options |= refused
            return await self._reply(model, question, client)
        choice = _Completion.model_validate_json(answer).choices[0]
        text = choice.message.content or choice.message.refusal or ""
        if isinstance(text, list):
            text = "".join(str(part.get("text", "")) for part in text if part.get("type") == "text")
        return Reply(text, choice.finish_reason in _CUT)

    def _run(self, calls: Sequence[Callable[[openai.AsyncOpenAI], Awaitable[T]]]) -> list[T | Failure]:
        """In a thread with a loop of its own, so it works in a notebook, and Ctrl-C ends it at once."""
        with start_blocking_portal() as portal:
            return portal.call(self._gathered, calls)

    async def _gathered(self, calls: Sequence[Callable[[openai.AsyncOpenAI], Awaitable[T]]]) -> list[T | Failure]:
        """The time limit counts from the last answer, since many servers queue requests and answer one at a time."""
        silence = f"{self._address} gave no answer for {self._seconds:g} seconds"
        results: list[T | Failure] = [
            Failure(f"{silence}. If it is only slow, raise captioning.timeout.", may_pass=True)
        ] * len(calls)
        turn, clock = asyncio.Semaphore(self._at_once), asyncio.get_running_loop().time

        async def settle(number: int) -> None:
            async with turn:
                results[number] = await self._attempt(partial(calls[number], client))
            if not limit.expired():
                limit.reschedule(clock() + self._seconds)

        async with self._client() as client:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._seconds) as limit, asyncio.TaskGroup() as tasks:
                    for number in range(len(calls)):
                        tasks.create_task(settle(number))
        return results

    async def _attempt(self, call: Callable[[], Awaitable[T]]) -> T | Failure:
        key = self._key
        try:
            return await call()
        except openai.APIStatusError as error:
            if error.status_code == 401 and key != (other := self._address.key(was_refused=True)):
                self._key = other
                return await self._attempt(call)
            return Failure(self._explained(error), error.status_code)
        except openai.APIError as error:
            cause = self._shown(str(error.__cause__ or "") or error.message)
            return Failure(f"{self._address} does not answer: {cause}. Check the address, and that the server runs.")
        except ValidationError:
            remedy = "Check that it is the address of an OpenAI-compatible API"
            return Failure(f"{self._address} sent a reply that is cut short or of another kind. {remedy}.", None, True)

    def _client(self) -> openai.AsyncOpenAI:
        """A proxy from the environment is used only where it cannot read the photos."""
        address = self._address
        try:
            http = openai.DefaultAsyncHttpxClient(
                follow_redirects=False,
                trust_env=address.scheme == "https" and not address.is_local,
                event_hooks={"request": [self._set_headers]},
            )
            return openai.AsyncOpenAI(
                base_url=str(address), api_key="unused", http_client=http, max_retries=RETRIES, timeout=None
            )
        except Exception as error:  # of the HTTP library, TLS or a proxy's missing package
            remedy = "Check the address, and any HTTPS_PROXY or SSL_CERT_FILE"
            raise UserError(f"{address} cannot be asked: {self._shown(str(error))}. {remedy}.") from None

    async def _set_headers(self, request: Any) -> None:
        for name in {"authorization"} if self._address.is_openais else {*request.headers} - _PLAIN_HEADERS:
            request.headers.pop(name, None)
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _explained(self, error: openai.APIStatusError) -> str:
        status, said = error.status_code, self._shown(_said_in(error.body))
        if 300 <= status < 400:
            target = self._shown(error.response.headers.get("location", ""))
            return f"{self._address} redirects to {target}. If the photos may go there, give that to --server."
        if status in (401, 403):
            remedy = f"Put its key in {OWN_KEY}"
        elif status in (404, 405):
            remedy = "Check the address and --model"
        elif status == 429:
            remedy = "Try later, or lower captioning.requests"
        else:
            remedy = "Check that the model reads pictures, and see the server's log"
        return f"{self._address} answers with error {status}{': ' * bool(said)}{said}. {remedy}."

    def _shown(self, text: str) -> str:
        """A server may repeat the key or the whole picture."""
        text = text.replace(self._key, "***") if self._key else text
        return re.sub(r"[\s\0-\x1f\x7f-\x9f]+", " ", text)[:200].strip(" .")


def _said_in(body: object) -> str:
    if isinstance(body, dict):
        body = body.get("message") or body.get("detail") or body.get("error") or body
    return "" if body is None or str(body).lstrip().startswith("<") else str(body)
