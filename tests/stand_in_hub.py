"""A Hugging Face hub on loopback, with a cache of its own. It can be down or silent, and it counts its requests."""

import hashlib
import json
import re
import socket
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch
from urllib.parse import urlsplit

OUTAGES = ["503", "dropped", "silent"]
_REQUEST = re.compile(r"(?:/api/models)?/([^/]+/[^/]+)(?:/revision/([^/]+)|/resolve/([^/]+)/(.+))?")


class Hub(ThreadingHTTPServer):
    def __init__(self, cache):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.cache = f"http://127.0.0.1:{self.server_port}", cache
        self.commits, self.requests, self.outage, self.closing = {}, [], None, threading.Event()

    def publish(self, name, folder):
        """Make the folder's files the newest commit of the model, and return its hash."""
        files = {path.name: path.read_bytes() for path in sorted(folder.iterdir())}
        commit = hashlib.sha1(b"".join(files.values())).hexdigest()
        self.commits[name, commit] = self.commits[name, "main"] = commit, files
        return commit


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append(self.path)
        if hub.outage == "silent":
            hub.closing.wait()
        if hub.outage:
            return self.send_error(503) if hub.outage == "503" else None
        asked = _REQUEST.fullmatch(urlsplit(self.path).path)
        commit, files = hub.commits.get(asked and (asked[1], asked[2] or asked[3] or "main"), (None, {}))
        if not commit or (asked[4] and asked[4] not in files):
            return self.send_error(404)
        siblings = [{"rfilename": name, "size": len(data)} for name, data in files.items()]
        body = (
            files[asked[4]] if asked[4] else json.dumps({"id": asked[1], "sha": commit, "siblings": siblings}).encode()
        )
        self.send_response(200)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def stand_in_hub(cache):
    """Within the block it is this process's hub, and no other server can be reached."""
    hub, connect = Hub(cache), socket.socket.connect

    def connect_to_hub(connection, address):
        if address != hub.server_address:
            hub.requests.append(address)
            raise ConnectionRefusedError
        connect(connection, address)

    replacements = {
        "huggingface_hub.constants.ENDPOINT": hub.url,
        "huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
        "huggingface_hub.constants.HF_HUB_CACHE": str(cache),
        "huggingface_hub.constants.HF_ASSETS_CACHE": str(cache.with_name("assets")),
        "huggingface_hub.constants.HF_HUB_OFFLINE": False,
        "huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "huggingface_hub.hf_api.api.endpoint": hub.url,
        "synth.core.hub.SECONDS_TO_ANSWER": 2,
        "synth.vision.cache._models": {},
        "socket.socket.connect": connect_to_hub,
    }
    with hub, ExitStack() as stack:
        for target, replacement in replacements.items():
            stack.enter_context(patch(target, replacement))
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(hub.shutdown)
        stack.callback(hub.closing.set)
        yield hub
