"""Clusters that exist only in a file, so that they outlive the daemon as real ones do. Their jobs only wait."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fabricgen.daemon.backends.base import Launch, Observed, PoolState, Staged, Survey, Unreachable
from fabricgen.model.fabric import Cluster
from fabricgen.network.routes import Route
from fabricgen.placement.room import per_node
from fabricgen.targets.slurm.nodes import hosts

FILE = "simulated.db"

_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS runs (
  handle INTEGER PRIMARY KEY AUTOINCREMENT, cluster TEXT, key TEXT, pool TEXT, count INTEGER, each INTEGER,
  seconds REAL, phase TEXT DEFAULT 'held', nodes TEXT DEFAULT '[]', started REAL, ended REAL,
  barred TEXT DEFAULT '[]'
);
CREATE INDEX IF NOT EXISTS by_phase ON runs (cluster, phase);
CREATE TABLE IF NOT EXISTS lost (cluster TEXT PRIMARY KEY);
"""


def prepare(path: Path) -> None:
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        connection.executescript(_SCHEMA)


@dataclass(frozen=True)
class Simulated:
    """Like Slurm, it makes a new job for each `hold`. A job takes its duration over `speed`."""

    cluster: Cluster
    path: Path
    clock: Callable[[], float]
    speed: float = 1.0

    @cached_property
    def _names(self) -> dict[str, tuple[str, ...]]:
        """As the spec has them, so that an agent can speak for one."""
        return {pool.id: hosts(pool) for pool in self.cluster.pools.values()}

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=30)) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute("BEGIN IMMEDIATE")
            if connection.execute("SELECT 1 FROM lost WHERE cluster = ?", [self.cluster.name]).fetchone():
                raise Unreachable("the simulated cluster is lost")
            yield connection

    def survey(self, handles: Collection[str]) -> Survey:
        now, name = self.clock(), self.cluster.name
        with self._open() as db:
            ending = "phase = 'succeeded', ended = started + seconds WHERE cluster = ? AND phase = 'running'"
            db.execute(f"UPDATE runs SET {ending} AND started + seconds <= ?", [name, now])
            free = self._start_queued(db, now)
            asked = "handle IN (SELECT value FROM json_each(?)) OR (cluster = ? AND phase = 'held')"
            rows = db.execute(
                f"SELECT handle, phase, started, ended, pool, nodes FROM runs WHERE {asked}",
                [json.dumps(list(map(int, handles))), name],
            )
            jobs = {str(row[0]): self._observed(*row[1:]) for row in rows}
        pools = {pool: PoolState(tuple(units), 0, self._names[pool]) for pool, units in free.items()}
        return Survey(pools, dict.fromkeys(handles, Observed("missing")) | jobs)

    def _observed(self, phase: Any, started: float | None, ended: float | None, pool: str, nodes: str) -> Observed:
        own = self._names.get(pool, ())
        names = tuple(own[index] for index in json.loads(nodes) if index < len(own))
        return Observed(phase, started, ended, names, 0 if phase == "succeeded" else None)

    def _start_queued(self, db: sqlite3.Connection, now: float) -> dict[str, list[int]]:
        free = {pool.id: [per_node(pool)] * pool.nodes for pool in self.cluster.pools.values()}
        going = "cluster = ? AND phase IN ('running', 'queued') ORDER BY phase DESC, handle"
        rows = db.execute(
            f"SELECT handle, pool, count, each, phase, nodes, barred FROM runs WHERE {going}", [self.cluster.name]
        )
        for handle, pool, count, each, phase, nodes, barred in rows.fetchall():
            units, chosen = free.get(pool, []), json.loads(nodes)
            if phase == "queued":
                roomy = {node for node, left in enumerate(units) if left >= each}.difference(json.loads(barred))
                chosen = sorted(roomy, key=lambda node: (units[node], node))[:count]
                if len(chosen) < count:
                    continue
                starting = "UPDATE runs SET phase = 'running', started = ?, nodes = ? WHERE handle = ?"
                db.execute(starting, [now, json.dumps(chosen), handle])
            for node in (node for node in chosen if node < len(units)):
                units[node] = max(units[node] - each, 0)
        return free

    def hold(self, launch: Launch) -> str:
        values = [self.cluster.name, launch.key, launch.pool.id, launch.nodes, launch.units_per_node]
        barred = [index for index, name in enumerate(self._names[launch.pool.id]) if not launch.fence.admits(name)]
        with self._open() as db:
            sql = "INSERT INTO runs (cluster, key, pool, count, each, seconds, barred) VALUES (?, ?, ?, ?, ?, ?, ?)"
            return str(db.execute(sql, [*values, launch.job.duration / self.speed, json.dumps(barred)]).lastrowid)

    def release(self, handle: str) -> None:
        with self._open() as db:
            db.execute("UPDATE runs SET phase = 'queued' WHERE handle = ? AND phase = 'held'", [handle])

    def stop(self, handle: str) -> None:
        with self._open() as db:
            sql = "UPDATE runs SET phase = 'cancelled', ended = ? WHERE handle = ? AND ended IS NULL"
            db.execute(sql, [self.clock(), handle])


class SimulatedStager:
    """Moves nothing, at once."""

    def stage(self, dataset: str, route: Route) -> Staged:
        return Staged({route.sites[-1]: f"simulated:{dataset}"}, 0)

    def purge(self, dataset: str, site: str, location: str) -> None:
        pass
