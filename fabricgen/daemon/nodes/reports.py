"""Keeps each node's latest report. The replica that takes one judges it, so the one that schedules reads no report."""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from fabricgen.audit import log
from fabricgen.daemon.callers import Caller, Denied
from fabricgen.daemon.nodes import fitness
from fabricgen.daemon.nodes.fitness import Node
from fabricgen.daemon.service import Service
from fabricgen.database import Transaction
from fabricgen.diagnostics import quoted

SILENCE = 300.0
"""Seconds without a report, after which a node is counted as silent."""
_PAGE = 500

Unfit = dict[str, tuple[str, float | None]]
"""By pool: why, and since when its reports have been good again."""


def settled(before: Unfit, faults: Mapping[str, str | None], now: float, recovery: float) -> Unfit:
    """One bad report takes a node out. It is back once its reports have been good for `recovery`."""
    after: Unfit = {}
    for pool, fault in faults.items():
        if fault:
            after[pool] = fault, None
        elif pool in before:
            why, since = before[pool]
            if since is None or now - since < recovery:
                after[pool] = why, now if since is None else since
    return after


def receive(service: Service, node: Node, body: bytes) -> Callable[[Transaction], None]:
    """Judges the report, and gives the write that stores it."""
    table, now, who = service.table, service.clock(), (node.cluster, node.name)
    pools, report = node.pools(table), node.own_report(body)
    faults = {pool.id: fitness.unfit(table, pool, report) for pool in pools}
    packed = zlib.compress(report.to_json().encode(), 1)

    def store(tx: Transaction) -> None:
        row = tx.row("SELECT unfit FROM health WHERE cluster = ? AND node = ?", *who)
        unfit = json.dumps(settled(json.loads(row[0]) if row else {}, faults, now, table.settings.recovery))
        again = "ON CONFLICT (cluster, node) DO UPDATE SET"
        both = "received = excluded.received, unfit = excluded.unfit"
        tx.run(f"INSERT INTO health VALUES (?, ?, ?, ?) {again} {both}", *who, now, unfit)
        tx.run(f"INSERT INTO reports VALUES (?, ?, ?) {again} report = excluded.report", *who, packed)

    return store


def as_json(service: Service) -> Iterator[bytes]:
    """`{"reports": [...]}`, in pieces."""
    yield b'{"reports":['
    last, comma = ("", ""), b""
    sql = "SELECT cluster, node, report FROM reports WHERE (cluster, node) > (?, ?) ORDER BY cluster, node LIMIT ?"
    while True:
        with service.database.read() as tx:
            rows = tx.rows(sql, *last, _PAGE)
        if not rows:
            break
        yield comma + b",".join(zlib.decompress(row[2]) for row in rows)
        last, comma = rows[-1][:2], b","
    yield b"]}"


def drop(tx: Transaction, cluster: str, node: str) -> bool:
    tx.run("DELETE FROM reports WHERE cluster = ? AND node = ?", cluster, node)
    return bool(tx.run("DELETE FROM health WHERE cluster = ? AND node = ?", cluster, node))


def forget(service: Service, caller: Caller, cluster: str, node: str) -> dict[str, Any]:
    """For a node that was mended or replaced, and no longer reports."""
    caller.must_operate("forget a node's report")
    with service.database.write() as tx:
        if not drop(tx, cluster, node):
            raise Denied(404, "not_found", f"there is no report of {quoted(f'{cluster}/{node}')}")
        about = {"cluster": cluster, "node": node}
        log.append(tx, service.clock(), "report_forgotten", about | {"person": caller.person})
    return about
