"""What the daemon's two clients, a node's agent and a person's command, do alike. It needs no extra."""

import http.client
import json
import ssl
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from fabricgen.diagnostics import CannotRun, quoted

LOST = (OSError, http.client.HTTPException, UnicodeError)
"""What a request can raise."""


class Address(NamedTuple):
    secure: bool
    host: str
    port: int
    prefix: str


def address(server: str, schemes: Collection[str]) -> Address:
    try:
        url = urlsplit(server)
        if url.scheme not in schemes or not url.hostname or " " in url.hostname or not url.hostname.isprintable():
            raise ValueError
        secure = url.scheme == "https"
        return Address(secure, url.hostname, url.port or (443 if secure else 80), quote(url.path.rstrip("/"), "/%"))
    except ValueError:
        raise CannotRun(f"{quoted(server)} is not an address such as https://HOST:PORT") from None


def tls(
    ca: Path | str | None, cert: Path | str | None, key: Path | str | None, password: str | None = None
) -> ssl.SSLContext:
    """Without a `password`, OpenSSL asks the terminal for that of an encrypted key."""
    fault = f"{ca} as a certificate authority"
    try:
        context = ssl.create_default_context(cafile=ca)
        if cert:
            fault = f"{cert} and its key as a client certificate"
            context.load_cert_chain(cert, key, password)
    except OSError as error:
        raise CannotRun(f"cannot use {fault}: {error.strerror}") from None
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    return context


def unreached(server: str, error: Exception) -> str:
    return f"cannot reach {server}: {getattr(error, 'strerror', None) or error}"


def answer_in(content: bytes) -> dict[str, Any] | None:
    """None unless it is a JSON object, as the daemon's answers are."""
    try:
        answer = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return answer if isinstance(answer, dict) else None
