"""Starting the review app, which runs as a program of its own."""

import errno
import ipaddress
import json
import os
import socket
import subprocess
import sys
from dataclasses import asdict, dataclass
from typing import Any, NoReturn

from synth.core.errors import UserError

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)


@dataclass(frozen=True)
class Launch:
    """What the app is told."""

    workspace: str
    overrides: dict[str, Any]
    set_name: str | None
    host: str
    port: int
    open_browser: bool

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str)

    @classmethod
    def from_json(cls, text: str) -> "Launch":
        return cls(**json.loads(text))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def free_port(host: str, wanted: int | None) -> int:
    """`wanted`, or without it the first free one of the usual ports. For 0, the system chooses."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in USUAL_PORTS if wanted is None else (wanted,):
        try:
            with socket.create_server((host, port), family=family) as probe:
                return int(probe.getsockname()[1])
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise UserError(
                    f"Cannot listen on {host}, port {port}: {error}. Check that --host is an address of this machine."
                ) from None
    raise UserError(f"Port {port} is in use. Stop what is using it, or choose another with --port.")


def become_review_app(launch: Launch) -> NoReturn:
    """Replace this process with the app, so that whatever stops `synth review` stops the server too."""
    sys.stdout.flush()
    sys.stderr.flush()
    # -P keeps the user's current folder off the import path.
    command = [sys.executable, "-P", "-m", "review_app", launch.to_json()]
    if sys.platform == "win32":  # where execv returns to the shell at once, and splits arguments at spaces
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)
