"""Drains by Alertmanager's webhook. One lasts until all its alerts have resolved, and a person's is left alone."""

import hashlib
import json
from typing import Any, NamedTuple

from fabricgen.audit import log
from fabricgen.audit.signing import canonical
from fabricgen.daemon import views
from fabricgen.daemon.callers import Caller, Denied
from fabricgen.daemon.service import Service
from fabricgen.database import Transaction
from fabricgen.diagnostics import printable, quoted, suggest


class _Alert(NamedTuple):
    id: str
    title: str
    name: str
    firing: bool


def _alerts(body: bytes, kind: str) -> list[_Alert]:
    try:
        return [_alert(one["labels"], one["status"], kind) for one in json.loads(body)["alerts"]]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Denied(400, "invalid", "send Alertmanager's JSON: `alerts`, each with `status` and `labels`") from None


def _alert(labels: dict[str, Any], status: str, kind: str) -> _Alert:
    name = str(labels.get(kind, ""))
    if kind == "pool" and name and "/" not in name:
        name = f"{labels.get('cluster', '')}/{name}"
    id, title = hashlib.sha256(canonical(labels).encode()).hexdigest()[:16], str(labels.get("alertname", "an alert"))
    return _Alert(id, printable(title[:200]), printable(name), {"firing": True, "resolved": False}[status])


def _key(kind: str, name: str) -> str:
    """In `meta`: the alerts that hold a drain. A person's drain has none."""
    return f"alerts/{kind}/{name}"


def _apply(tx: Transaction, now: float, person: str, kind: str, alert: _Alert) -> None:
    key, about = _key(kind, alert.name), {"person": person, "kind": kind, "name": alert.name}
    drained = tx.row("SELECT 1 FROM drains WHERE kind = ? AND name = ?", kind, alert.name)
    before = set(json.loads(tx.get(key) or "[]")) if drained else set()
    if drained and not before:
        return
    tx.run("DELETE FROM meta WHERE key = ?", key)
    if holding := before | {alert.id} if alert.firing else before - {alert.id}:
        tx.put(key, json.dumps(sorted(holding)))
    if holding and not drained:
        reason = f"{alert.title} is firing"
        tx.run("INSERT INTO drains VALUES (?, ?, ?, ?, ?)", kind, alert.name, person, reason, now)
        log.append(tx, now, "drained", about | {"reason": reason})
    elif drained and not holding:
        tx.run("DELETE FROM drains WHERE kind = ? AND name = ?", kind, alert.name)
        log.append(tx, now, "undrained", about | {"reason": None})


def receive(service: Service, caller: Caller, kind: str, body: bytes) -> dict[str, Any]:
    """An alert that names nothing in the spec is reported and not refused, so that the rest still take effect."""
    caller.must_operate("drain")
    fabric = service.table.fabric
    known: dict[str, Any] = {"pool": fabric.pools, "cluster": fabric.clusters, "site": fabric.sites}
    known["link"] = fabric.links
    if kind not in known:
        raise Denied(400, "invalid", f"`?drain=` says what these alerts drain; {suggest(kind, known)}")
    alerts, ignored = _alerts(body, kind), []
    with service.database.write() as tx:
        for alert in sorted(alerts, key=lambda one: not one.firing):
            if alert.name in known[kind] or (not alert.firing and tx.get(_key(kind, alert.name))):
                _apply(tx, service.clock(), caller.person, kind, alert)
            else:
                why = f"the spec has no {kind} {quoted(alert.name)}" if alert.name else f"it has no label `{kind}`"
                ignored.append({"alert": alert.title, "why": why})
        return {"drains": views.drains(tx), "ignored": ignored}


def take_over(service: Service, caller: Caller, kind: str, name: str, reason: str) -> dict[str, Any]:
    """A person has drained what an alert had already, so the alert's end must not undrain it."""
    with service.database.write() as tx:
        sql = "UPDATE drains SET person = ?, reason = ? WHERE kind = ? AND name = ? AND reason <> ?"
        alerted = tx.run("DELETE FROM meta WHERE key = ?", _key(kind, name))
        if alerted and tx.run(sql, caller.person, reason, kind, name, reason):
            about = {"person": caller.person, "kind": kind, "name": name, "reason": reason}
            log.append(tx, service.clock(), "drained", about)
        return {"drains": views.drains(tx)}
