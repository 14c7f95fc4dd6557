"""Talks to the daemon over mutual TLS. It follows no redirect and uses no proxy."""

import http.client
import json
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fabricgen.agent.connection import LOST, address, answer_in, tls, unreached
from fabricgen.diagnostics import CannotRun, printable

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
    """Each connection reads the certificate afresh, so a renewed one needs no restart."""

    def __init__(self, server: str, cert: Path, key: Path | None = None, ca: Path | None = None) -> None:
        self.server, self._address, self._files = server, address(server, ("https",)), (ca, cert, key)
        self._last: ssl.SSLContext | None = None
        self._open: http.client.HTTPSConnection | None = None
        self._keeping = False

    @contextmanager
    def round(self) -> Iterator[None]:
        """The calls within it share a connection. Any other has its own."""
        self._keeping = True
        try:
            yield
        finally:
            self._keeping = False
            self._close()

    def _close(self) -> None:
        if self._open:
            self._open.close()
        self._open = None

    def _context(self) -> ssl.SSLContext:
        """Half-way through a renewal the certificate and the key do not match, and the last good pair serves."""
        try:
            self._last = tls(*self._files, password="")
        except CannotRun as error:
            if self._last is None:
                raise CallFailed(str(error)) from None
        return self._last

    def _send(self, path: str, content: str | None) -> http.client.HTTPResponse:
        """A proxy may have closed the kept connection while a TPM was at work."""
        _, host, port, prefix = self._address
        request = ("POST", prefix + path, content, {"Content-Type": "application/json"})
        if self._open:
            try:
                self._open.request(*request)
                return self._open.getresponse()
            except (ConnectionError, ssl.SSLError):
                self._close()
        self._open = http.client.HTTPSConnection(host, port, timeout=TIMEOUT, context=self._context())
        self._open.request(*request)
        return self._open.getresponse()

    def post(self, path: str, body: Any = None) -> dict[str, Any]:
        """JSON both ways. Raises `CallFailed` unless the answer is a success."""
        keep = False
        try:
            reply = self._send(path, None if body is None else json.dumps(body, separators=(",", ":")))
            raw = reply.read(_LARGEST_ANSWER)
            keep = self._keeping and reply.status < 300 and reply.isclosed() and not reply.will_close
        except LOST as error:
            raise CallFailed(unreached(self.server, error)) from None
        finally:
            if not keep:
                self._close()
        if (answer := {} if reply.status == 204 else answer_in(raw)) is None:
            raise CallFailed(f"{self.server} answered {reply.status}, and not as the daemon does", reply.status)
        if reply.status >= 300:
            after = reply.getheader("Retry-After", "")
            why = f"{self.server} answered {reply.status}: {answer.get('message', 'it gave no reason')}"
            raise CallFailed(why, reply.status, answer, float(after) if after.isdecimal() else 0)
        return answer
