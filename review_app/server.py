"""Streamlit, set up so that it sends nothing out and answers only to the names it should."""

import os
import socket
import sys
import threading
import time
import webbrowser
from pathlib import Path
from typing import Any

from streamlit import net_util
from streamlit.web import bootstrap

from synth.review.serving import LOOPBACK, Launch, is_loopback
from synth.terminal import output

EVERY_INTERFACE = ("", "0.0.0.0", "::")


def serve(launch: Launch) -> None:
    options = configure(launch)
    threading.Thread(target=_announce, args=(launch,), daemon=True).start()
    bootstrap.run(str(Path(__file__).with_name("app.py")), False, [launch.to_json()], options)
    output.next_step("synth review, to open it again. Jobs that it started go on meanwhile.")


def configure(launch: Launch) -> dict[str, Any]:
    """Apply the options, which win over the user's own Streamlit configuration, and return them."""
    # Streamlit asks outside servers for this machine's addresses when a request has a foreign Origin.
    # No option turns that off.
    for look_up in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, look_up, lambda: None)
    options = {
        "server.address": launch.host or "0.0.0.0",
        "server.port": launch.port,
        "server.baseUrlPath": "",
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
    bootstrap.load_config_options(options)
    return options


def _allowed_hosts(host: str) -> list[str]:
    """The names that a browser may use. Any other could be a web page that has pointed its own name here."""
    names = ["localhost", LOOPBACK, "::1", host]
    if not is_loopback(host):
        names += [socket.gethostname(), f"{socket.gethostname()}.local"]
    if host in EVERY_INTERFACE:
        # Any IPv4 address, without finding out which are ours: no domain name ends in a number.
        names += [f"*.{last_byte}" for last_byte in range(256)]
    return [name for name in names if name]


def _announce(launch: Launch) -> None:
    host = {"": LOOPBACK, "0.0.0.0": LOOPBACK, "::": "::1"}.get(launch.host, launch.host)
    while True:
        try:
            socket.create_connection((host, launch.port)).close()
            break
        except OSError:
            time.sleep(0.1)
    url = f"http://{f'[{host}]' if ':' in host else host}:{launch.port}"
    output.say(f"The app is at {url} (Ctrl+C stops it).")
    # With no display, webbrowser would start a text browser in this terminal.
    has_display = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    if launch.open_browser and has_display:
        webbrowser.open(url)
