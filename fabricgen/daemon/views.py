"""Jobs and the fabric, as the API gives them."""

import json
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import Any

from fabricgen.audit.log import timestamp
from fabricgen.daemon import records
from fabricgen.daemon.records import Record
from fabricgen.daemon.table import Table
from fabricgen.database import Transaction
from fabricgen.placement import parts
from fabricgen.placement.engine import Engine
from fabricgen.spec.models.tenants import Job

Data = dict[str, Any]

_PART = {"name", "pool", "site", "country", "handle", "phase", "nodes", "exit_code", "gpu_hours", "cost", "moves"}
_SHOWN = 5
_BEHIND = [{"pool": "", "reason": "queue", "detail": "it has not yet had its turn"}]


def _time(seconds: float | None) -> str | None:
    return timestamp(seconds) if seconds else None


def job(record: Record, waiting: str | None = None) -> Data:
    """`why` has the better pools that it did not get, or those that it waits for."""
    first, waits = next(iter(record.parts), None), record.state == "waiting"
    return {
        "id": record.id,
        "name": record.job.get("name"),
        "tenant": record.tenant,
        "person": record.person,
        "state": record.state,
        "stopping": bool(record.stopping) and record.state in records.OPEN,
        "detail": record.detail,
        "attempt": record.attempt,
        "pool": first and first.pool,
        "site": first and first.site,
        "why": (json.loads(waiting) if waiting else _BEHIND) if waits else record.passed,
        "submitted": _time(record.submitted),
        "started": _time(min((part.started for part in record.parts if part.started), default=None)),
        "ended": _time(record.ended),
        "parts": [part.model_dump(mode="json", include=_PART) for part in record.parts],
        "job": record.job,
    }


def rejections(engine: Engine, job: Job, now: datetime) -> Data:
    """As `place` has them."""
    _, decision = parts.decide(engine, job, now)[0]
    allowed, rejected = [offer.pool for offer in decision.offers], decision.rejected
    return {
        "allowed": allowed,
        "reasons": sorted({refusal.reason for found in rejected.values() for refusal in found}),
        "rejected": {pool: list(dict.fromkeys(one.reason for one in found)) for pool, found in rejected.items()},
        "details": {pool: [one._asdict() for one in found] for pool, found in rejected.items()},
    }


def drains(tx: Transaction) -> list[Data]:
    rows = tx.rows("SELECT kind, name, person, reason, since FROM drains ORDER BY kind, name")
    return [dict(zip(("kind", "name", "person", "reason"), row, strict=False), since=_time(row[4])) for row in rows]


def exclusions(tx: Transaction, table: Table) -> list[Data]:
    """Unfit nodes first, since a whole pool may be waiting for its keys' approval."""
    names = ("cluster", "node", "pool", "reason", "detail")
    rows = tx.rows(f"SELECT {', '.join(names)}, since FROM exclusions ORDER BY reason DESC, pool, node")
    return [dict(zip(names, row, strict=False), since=_time(row[5])) for row in rows if row[2] in table.fabric.pools]


def overview(tx: Transaction, table: Table, sees: Callable[[str], bool], staff: bool) -> Data:
    fabric, health = table.fabric, json.loads(tx.get("clusters") or "{}")
    tenants: dict[str, Data] = {
        name: {"weight": tenant.weight, "jobs": dict.fromkeys(records.OPEN, 0), "units": Counter()}
        for name, tenant in fabric.tenants.items()
        if sees(name)
    }
    counting = "SELECT tenant, state, COUNT(*) FROM jobs WHERE state IN (?, ?, ?, ?) GROUP BY state, tenant"
    for tenant, state, count in tx.rows(counting, *records.OPEN):
        if tenant in tenants:
            tenants[tenant]["jobs"][state] = count
    for tenant, text in tx.rows("SELECT tenant, record FROM jobs WHERE state IN (?, ?, ?)", *records.ACTIVE):
        for part in Record.model_validate_json(text).parts if tenant in tenants else ():
            tenants[tenant]["units"][part.pool] += 0 if part.over else part.booking.units
    clusters = {name: health.get(name, {"up": None, "error": None, "pools": {}}) for name in fabric.clusters}
    nothing = dict.fromkeys(("nodes", "unhealthy", "units", "used", "unfit", "unattested", "silent"), 0)
    return {
        "name": fabric.name,
        "spec": table.digest,
        "currency": fabric.currency,
        "sites": {
            name: {"country": site.country, "provider": site.provider, "zones": site.zones}
            | {"location": site.location and site.location.model_dump()}
            for name, site in fabric.sites.items()
        },
        "links": {
            name: {"between": link.between, "encrypted": link.encrypted, "gbps": link.bandwidth / 1e9}
            for name, link in fabric.links.items()
        },
        "clusters": {
            name: {"site": cluster.site, "scheduler": cluster.scheduler, "up": clusters[name]["up"]}
            | {"error": clusters[name]["error"] if staff else None}
            for name, cluster in fabric.clusters.items()
        },
        "pools": {
            name: {"site": pool.site.name, "gpu": pool.gpu, "size": pool.units, "unit": pool.unit}
            | nothing
            | clusters[pool.cluster]["pools"].get(name, {})
            for name, pool in fabric.pools.items()
        },
        "tenants": tenants,
        "drains": drains(tx),
        "excluded": exclusions(tx, table)[:_SHOWN] if staff else [],
    }
