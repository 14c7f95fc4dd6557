"""The keys that nodes have enrolled. A key stands for one node, and a node has at most one that is approved."""

from typing import Any

from fabricgen.attestation import terms
from fabricgen.attestation.messages import Unproven
from fabricgen.attestation.terms import Proof
from fabricgen.audit import log
from fabricgen.daemon.callers import Caller, Denied
from fabricgen.daemon.nodes.fitness import Node
from fabricgen.daemon.service import Service
from fabricgen.daemon.table import Table
from fabricgen.database import Transaction
from fabricgen.diagnostics import quoted

Data = dict[str, Any]

_LISTING = """
SELECT k.fingerprint, k.cluster, k.node, k.level, k.state, k.enrolled, a.time, a.proof FROM node_keys k
LEFT JOIN answers a ON k.fingerprint = a.fingerprint AND k.cluster = a.cluster AND k.node = a.node"""
_HOLDER = "SELECT cluster, node, state FROM node_keys WHERE fingerprint = ?"


def enrol(tx: Transaction, now: float, node: Node, key: str, level: str) -> None:
    """After the node has shown that it holds the key. One that was revoked stays so, whoever brings it."""
    cluster, name, state = tx.row(_HOLDER, key) or ("", "", "pending")
    if Node(cluster, name) == node:
        return
    if state == "approved":
        raise Unproven("its key is approved for another node")
    replaced = "fingerprint = ? OR (cluster = ? AND node = ? AND state = 'pending')"
    tx.run(f"DELETE FROM node_keys WHERE {replaced}", key, node.cluster, node.name)
    tx.run("INSERT INTO node_keys VALUES (?, ?, ?, ?, ?, ?)", key, node.cluster, node.name, level, state, now)
    log.append(tx, now, "key_enrolled", {"cluster": node.cluster, "node": node.name, "key": key, "level": level})


def _pins(table: Table, node: Node) -> set[str]:
    pools = node.pools(table) if node.cluster in table.fabric.clusters else ()
    return {key for pool in pools for key in terms.pins(pool, node.name)}


def _shown(table: Table, row: Any) -> Data:
    key, cluster, node, level, state, enrolled, answered, proof = row
    return {
        "fingerprint": key,
        "cluster": cluster,
        "node": node,
        "level": level,
        "state": "pinned" if state != "revoked" and key in _pins(table, Node(cluster, node)) else state,
        "enrolled": log.timestamp(enrolled),
        "answered": answered and log.timestamp(answered),
        "pcrs": proof and Proof.model_validate_json(proof).pcrs,
    }


def listing(service: Service) -> Data:
    with service.database.read() as tx:
        rows = tx.rows(f"{_LISTING} ORDER BY k.cluster, k.node, k.enrolled")
    return {"keys": [_shown(service.table, row) for row in rows]}


def decide(service: Service, caller: Caller, node: Node, key: str, state: terms.KeyState) -> Data:
    """Approving a key revokes the node's former one. Both are named, since a pending key can move to another node."""
    caller.must_operate("approve or revoke a node's key")
    who, name = (node.cluster, node.name), quoted(f"{node.cluster}/{node.name}")
    with service.database.write() as tx:
        if not (row := tx.row(_HOLDER, key)) or tuple(row[:2]) != who:
            raise Denied(404, "not_found", f"{name} has not enrolled that key; `fabricgen attest list` shows them")
        changes = {} if row[2] == state else {key: state}
        if state == "approved":
            if (pinned := _pins(service.table, node)) and key not in pinned:
                raise Denied(409, "conflict", f"the spec pins another key for {name}; change it there")
            others = "SELECT fingerprint FROM node_keys WHERE cluster = ? AND node = ? AND state = 'approved'"
            changes |= {old: "revoked" for (old,) in tx.rows(others, *who) if old != key}
        for one, new in changes.items():
            tx.run("UPDATE node_keys SET state = ? WHERE fingerprint = ?", new, one)
            about = {"person": caller.person, "cluster": node.cluster, "node": node.name, "key": one}
            log.append(tx, service.clock(), f"key_{new}", about)
        rows = tx.rows(f"{_LISTING} WHERE k.cluster = ? AND k.node = ? ORDER BY k.enrolled", *who)
    return {"keys": [_shown(service.table, row) for row in rows]}
