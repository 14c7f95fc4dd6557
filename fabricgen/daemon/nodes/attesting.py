"""Challenges nodes and takes their answers. A challenge is in the database, so any replica can take its one answer."""

import threading
from collections.abc import Collection, Sequence
from typing import TypeVar

from pydantic import ValidationError

from fabricgen.agent.report import explain
from fabricgen.attestation import programs, terms, verifier
from fabricgen.attestation.messages import Answer, Challenge, Identity, Message, Unproven, Verdict
from fabricgen.attestation.terms import Proof
from fabricgen.attestation.verifier import Asked
from fabricgen.audit import log
from fabricgen.daemon.callers import Denied
from fabricgen.daemon.nodes import fitness, keys
from fabricgen.daemon.nodes.fitness import Node
from fabricgen.daemon.nodes.standing import Answers
from fabricgen.daemon.service import Service
from fabricgen.daemon.table import Table
from fabricgen.database import Transaction
from fabricgen.model.fabric import Pool
from fabricgen.policy.attestation import demands

M = TypeVar("M", bound=Message)

_SOON = 60.0
_VERIFIERS = threading.Semaphore(8)
"""A vendor's verifier may hang, and must leave threads for other requests."""
_OF_NODE = "WHERE cluster = ? AND node = ?"


def _read(model: type[M], body: bytes) -> M:
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        raise Denied(400, "invalid", explain(error)) from None


def _demanding(table: Table, node: Node) -> list[Pool]:
    return [pool for pool in node.pools(table) if demands(pool)]


def challenge(service: Service, node: Node, body: bytes) -> Challenge:
    """It replaces the node's earlier one."""
    pcrs = {int(number) for pool in node.pools(service.table) for one in demands(pool) for number in one.pcrs}
    try:
        asked = verifier.ask(_read(Identity, body), node.cluster, node.name, pcrs, service.clock())
    except Unproven as error:
        raise Denied(400, "invalid", str(error)) from None
    with service.database.write() as tx:
        sql = "INSERT INTO challenges VALUES (?, ?, ?) ON CONFLICT (cluster, node) DO UPDATE SET asked = excluded.asked"
        tx.run(sql, node.cluster, node.name, asked.model_dump_json())
    return asked.challenge


def answer(service: Service, node: Node, body: bytes) -> Verdict:
    table, given = service.table, _read(Answer, body)
    pools = _demanding(table, node)
    slow = bool(given.evidence) and any(one.gpu_verifier for pool in pools for one in demands(pool))
    if slow and not _VERIFIERS.acquire(blocking=False):
        raise Denied(503, "unavailable", "the GPU verifier is busy with other nodes")
    try:
        refusal = _take(service, table, node, given)
    finally:
        if slow:
            _VERIFIERS.release()
    if refusal:
        raise Denied(422, "unproven", f"this node is not attested: {refusal}")
    with service.database.read() as tx:
        answers = Answers(tx, node.cluster, service.clock(), node.name)
    objections = [answers.objection(pool, node.name) or "" for pool in pools]
    # Of several pools that it may be in, those that it is unlike tell it least.
    why = min(objections, key=lambda text: (bool(text), text.startswith("its inventory")), default="") or None
    ages = [one.max_age / 3 for pool in pools for one in demands(pool)]
    return Verdict(format=1, why=why, again_seconds=_SOON if why else min(ages, default=5 * _SOON))


def _take(service: Service, table: Table, node: Node, given: Answer) -> str | None:
    """Why the answer proves nothing. Either way it replaces what the node had proved before."""
    with service.database.write() as tx:
        row = tx.row(f"DELETE FROM challenges {_OF_NODE} RETURNING asked", node.cluster, node.name)
    asked, now = Asked.model_validate_json(row[0]) if row else None, service.clock()
    try:
        pcrs = verifier.verify(asked, given, now)
        assert asked
        key, proof = verifier.fingerprint(asked.identity), _proof(table, node, asked, given, pcrs)
        with service.database.write() as tx:
            keys.enrol(tx, now, node, key, asked.identity.level)
            _keep(tx, node, asked.time, key, proof.model_dump_json(), None)
    except Unproven as error:
        with service.database.write() as tx:
            before = tx.row(f"SELECT refusal FROM answers {_OF_NODE}", node.cluster, node.name)
            if not before or before[0] != str(error):
                log.append(tx, now, "answer_refused", {"cluster": node.cluster, "node": node.name, "why": str(error)})
            _keep(tx, node, now, None, None, str(error))
        return str(error)
    return None


def _keep(tx: Transaction, node: Node, time: float, key: str | None, proof: str | None, refusal: str | None) -> None:
    """An answer that was slow to verify does not replace a later one."""
    columns = ", ".join(f"{name} = excluded.{name}" for name in ("time", "fingerprint", "proof", "refusal"))
    newer = "excluded.refusal IS NOT NULL OR excluded.time >= answers.time"
    sql = f"INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (cluster, node) DO UPDATE SET {columns}"
    tx.run(f"{sql} WHERE {newer}", node.cluster, node.name, time, key, proof, refusal)


def _proof(table: Table, node: Node, asked: Asked, given: Answer, pcrs: dict[str, str]) -> Proof:
    try:
        report = node.own_report(given.inventory)
    except Denied as error:
        raise Unproven(f"what it signed is not its own inventory: {error}") from None
    pools = node.pools(table)
    inventory = {terms.hardware(pool): fitness.unproven(table, pool, report) for pool in pools}
    commands = _commands([pool for pool in pools if not inventory[terms.hardware(pool)]])
    verdicts = [(command, programs.objection(command, asked.challenge, given)) for command in commands]
    return Proof(format=1, level=asked.identity.level, pcrs=pcrs, verifiers=verdicts, inventory=inventory)


def _commands(pools: Collection[Pool]) -> Sequence[tuple[str, ...]]:
    return sorted({one.gpu_verifier for pool in pools if pool.gpu for one in demands(pool) if one.gpu_verifier})
