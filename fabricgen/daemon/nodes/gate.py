"""Takes the nodes that may not be given work out of one survey of a cluster, and keeps the record of which."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from fabricgen.audit import log
from fabricgen.daemon.backends.base import ENDED, Fence, Observed, PoolState, Survey
from fabricgen.daemon.lease import Lease
from fabricgen.daemon.nodes import reports
from fabricgen.daemon.nodes.standing import Standing
from fabricgen.daemon.records import Sent
from fabricgen.database import Transaction
from fabricgen.diagnostics import plural
from fabricgen.drift.hardware import short
from fabricgen.model.fabric import Pool
from fabricgen.placement.room import per_node
from fabricgen.policy.attestation import demands
from fabricgen.policy.decide import Refusal

_FRESH = 1.0
_KEPT = 86400.0
"""For how long the last report of a node that its cluster no longer has is kept."""

_Exclusions = dict[tuple[str, str], Refusal]


@dataclass(frozen=True)
class Sifted:
    pool: Pool
    state: PoolState
    free: Mapping[str, int]
    """Of the nodes that jobs may use."""
    excluded: Mapping[str, Refusal]
    silent: int

    @property
    def withheld(self) -> int:
        """Nodes that give no room. A node that a cloud has yet to make cannot have answered a challenge."""
        known = self.state.unhealthy + len(self.state.free) - len(self.free)
        return max(known, self.pool.nodes - len(self.free)) if demands(self.pool) else known

    @property
    def fence(self) -> Fence:
        return Fence(frozenset(self.excluded), frozenset(self.free) if demands(self.pool) else None)

    @property
    def why(self) -> Refusal | None:
        """What a job is told if too few nodes are left for it."""
        unattested = [name for name, why in self.excluded.items() if why.reason == "attestation"]
        if first := min(unattested or self.excluded, default=None):
            count, (reason, detail) = len(unattested or self.excluded), self.excluded[first]
            left = f"{plural(len(self.free), 'usable node')} and {count:,} {'unattested' if unattested else 'unfit'}"
            return Refusal(reason, f"it has {left}; {first}: {detail}")
        if demands(self.pool) and not self.state.unhealthy:
            return Refusal("attestation", f"it has {plural(len(self.free), 'attested node')}")
        return None

    def too_few(self, nodes: int) -> Refusal | None:
        grows = self.pool.min_nodes < self.pool.nodes
        return self.why if nodes > max(len(self.free), grows * (self.pool.nodes - self.withheld)) else None

    @property
    def figures(self) -> dict[str, int]:
        units = len(self.free) * per_node(self.pool) if self.pool.gpu else 0
        reasons = [self.excluded[name].reason for name in self.state.names if name in self.excluded]
        unfit = reasons.count("health")
        return {
            "nodes": len(self.free),
            "unhealthy": self.state.unhealthy + len(reasons),
            "units": units,
            "used": max(units - sum(self.free.values()), 0),
            "unfit": unfit,
            "unattested": len(reasons) - unfit,
            "silent": self.silent,
        }


def _absent(names: set[str], known: set[tuple[str, str]]) -> set[str]:
    listed = {short(name) for _, name in known}
    return {name for name in names if short(name) not in listed}


class Gate:
    """Sending many jobs takes long, so it reads the nodes' standing again when that is a second old."""

    def __init__(
        self, lease: Lease, clock: Callable[[], float], cluster: str, pools: Mapping[str, Pool], survey: Survey
    ) -> None:
        self._lease, self._clock, self._cluster, self._pools, self._survey = lease, clock, cluster, pools, survey
        self._read()

    def _read(self) -> None:
        with self._lease.read() as tx:
            self._standing = Standing(tx, self._cluster, self._clock())
        self._sifted = {id: self._sift(pool) for id, pool in self._pools.items()}

    def _sift(self, pool: Pool) -> Sifted:
        state = self._survey.pools.get(pool.id, PoolState(()))
        every = (*state.names, *state.down)
        excluded = {name: why for name in every if (why := self._standing.against(pool, name))}
        free = {name: units for name, units in zip(state.names, state.free, strict=True) if name not in excluded}
        silent = set(map(short, self._standing.silent))
        return Sifted(pool, state, free, excluded, sum(short(name) in silent for name in every) if silent else 0)

    def pools(self) -> Mapping[str, Sifted]:
        if not 0 <= self._clock() - self._standing.time < _FRESH:
            self._read()
        return self._sifted

    def lapse(self, part: Sent, seen: Observed) -> str | None:
        """Why a part that was last known not to have started is on an unattested node, or could come to be."""
        pool = self._pools.get(part.pool)
        if pool is None or part.started or seen.phase in ENDED or not demands(pool):
            return None
        if seen.phase == "running":
            doubted = sorted(set(seen.nodes).difference(part.allowed or ()))
        elif len(seen.nodes) >= part.node_count:
            doubted = list(seen.nodes)
        elif part.allowed is None:
            return f"{part.pool} now requires attestation"
        else:
            doubted = [*seen.nodes, *part.allowed]
        self.pools()
        for name in doubted:
            if why := self._standing.answers.objection(pool, name):
                return f"{name} in {part.pool} is not attested: {why}"
        return None

    def record(self) -> None:
        """It writes only when something has changed."""
        sifted, old = self.pools(), self._clock() - _KEPT
        now = {(id, name): why for id, one in sifted.items() for name, why in one.excluded.items()}
        known = {(id, name) for id, one in sifted.items() for name in (*one.state.names, *one.state.down)}
        gone = {name for name, received in self._standing.silent.items() if received < old}
        gone = gone and _absent(gone, known)
        with self._lease.read() as tx:
            rows = tx.rows("SELECT pool, node, reason, detail FROM exclusions WHERE cluster = ?", self._cluster)
        before = {(pool, node): Refusal(reason, detail) for pool, node, reason, detail in rows}
        if now != before or gone:
            with self._lease.write() as tx:
                self._change(tx, before, now, known)
                for name in gone:
                    reports.drop(tx, self._cluster, name)

    def _change(self, tx: Transaction, before: _Exclusions, now: _Exclusions, known: set[tuple[str, str]]) -> None:
        """A fault whose figures change, such as a count of errors, enters the audit log once."""
        told: defaultdict[tuple[str, Refusal | None], list[str]] = defaultdict(list)
        where, time = "WHERE cluster = ? AND pool = ? AND node = ?", self._clock()
        for key in sorted(before.keys() | now.keys()):
            if (old := before.get(key)) == (new := now.get(key)):
                continue
            (pool, node), same = key, old and new and old.reason == new.reason
            if new and same:
                tx.run(f"UPDATE exclusions SET detail = ? {where}", new.detail, self._cluster, *key)
            else:
                tx.run(f"DELETE FROM exclusions {where}", self._cluster, *key)
                if new:
                    tx.run("INSERT INTO exclusions VALUES (?, ?, ?, ?, ?, ?)", self._cluster, node, pool, *new, time)
            if key in known and not (new and same and new.reason == "health"):
                told[pool, new].append(node)
        for (pool, why), nodes in told.items():
            about = {"pool": pool, "nodes": nodes} | (why._asdict() if why else {})
            log.append(tx, time, "excluded" if why else "readmitted", about)
