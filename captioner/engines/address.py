"""A server's address as people type it, and which key may go there."""

import ipaddress
import os
import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from synth.core.errors import UserError

OWN_KEY, OPENAI_KEY = "PSNOC_API_KEY", "OPENAI_API_KEY"
_OPENAI = "https://api.openai.com"
_ENDPOINT = re.compile(r"(/chat/completions|/completions|/models|/api/chat|/api/generate)?/*$")


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int | None
    path: str

    @classmethod
    def parsed(cls, typed: str) -> Self:
        """With or without http:// and /v1. The message does not repeat it, since it may hold a password."""
        remedy = "Give one such as http://localhost:11434"
        try:
            parts = urlsplit(typed.strip() if "://" in typed else "//" + typed.strip())
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        except ValueError:
            raise UserError(f"The server's address has no valid host and port. {remedy}.") from None
        if parts.username is not None or parts.query or parts.fragment:
            raise UserError(f"The server's address has a login or a query. {remedy}, and put a key in {OWN_KEY}.")
        is_host = re.fullmatch(r"[\w.:-]+", host) and not host.isdecimal()
        if parts.scheme not in ("", "http", "https") or not is_host or not parts.path.isprintable():
            raise UserError(f"The server's address is not an http or https one. {remedy}.")
        scheme = parts.scheme or ("https" if port == 443 or (port is None and not _is_local(host)) else "http")
        port = None if port == {"http": 80, "https": 443}[scheme] else port
        return cls(scheme, host, port, _ENDPOINT.sub("", parts.path, count=1) or "/v1")

    def __str__(self) -> str:
        return self.origin + self.path

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}{f':{self.port}' if self.port else ''}"

    @property
    def is_local(self) -> bool:
        return _is_local(self.host)

    @property
    def is_openais(self) -> bool:
        """Whether the variables of OpenAI's client are meant for this server."""
        try:
            return self.origin == self.parsed(os.environ.get("OPENAI_BASE_URL") or _OPENAI).origin
        except UserError:
            return False

    def key(self, was_refused: bool = False) -> str:
        """Many people have OpenAI's key set. Any other server gets it only if it is on this machine, and asks."""
        may_have_openais = self.is_openais or (was_refused and self.is_local)
        key = (os.environ.get(OWN_KEY) or (os.environ.get(OPENAI_KEY, "") if may_have_openais else "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise UserError(f"The key in {OWN_KEY} or {OPENAI_KEY} has a character that no key has. Copy it again.")
        return key


def _is_local(host: str) -> bool:
    """Servers print 0.0.0.0 as their address, which leads to this machine too."""
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return number.is_loopback or number.is_unspecified
