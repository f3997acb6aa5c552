"""Only the address that `synth review` prints lets anyone in. Every server here is the test's own."""

import http.client
import os
import select
import socket
import socketserver
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlparse

import psutil
import pytest

from review_app.guard import secret_of
from synth.review.serving import Launch
from synth.workspace import Workspace

HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
SOCKET_OPENS = """url => new Promise((done) =>
    Object.assign(new WebSocket(url), { onopen: () => done(true), onerror: () => done(false) }))"""


def secret_in(address):
    return urlparse(address).path.split("/")[1]


def status(server, method, path, headers=None):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request(method, path, headers=headers or {})
        return connection.getresponse().status


@contextmanager
def tunnel(port):
    """Forwards another port, as `ssh -L` does. Yields that port, and all that was sent to it."""
    heard = bytearray()

    class Forward(socketserver.BaseRequestHandler):
        def handle(self):
            near = self.request
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as far:
                while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
                    heard.extend(data if source is near else b"")
                    (far if source is near else near).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_address[1], heard
        server.shutdown()


@pytest.mark.slow
@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
def test_nothing_is_served_without_the_secret(review, tmp_path, host):
    server, new_tab = review(Workspace(tmp_path), "--host", host)
    secret, stranger = secret_in(server.address), new_tab().page
    served = ["/", "/gallery", "/favicon.png", "/_stcore/health", "/_stcore/host-config", "/_stcore/metrics"]
    served += ["/frontend/panel.js"]
    assert {status(server, "GET", f"/{secret}{path}") for path in served} == {200}
    assert status(server, "GET", f"/{secret}/_stcore/stream", HANDSHAKE) == 101
    for base in ("", f"/{'0' * 32}", f"/{secret[:-1]}", f"/{secret}0", f"/x/{secret}", "/%ff%00"):
        for method in ("GET", "HEAD", "PUT", "POST", "OPTIONS"):
            for path in (
                *served,
                "/media/a.jpg",
                "/pictures/a",
                "/uploads/teach",
                "/downloads/a",
                "/_stcore/upload_file/a/b",
            ):
                assert status(server, method, base + path) == 403, (method, base + path)
        assert status(server, "GET", f"{base}/_stcore/stream", HANDSHAKE) == 403

    answers = []
    stranger.on("response", lambda response: answers.append(response.status))
    stranger.goto(f"http://127.0.0.1:{server.port}/?view=captions&folder={tmp_path}", wait_until="networkidle")
    assert set(answers) == {403} and secret not in stranger.content()
    assert stranger.inner_text("body").startswith("Open the whole address")
    assert not stranger.evaluate(SOCKET_OPENS, f"ws://127.0.0.1:{server.port}/_stcore/stream")
    assert stranger.evaluate(SOCKET_OPENS, f"ws://127.0.0.1:{server.port}/{secret}/_stcore/stream")


@pytest.mark.slow
def test_the_owner_gets_in_from_any_tab_and_no_other_port_hears_the_secret(review, tmp_path):
    (tmp_path / "one").mkdir(), (tmp_path / "two").mkdir()
    (one, new_tab), (two, _) = review(Workspace(tmp_path / "one")), review(Workspace(tmp_path / "two"))
    tab = new_tab()
    tab.open(one.address.rstrip("/"), ".start")
    beside = new_tab(beside=tab)
    beside.open(tab.page.get_by_role("link", name="Names and captions").evaluate("link => link.href"), ".teach")
    with tunnel(two.port) as (port, heard):
        beside.open(two.address.replace(f":{two.port}/", f":{port}/"), ".start")
        assert secret_in(two.address).encode() in heard and secret_in(one.address).encode() not in heard
    assert status(two, "GET", f"/{secret_in(one.address)}/") == 403
    tab.page.reload()
    tab.ready(".start")
    for bookmark in ("?view=teach", f"{'0' * 32}/?view=teach"):
        beside.open(f"http://127.0.0.1:{one.port}/{bookmark}", ".teach")


@pytest.mark.slow
def test_the_browser_is_opened_without_showing_the_secret_to_other_accounts(review, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/new; mv {tmp_path}/new "$0.told"')
    browser.chmod(0o700)
    for name, value in {"HOME": home, "BROWSER": browser, "DISPLAY": ""}.items():
        monkeypatch.setenv(name, str(value))
    server, new_tab = review(Workspace(tmp_path), opens_browser=True)
    while not (told := tmp_path / "browser.told").exists():
        assert server.process.poll() is None
        time.sleep(0.05)
    new_tab().open(told.read_text().strip(), ".start")

    secret, app = secret_in(server.address), psutil.Process(server.process.pid)
    assert secret not in repr([each.cmdline() for each in (app, *app.children(recursive=True))])
    [page] = [path for path in tmp_path.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]
    assert (page.parent.parent, page.stat().st_mode & 0o077) == (home, 0)
    server.process.terminate()
    assert server.process.wait() == 0 and not page.parent.exists()


@pytest.mark.skipif(os.name == "nt", reason="needs file modes")
def test_a_secret_outlives_a_restart_only_while_its_key_is_private(tmp_path, monkeypatch):
    monkeypatch.setattr("typer.get_app_dir", lambda name: tmp_path / name)

    def secret(workspace="a", host="127.0.0.1", port=1):
        return secret_of(Launch(workspace, {}, None, host, port, False))

    first, key = secret(), Path(tmp_path, "psnoc", "app.key")
    assert secret() == first and key.stat().st_mode & 0o777 == 0o600
    assert len({first, secret("b"), secret(host="0.0.0.0"), secret(port=2)}) == 4
    key.chmod(0o644)
    assert len({first, secret(), secret()}) == 3
    key.chmod(0o600)
    key.write_bytes(b"")
    assert secret() != secret()
    key.unlink()
    assert secret() == secret() != first
