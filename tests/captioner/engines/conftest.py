"""A stand-in for an OpenAI-compatible server, on a port of this machine that the system chooses."""

import base64
import io
import json
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest
from PIL import Image


class Asked(NamedTuple):
    headers: dict
    body: dict

    @property
    def text(self):
        return self.body["messages"][0]["content"][1]["text"]

    @property
    def picture(self):
        url = self.body["messages"][0]["content"][0]["image_url"]["url"]
        return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))

    @property
    def shade(self):
        """Which of the photos it is, from 1. The picture with which psnoc checks a server is 0."""
        red, green, _ = self.picture.getpixel((0, 0))
        return 0 if green > 100 else round(red / 50)


def reply(text, finish_reason="stop", **more):
    return 200, {
        "choices": [{"message": {"role": "assistant", "content": text, **more}, "finish_reason": finish_reason}]
    }


class StandIn(ThreadingHTTPServer):
    """`answer(asked)` gives a status, a body and perhaps headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.models, self.asked = f"http://127.0.0.1:{self.server_port}", ["llava"], []
        self.answer, self.ended = lambda asked: reply(f"Photo {asked.shade}."), threading.Event()

    def stall(self):
        self.ended.wait()
        return reply("Too late.")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        models = {"data": [{"id": each} for each in self.server.models]}
        self.send(*((200, models) if self.path == "/v1/models" else (404, b"404 page not found")))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.asked.append(asked := Asked({key.lower(): value for key, value in self.headers.items()}, body))
        self.send(*(self.server.answer(asked) if self.path == "/v1/chat/completions" else (404, b"404 page not found")))

    def send(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for key, value in (
                {"content-type": "application/json", "content-length": len(data)} | (headers or {})
            ).items():
                self.send_header(key, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def new_server():
    def start():
        server = stack.enter_context(StandIn())
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        stack.callback(server.shutdown)
        stack.callback(server.ended.set)
        return server

    with ExitStack() as stack:
        yield start


@pytest.fixture
def pics(tmp_path, monkeypatch):
    """In an empty folder with three photos."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pics").mkdir()
    for shade, name in enumerate("abc", 1):
        (picture := Image.new("RGB", (64, 48), (50 * shade, 0, 0))).paste("white", (32, 24, 48, 40))
        picture.save(f"pics/{name}.png")


@pytest.fixture
def server(new_server, pics, monkeypatch):
    for name in ("PSNOC_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("captioner.engines.chat.RETRIES", 0)
    return new_server()
