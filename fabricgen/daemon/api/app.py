"""From an HTTP request to a route's work, and back."""

import asyncio
import io
import logging
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from aiohttp import web

from fabricgen.daemon import dashboard
from fabricgen.daemon.api import metrics, nodes, openapi
from fabricgen.daemon.api.access import Access
from fabricgen.daemon.api.batches import Batches
from fabricgen.daemon.api.routes import ROUTES, Answer, Call, Route, submit
from fabricgen.daemon.api.settings import Settings
from fabricgen.daemon.callers import Denied
from fabricgen.daemon.service import Service
from fabricgen.database import Unavailable
from fabricgen.diagnostics import CannotRun, quoted, suggest

logger = logging.getLogger("fabricgen.daemon")

T = TypeVar("T")

_BODY_TIME = 30.0
_RETRY_AFTER = {"unavailable": 2, "queue_full": 60}
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_ABOUT: ContextVar[dict[str, Any]] = ContextVar("about")
"""What the log will say of the present request."""


def _certificate(request: web.Request) -> Any:
    return request.get_extra_info("peercert")


def _has_credentials(request: web.Request) -> bool:
    return "Authorization" in request.headers or bool(_certificate(request))


def _denial(request: web.Request, error: Exception) -> Denied:
    if isinstance(error, Denied):
        return error
    if isinstance(error, Unavailable):
        logger.error("the database does not answer", extra={"error": str(error)})
        how = "a change may or may not have been made, so send it again with the same `Idempotency-Key`"
        return Denied(503, "unavailable", f"the database does not answer; {how}")
    if isinstance(error, web.HTTPMethodNotAllowed):
        return Denied(405, "method_not_allowed", f"use {' or '.join(sorted(error.allowed_methods))} here")
    if isinstance(error, web.HTTPNotFound):
        return Denied(404, "not_found", f"there is no {quoted(request.path)}; /v1/openapi.json lists the routes")
    logger.error("a request failed", exc_info=error)
    return Denied(500, "internal", "the daemon failed; its log says why")


def _refusal(denied: Denied, error: Exception) -> web.Response:
    headers, more = dict(_HEADERS), dict(denied.more)
    if denied.status == 401:
        headers["WWW-Authenticate"] = 'Bearer realm="fabricgen"'
    if wait := more.pop("retry_after", _RETRY_AFTER.get(denied.code)):
        headers["Retry-After"] = str(wait)
    if isinstance(error, web.HTTPMethodNotAllowed):
        headers["Allow"] = error.headers["Allow"]
    data = {"code": denied.code, "message": str(denied), **more}
    return web.json_response(data, status=denied.status, headers=headers)


class Api:
    def __init__(self, service: Service, settings: Settings) -> None:
        self.service, self.access = service, Access(service, settings)
        self._most, self._requests = settings.max_body, metrics.Requests()
        self._threads = ThreadPoolExecutor(16, "request")
        self._batches = Batches(service.database, self._in_thread)
        self._reports = Batches(service.database, self._in_thread)
        self._attesting = ThreadPoolExecutor(16, "attest")

    def reload(self, everything: bool = True) -> None:
        """Otherwise just the certificates: the spec and the issuer's keys are looked after elsewhere."""
        try:
            if self.access.tls and self.access.tls.reload():
                logger.info("new certificates are in use")
        except CannotRun as error:
            logger.error("the certificates on disk are refused, and the old ones stay", extra={"error": str(error)})
        if everything:
            if self.access.oidc:
                self.access.oidc.refresh(self.service.clock())
            try:
                self.service.reload(at_once=True)
            except Unavailable as error:
                logger.error("the database does not answer", extra={"error": str(error)})
            logger.info("reloaded")

    def application(self) -> web.Application:
        @web.middleware
        async def outermost(request: web.Request, handler: Callable[..., Any]) -> web.StreamResponse:
            return await self._answer(request, handler)

        app = web.Application(client_max_size=self._most + 1, middlewares=[outermost])
        app.router.add_get("/healthz", self._health)
        app.router.add_get("/readyz", self._ready)
        app.router.add_get("/metrics", self._metrics)
        app.router.add_get("/v1/openapi.json", self._description)
        for route in (*ROUTES, *nodes.ROUTES):
            app.router.add_route(route.method, route.path, partial(self._handle, route))
        for path, work in nodes.FROM_NODES.items():
            app.router.add_post(path, partial(self._from_node, work))
        dashboard.add_routes(app)
        return app

    async def _answer(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        """The log names the route and not the URL, in which a careless caller may have put a secret."""
        about: dict[str, Any] = {}
        _ABOUT.set(about)
        began = time.monotonic()
        try:
            response = await handler(request)
        except web.HTTPRedirection:
            raise
        except Exception as error:
            denied = _denial(request, error)
            response, about["code"] = _refusal(denied, error), denied.code
            if denied.status == 401:
                about["why"] = str(denied)
        resource, seconds = request.match_info.route.resource, time.monotonic() - began
        route = f"{request.method} {resource.canonical}" if resource else "other"
        self._requests.add(route, response.status, seconds)
        level = logging.INFO if response.status >= 400 else logging.DEBUG
        if logger.isEnabledFor(level):
            where = {"route": route, "status": response.status, "seconds": round(seconds, 6), "from": request.remote}
            logger.log(level, "request", extra=where | about)
        return response

    def _in_thread(self, work: Callable[..., T], *given: Any) -> Awaitable[T]:
        return asyncio.get_running_loop().run_in_executor(self._threads, work, *given)

    async def _health(self, request: web.Request) -> web.Response:
        found = {"status": "ok", "simulated": self.service.simulated, "leading": self.service.leading}
        return web.json_response(found, headers=_HEADERS)

    async def _ready(self, request: web.Request) -> web.Response:
        def ask() -> None:
            with self.service.database.read() as tx:
                tx.get("format")

        await self._in_thread(ask)
        return await self._health(request)

    async def _description(self, request: web.Request) -> web.Response:
        return web.json_response(await self._in_thread(openapi.description))

    async def _metrics(self, request: web.Request) -> web.Response:
        text, certificate = self._requests.text() + metrics.of_replica(self.service), _certificate(request)
        if _has_credentials(request):
            caller = await self._in_thread(self.access.admit, request.headers, certificate)
            text += metrics.of_fabric(await self._in_thread(self.service.overview, caller))
        kind = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
        return web.Response(body=text.encode(), headers=_HEADERS | kind)

    async def _body(self, request: web.Request) -> bytes:
        try:
            if (request.content_length or 0) <= self._most:
                async with asyncio.timeout(_BODY_TIME):
                    if len(body := await request.read()) <= self._most:
                        return body
        except web.HTTPRequestEntityTooLarge:
            pass
        except (OSError, web.RequestPayloadError):
            raise Denied(400, "invalid", f"the body did not arrive whole within {_BODY_TIME:.0f} seconds") from None
        raise Denied(413, "too_large", f"a request may hold {self._most:,} bytes")

    async def _from_node(self, work: nodes.Work, request: web.Request) -> web.Response:
        """Reports have commits of their own and answers threads of their own, so that no job waits behind either."""
        node = self.access.admit_node(_certificate(request))
        _ABOUT.get().update(cluster=node.cluster, node=node.name)
        task = partial(work, self.service, node, await self._body(request))
        if work is nodes.report:
            return web.json_response(await self._reports.run(task), headers=_HEADERS)
        found = await asyncio.get_running_loop().run_in_executor(self._attesting, task)
        return web.json_response(found, headers=_HEADERS)

    async def _handle(self, route: Route, request: web.Request) -> web.StreamResponse:
        """One trip to a thread finds the caller and does the work. A stranger's body is not read."""
        body = await self._body(request) if request.body_exists and _has_credentials(request) else b""
        certificate, about = _certificate(request), _ABOUT.get()

        def work() -> Any:
            caller = self.access.admit(request.headers, certificate)
            about.update(vars(caller))
            if unknown := [name for name in request.query if name not in route.query]:
                fix = suggest(unknown[0], route.query) or "this route takes none"
                raise Denied(400, "invalid", f"unknown parameter {quoted(unknown[0])}; {fix}")
            if not all(text.isprintable() for text in (*request.query.values(), *request.match_info.values())):
                raise Denied(400, "invalid", "the URL holds a control character")
            return route.work(self.service, Call(caller, request.match_info, request.query, request.headers, body))

        answer: Answer = await (self._batches.run(work) if route.work is submit else self._in_thread(work))
        if isinstance(answer.data, io.IOBase):
            return web.Response(body=answer.data, headers={**_HEADERS, **answer.headers})
        return web.json_response(answer.data, status=answer.status, headers={**_HEADERS, **answer.headers})
