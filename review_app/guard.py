"""The secret that every request must carry, as the first part of its path.

A cookie will not do: a browser sends it to every port of the host, and another account may be listening on one.
"""

import hmac
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import typer
from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from synth.review.serving import Launch

KEY_BYTES = 32

# The panel leaves the secret in localStorage, which each port has to itself. So a browser that has been let in once
# also finds its way from a bare address.
_REFUSAL = """<!doctype html><title>psnoc</title>
<p>Open the whole address that <code>synth review</code> printed. It holds the app's secret.</p>
<script>
const base = localStorage.getItem("psnoc_base"), { pathname, search } = location;
if (base && !pathname.startsWith(base)) location.replace(base + pathname.replace(/^.([0-9a-f]{32}.?)?/, "") + search);
</script>"""


@dataclass
class Guard:
    """ASGI middleware, which runs before all of Streamlit's own routes."""

    app: ASGIApp
    secret: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given = scope.get("path", "").removeprefix("/").partition("/")[0]
        if scope["type"] == "lifespan" or hmac.compare_digest(given.encode(), self.secret.encode()):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await HTMLResponse(_REFUSAL, 403, {"X-Frame-Options": "DENY"})(scope, receive, send)


def secret_of(launch: Launch) -> str:
    """The same after a restart, so that tabs and bookmarks go on working, but of no use for any other app."""
    return hmac.new(_key(), ascii((launch.workspace, launch.host, launch.port)).encode(), "sha256").hexdigest()[:32]


def _key() -> bytes:
    """The user's own. If it cannot be stored where nobody else reads it, one for this start alone."""
    path, new = Path(typer.get_app_dir("psnoc"), "app.key"), secrets.token_bytes(KEY_BYTES)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(new)
    with suppress(OSError):
        is_private = os.name == "nt" or not path.stat().st_mode & 0o077  # Windows keeps others out of the folder
        if is_private and len(stored := path.read_bytes()) == KEY_BYTES:
            return stored
    return new
