"""Talks to the daemon over mutual TLS. It follows no redirect and uses no proxy."""

import http.client
import json
import ssl
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from fabricgen.diagnostics import CannotRun, printable, quoted

TIMEOUT = 15.0
_LARGEST_ANSWER = 2**20


class CallFailed(CannotRun):
    """`status` is None if the daemon was not reached. `answer` is its JSON, or empty."""

    def __init__(
        self, why: str, status: int | None = None, answer: dict[str, Any] | None = None, retry_after: float = 0
    ) -> None:
        super().__init__(printable(why)[:500])
        self.status, self.answer, self.retry_after = status, answer or {}, retry_after


class Client:
    """Each call makes its own connection and reads the certificate afresh, so a renewed one needs no restart."""

    def __init__(self, server: str, cert: Path, key: Path | None = None, ca: Path | None = None) -> None:
        try:
            url = urlsplit(server)
            if url.scheme != "https" or not url.hostname:
                raise ValueError
            self._host, self._port, self._prefix = url.hostname, url.port or 443, quote(url.path.rstrip("/"), "/%")
        except ValueError:
            raise CannotRun(f"{quoted(server)} is not an address such as https://HOST:PORT") from None
        self.server, self._cert, self._key, self._ca = server, cert, key, ca
        self._last: ssl.SSLContext | None = None

    def _load(self) -> ssl.SSLContext:
        fault = f"{self._ca} as a certificate authority"
        try:
            context = ssl.create_default_context(cafile=self._ca)
            fault = f"{self._cert} and its key as a client certificate"
            # Without a password, OpenSSL would ask the terminal for that of an encrypted key.
            context.load_cert_chain(self._cert, self._key, password="")
        except OSError as error:
            raise CallFailed(f"cannot use {fault}: {error.strerror}") from None
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        return context

    def _context(self) -> ssl.SSLContext:
        """Half-way through a renewal the certificate and the key do not match, and the last good pair serves."""
        try:
            self._last = self._load()
        except CallFailed:
            if self._last is None:
                raise
        return self._last

    def call(self, method: str, path: str, body: Any = None) -> dict[str, Any]:
        """One try, with JSON both ways. Raises `CallFailed` unless the answer is a success."""
        content = None if body is None else json.dumps(body, separators=(",", ":"))
        try:
            connection = http.client.HTTPSConnection(self._host, self._port, timeout=TIMEOUT, context=self._context())
            with closing(connection):
                connection.request(method, self._prefix + path, content, {"Content-Type": "application/json"})
                reply = connection.getresponse()
                raw = reply.read(_LARGEST_ANSWER)
        except (OSError, http.client.HTTPException, UnicodeError) as error:
            raise CallFailed(f"cannot reach {self.server}: {getattr(error, 'strerror', None) or error}") from None
        try:
            answer = {} if reply.status == 204 else json.loads(raw)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise CallFailed(f"{self.server} answered {reply.status}, and not as the daemon does", reply.status)
        if reply.status >= 300:
            after = reply.getheader("Retry-After", "")
            why = f"{self.server} answered {reply.status}: {answer.get('message', 'it gave no reason')}"
            raise CallFailed(why, reply.status, answer, float(after) if after.isdecimal() else 0)
        return answer

    def post(self, path: str, body: Any = None) -> dict[str, Any]:
        return self.call("POST", path, body)
