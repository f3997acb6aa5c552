"""Streamlit, set up so that it sends nothing out and answers only those who have the secret."""

import html
import os
import signal
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from streamlit import net_util

from review_app.guard import Guard, secret_of
from review_app.routes import routes
from synth.review.serving import LOOPBACK, Launch, is_loopback
from synth.terminal import output

EVERY_INTERFACE = ("", "0.0.0.0", "::")
SECONDS_FOR_A_BROWSER_TO_START = 60


def serve(launch: Launch) -> None:
    secret = secret_of(launch)

    @asynccontextmanager
    async def announce(_: st.App) -> AsyncIterator[None]:
        """Runs once the port is ours, so the secret cannot go to another program that took it first."""
        host = {"": LOOPBACK, "0.0.0.0": LOOPBACK, "::": "::1"}.get(launch.host, launch.host)
        url = f"http://{f'[{host}]' if ':' in host else host}:{launch.port}/{secret}/"
        output.say(f"The app is at {url} (Ctrl+C stops it).")
        # With no display, webbrowser would start a text browser in this terminal.
        has_display = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
        if launch.open_browser and has_display:
            threading.Thread(target=_open_browser, args=(url,), daemon=True).start()
        yield

    script = Path(__file__).with_name("app.py")
    app = st.App(script, lifespan=announce, routes=routes(secret), middleware=[Middleware(Guard, secret)])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that what waits for Python's exit is cleared away
    with suppress(KeyboardInterrupt):
        app.run(config=configure(launch, secret))
    output.next_step("synth review, to open it again. Generating and training go on meanwhile.")


def configure(launch: Launch, secret: str) -> dict[str, Any]:
    """Options that win over the user's own Streamlit configuration."""
    # Streamlit asks outside servers for this machine's addresses when a request has a foreign Origin.
    # No option turns that off.
    for look_up in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, look_up, lambda: None)
    return {
        "server.address": launch.host or "0.0.0.0",
        "server.port": launch.port,
        "server.baseUrlPath": secret,
        "server.allowedHosts": _allowed_hosts(launch.host),
        "server.enableCORS": True,
        "server.corsAllowedOrigins": [],
        "server.enableXsrfProtection": True,
        "server.enableAgentApi": False,
        "server.headless": True,
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": False,
        "global.developmentMode": False,
        "client.allowedOrigins": [],
        "client.toolbarMode": "minimal",
        "client.showErrorLinks": "false",
        "logger.hideWelcomeMessage": True,
        "logger.level": "warning",
        "runner.magicEnabled": False,
        "runner.fastReruns": False,  # it would run two scripts of one session at once
        "runner.postScriptGC": False,  # a full collection after each key press would cost more than the press
    }


def _allowed_hosts(host: str) -> list[str]:
    """The names that a browser may use. Any other could be a web page that has pointed its own name here."""
    names = ["localhost", LOOPBACK, "::1", host]
    if not is_loopback(host):
        names += [socket.gethostname(), f"{socket.gethostname()}.local"]
    if host in EVERY_INTERFACE:
        # Any IPv4 address, without finding out which are ours: no domain name ends in a number.
        names += [f"*.{last_byte}" for last_byte in range(256)]
    return [name for name in names if name]


def _open_browser(url: str) -> None:
    """Through a private file, since every account can read a browser's command line."""
    # In plain sight in the home folder: a browser installed as a snap reads neither /tmp nor hidden folders.
    with suppress(OSError), TemporaryDirectory(prefix="psnoc-", dir=Path.home()) as folder:
        page = Path(folder, "open.html")
        page.touch(0o600)
        page.write_text(f'<meta http-equiv="refresh" content="0; url={html.escape(url)}">', encoding="utf-8")
        webbrowser.open(page.as_uri())
        time.sleep(SECONDS_FOR_A_BROWSER_TO_START)
