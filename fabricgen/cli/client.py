"""Talks to the daemon, with the standard library alone. It follows no redirect and uses no proxy."""

import http.client
import json
import os
import time
from argparse import Namespace
from typing import Any
from urllib.parse import quote

from fabricgen.agent.connection import LOST, address, answer_in, tls, unreached
from fabricgen.cli.console import Refused, tell
from fabricgen.daemon.api.flags import FLAGS
from fabricgen.daemon.api.settings import is_loopback
from fabricgen.diagnostics import CannotRun

OPEN = ("waiting", "staging", "starting", "running")
PATIENCE = 60.0
"""Seconds for which it asks again, while the daemon is busy or has gone away."""


class Declined(Refused):
    """The daemon's refusal, which has been printed."""

    def __init__(self, answer: dict[str, Any]) -> None:
        self.answer = answer


def path_of(route: str, *names: str) -> str:
    return "/".join([route, *(quote(name, safe="", errors="replace") or "-" for name in names)])


def job_path(id: str) -> str:
    return path_of("/v1/jobs", id)


class Client:
    def __init__(self, args: Namespace) -> None:
        server, token, self.tenant, ca, cert, key = (
            getattr(args, name) or os.environ.get(f"FABRICGEN_{name.upper()}") or None
            for name in ("server", "token", "tenant", "ca", "cert", "key")
        )
        if not token and not cert:
            raise CannotRun("set FABRICGEN_TOKEN, or give --token or --cert; `fabricgen token` makes a token")
        self._headers = {"Content-Type": "application/json"}
        for name, value in (("Authorization", token and f"Bearer {token.strip()}"), ("Fabricgen-Tenant", self.tenant)):
            if value and not (value.isascii() and value.isprintable()):
                raise CannotRun("the token and the tenant must each be one line of ASCII")
            self._headers |= {name: value} if value else {}
        self._server, self._reached = server or f"http://{FLAGS['listen'].default}", False
        secure, host, port, self._prefix = address(self._server, ("http", "https"))
        if secure:
            self._connection: http.client.HTTPConnection = http.client.HTTPSConnection(
                host, port, timeout=60, context=tls(ca, cert, key)
            )
        elif is_loopback(host):
            self._connection = http.client.HTTPConnection(host, port, timeout=60)
        else:
            raise CannotRun("a token goes over plain HTTP only to loopback; use an https:// address")

    def close(self) -> None:
        self._connection.close()

    def _once(self, method: str, path: str, body: Any, headers: dict[str, str]) -> tuple[int, Any, str]:
        self._connection.request(method, self._prefix + path, body and json.dumps(body), self._headers | headers)
        reply = self._connection.getresponse()
        content, self._reached = reply.read(), True
        return reply.status, answer_in(content), reply.getheader("Retry-After", "")

    def call(self, method: str, path: str, body: Any = None, key: str | None = None) -> dict[str, Any]:
        """Every call is safe to repeat: a submission has its `key`."""
        end = time.monotonic() + PATIENCE
        while True:
            try:
                status, answer, after = self._once(method, path, body, {"Idempotency-Key": key} if key else {})
            except LOST as error:
                self.close()
                why = unreached(self._server, error)
                if not self._reached:
                    raise CannotRun(f"{why}; --server or FABRICGEN_SERVER says where the daemon is") from None
                pause = 1.0
            else:
                if answer is not None and status < 300:
                    return dict(answer)
                why = (answer or {}).get("message") or f"{self._server} answered {status}, and not as the daemon does"
                if status not in (502, 503, 504) and (answer or {}).get("code") != "rate_limited":
                    if not answer or "code" not in answer or status == 401 or status >= 500:
                        raise CannotRun(why)
                    _explain(answer)
                    raise Declined(answer)
                pause = float(after) if after.isdecimal() else 1.0
            if time.monotonic() + pause > end:
                raise CannotRun(why)
            time.sleep(pause)


def _explain(answer: dict[str, Any]) -> None:
    tell(f"fabricgen: {answer.get('message')}")
    for pool, found in answer.get("details", {}).items():
        for one in found:
            tell(f"  {pool}: {one['reason']}: {one['detail']}")
