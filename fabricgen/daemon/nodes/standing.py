"""Whether a node may be given work, by what the database holds of its reports and answers."""

import json
from functools import lru_cache

from fabricgen.attestation import terms
from fabricgen.attestation.terms import Proof
from fabricgen.daemon.nodes.reports import SILENCE, Unfit
from fabricgen.database import Transaction
from fabricgen.drift.hardware import short
from fabricgen.model.fabric import Pool
from fabricgen.policy.attestation import demands
from fabricgen.policy.decide import Refusal

_ANSWERS = """
SELECT a.node, a.time, a.fingerprint, a.proof, a.refusal, k.state FROM answers a
LEFT JOIN node_keys k ON k.fingerprint = a.fingerprint AND k.cluster = a.cluster AND k.node = a.node
WHERE a.cluster = ?"""


@lru_cache(1024)
def _unfit(text: str) -> Unfit:
    return dict(json.loads(text))


class Answers:
    """Of one cluster's nodes, or of just one. Like nodes prove the same, so each proof is judged once."""

    def __init__(self, tx: Transaction, cluster: str, now: float, node: str | None = None) -> None:
        rows = tx.rows(f"{_ANSWERS} AND a.node = ?", cluster, node) if node else tx.rows(_ANSWERS, cluster)
        self._rows, self._now = {row[0]: row[1:] for row in rows}, now
        self._ages: dict[str, float | None] = {}
        self._judged: dict[tuple[str, str], str | None] = {}

    def objection(self, pool: Pool, node: str) -> str | None:
        if pool.id not in self._ages:
            self._ages[pool.id] = min((one.max_age for one in demands(pool)), default=None)
        if (max_age := self._ages[pool.id]) is None:
            return None
        if node not in self._rows:
            return "it has not answered a challenge"
        time, key, proof, refusal, state = self._rows[node]
        if refusal:
            return str(refusal)
        if self._now - time > max_age:
            return "its last answer is stale: it is older than `max_age`"
        if state is None:
            return "its key has since answered for another node"
        if (pool.id, proof) not in self._judged:
            self._judged[pool.id, proof] = terms.objection(pool, Proof.model_validate_json(proof))
        return terms.key_objection(terms.pins(pool, node), key, state) or self._judged[pool.id, proof]


class Standing:
    """Of one cluster's nodes, at one moment. A node that falls silent stays as its last report left it."""

    def __init__(self, tx: Transaction, cluster: str, now: float) -> None:
        sql = "SELECT node, received, unfit FROM health WHERE cluster = ? AND (unfit <> '{}' OR received < ?)"
        rows = tx.rows(sql, cluster, now - SILENCE)
        self.time, self.answers = now, Answers(tx, cluster, now)
        self.silent: dict[str, float] = {node: received for node, received, _ in rows if received < now - SILENCE}
        self._unfit = {node: _unfit(text) for node, _, text in rows}
        self._qualified = {short(node): found for node, found in self._unfit.items()}

    def _reported(self, node: str) -> Unfit:
        """A cluster may know a node without its domain, or with one that the certificate lacks."""
        by_short = self._unfit if "." in node else self._qualified
        return self._unfit.get(node) or by_short.get(short(node), {})

    def against(self, pool: Pool, node: str) -> Refusal | None:
        if why := self.answers.objection(pool, node):
            return Refusal("attestation", why)
        if found := self._unfit and self._reported(node).get(pool.id):
            return Refusal("health", found[0] if found[1] is None else f"it is recovering from this: {found[0]}")
        return None
