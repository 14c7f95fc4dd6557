"""Who is calling, as which tenant, and whether too often."""

import math
import threading
import time
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any

from fabricgen.daemon import tokens
from fabricgen.daemon.api.oidc import Oidc
from fabricgen.daemon.api.settings import Settings
from fabricgen.daemon.api.tls import Tls
from fabricgen.daemon.callers import Caller, Denied, Role
from fabricgen.daemon.nodes.fitness import GROUP, Node
from fabricgen.daemon.service import Service
from fabricgen.diagnostics import listed, quoted

TENANT_HEADER = "Fabricgen-Tenant"
_REMEMBERED = 50_000


class Limiter:
    """A token bucket for each caller, in this replica."""

    def __init__(self, rate: int, burst: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._burst, self._clock, self._turn = rate, burst, clock, threading.Lock()
        self._buckets: dict[Hashable, tuple[float, float]] = {}

    def take(self, who: Hashable) -> None:
        if not self._rate:
            return
        with self._turn:
            now = self._clock()
            left, then = self._buckets.pop(who, (self._burst, now))
            left = min(self._burst, left + (now - then) * self._rate)
            self._buckets[who] = (left - 1 if left >= 1 else left, now)
            if len(self._buckets) > _REMEMBERED:
                del self._buckets[next(iter(self._buckets))]
        if left < 1:
            message = f"you may make {self._burst:,} requests at once, and then {self._rate:,} a second"
            raise Denied(429, "rate_limited", message, retry_after=math.ceil((1 - left) / self._rate))


class Access:
    def __init__(self, service: Service, settings: Settings) -> None:
        self._service, self._settings = service, settings
        self.tls = Tls(settings) if settings.tls_cert else None
        self.oidc = Oidc(settings) if settings.oidc_issuer else None
        self._limiter = Limiter(settings.rate_limit, settings.rate_burst)

    def admit(self, headers: Mapping[str, str], certificate: Mapping[str, Any] | None) -> Caller:
        """A bearer token goes before a certificate, which may be a proxy's."""
        caller = self._caller(headers, certificate)
        self._limiter.take((caller.person, caller.tenant))
        return caller

    def admit_node(self, certificate: Mapping[str, Any] | None) -> Node:
        """By its certificate alone."""
        how = f"a node's certificate has its name as CN, and one O that is `{GROUP}CLUSTER`"
        if not certificate or not self.tls:
            raise Denied(401, "unauthenticated", f"this route is for nodes, and needs `serve --client-ca`; {how}")
        name, groups = self.tls.holder(certificate, self._service.clock())
        clusters = [group.removeprefix(GROUP) for group in groups if group.startswith(GROUP)]
        if len(clusters) != 1 or not name.isprintable():
            raise Denied(403, "forbidden", f"this route is for nodes; {how}")
        self._limiter.take(node := Node(clusters[0], name))
        return node

    def _caller(self, headers: Mapping[str, str], certificate: Mapping[str, Any] | None) -> Caller:
        scheme, _, secret = headers.get("Authorization", "").partition(" ")
        now, wanted, secret = self._service.clock(), headers.get(TENANT_HEADER), secret.strip()
        if not scheme and certificate and self.tls:
            person, groups = self.tls.holder(certificate, now)
            if any(group.startswith(GROUP) for group in groups):
                raise Denied(403, "forbidden", "a node's certificate may only report and attest for that node")
            return self._member(person, groups, wanted, by_name=True)
        if scheme.lower() != "bearer" or not secret:
            raise Denied(401, "unauthenticated", "send `Authorization: Bearer TOKEN`; `fabricgen token` makes one")
        if self.oidc and not secret.startswith(tokens.PREFIX):
            person, groups = self.oidc.holder(secret, now)
            return self._member(person, groups, wanted, by_name=False)
        held = tokens.holder(self._service.database, now, secret)
        return _as_tenant(held.person, held.role, [held.tenant] if held.tenant else [], wanted)

    def _member(self, person: str, groups: set[str], wanted: str | None, by_name: bool) -> Caller:
        """An issuer serves others too, so a group of its that merely has a tenant's name grants nothing."""
        if not person.isprintable():
            raise Denied(401, "unauthenticated", "the person's name holds a control character")
        given = self._settings
        role: Role = "operator" if given.operator_group in groups else "user"
        role = "auditor" if role == "user" and given.auditor_group in groups else role
        tenants = [
            name
            for name, tenant in self._service.table.fabric.tenants.items()
            if not groups.isdisjoint(tenant.groups) or (by_name and name in groups)
        ]
        return _as_tenant(person, role, tenants, wanted)


def _as_tenant(person: str, role: Role, tenants: Collection[str], wanted: str | None) -> Caller:
    chosen = [name for name in tenants if wanted in (None, name)]
    if len(chosen) == 1 or role != "user":
        return Caller(person, chosen[0] if len(chosen) == 1 else None, role)
    if chosen:
        how = f"choose one with --tenant, or the header `{TENANT_HEADER}`"
        raise Denied(400, "tenant_needed", f"you are in {listed(map(quoted, chosen))}; {how}", tenants=chosen)
    why = f"is not in the tenant {quoted(wanted)}" if tenants else "is in no group that a tenant's `groups` names"
    raise Denied(403, "forbidden", f"{quoted(person)} {why}")
