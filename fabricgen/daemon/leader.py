"""One term of the replica that schedules. All that it holds is read from the database, so any doubt ends the term."""

import json
import logging
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from fabricgen.audit import log
from fabricgen.daemon import lifecycle, records
from fabricgen.daemon.backends.base import Backend, Rejected, Stager, Unreachable
from fabricgen.daemon.dispatch import Dispatcher
from fabricgen.daemon.nodes.gate import Sifted
from fabricgen.daemon.objections import drains
from fabricgen.daemon.records import Record
from fabricgen.database import Database, Transaction
from fabricgen.placement.ledger import Charge
from fabricgen.placement.parts import update_routes
from fabricgen.placement.scheduler import Outcome, Scheduler

logger = logging.getLogger("fabricgen.daemon")

_PASS = 1000
"""The most decisions between two looks at the database and the clusters."""
_FIRST_SURVEYS = 5.0
_YEAR = 366 * 86400


@dataclass(frozen=True)
class World:
    """What a spec's clusters and copies are reached through."""

    backends: Mapping[str, Backend]
    stager: Stager
    poll: float
    """Seconds between two surveys of a cluster that nothing is waiting on."""


class Leader:
    def __init__(
        self, database: Database, dispatcher: Dispatcher, world: World, workers: Executor, copiers: Executor
    ) -> None:
        self._database, self._dispatcher, self._world = database, dispatcher, world
        self._workers, self._copiers, self._clock = workers, copiers, dispatcher.clock
        self._tasks: dict[tuple[str, str], Future[Any]] = {}
        self._due: dict[tuple[str, str], float] = {}
        self._published, self._more, self._news, self._rest = "", False, False, 0.0
        self._rebuild()

    def _rebuild(self) -> None:
        table = self._dispatcher.table
        self._active: dict[str, Record] = {}
        self._said: dict[str, str] = {}
        self._health: dict[str, dict[str, Any]] = {}
        self._patience = self._clock() + _FIRST_SURVEYS
        with self._database.read() as tx:
            self._drains, self._cursor = drains(tx), log.head(tx)[0]
            self._scheduler = Scheduler(table.fabric, table.policy, self._drains)
            since = int(self._clock() - max(_YEAR, 10 * table.settings.half_life))
            sums = "SELECT tenant, project, site, MIN(began), SUM(gpu_hours), SUM(cost_micros) FROM charges"
            for *who, began, hours, micros in tx.rows(f"{sums} WHERE began >= ? GROUP BY 1, 2, 3, began / 3600", since):
                self._scheduler.live.ledger.add(Charge(who[0], who[1], who[2], began, hours, Decimal(micros) / 10**6))
            rows = tx.rows("SELECT record FROM jobs WHERE state IN (?, ?, ?, ?) ORDER BY seq", *records.OPEN)
        for row in rows:
            self._absorb(Record.model_validate_json(row[0]), {})
        self._due.clear()

    def _absorb(self, record: Record, used: Mapping[str, Charge]) -> None:
        live, before = self._scheduler.live, self._active.pop(record.id, None)
        self._said.pop(record.id, None)
        for key, charge in used.items():
            live.settle(key, charge)
        if record.state == "waiting":
            self._scheduler.add(record.ticket)
        else:
            self._scheduler.remove(record.id)
        if record.state in records.ACTIVE:
            self._active[record.id] = record
        for part in (*record.parts, *(before.parts if before else ())):
            self._due.pop(("cluster", part.cluster), None)
        for part in record.parts:
            if not part.over:
                live.book(part.key, part.booking, charged=True)

    def _sync(self) -> bool:
        with self._database.read() as tx:
            if drains(tx) != self._drains:
                rows = None
            else:
                rows = tx.rows(
                    "SELECT changed, record FROM jobs WHERE changed > ? ORDER BY changed LIMIT 5000", self._cursor
                )
                changed = [Record.model_validate_json(row[1]) for row in rows]
                used = [self._used(tx, record) for record in changed]
        if rows is None:
            self._rebuild()
            return True
        for record, charges in zip(changed, used, strict=True):
            self._absorb(record, charges)
        self._cursor = rows[-1][0] if rows else self._cursor
        return bool(rows)

    def _used(self, tx: Transaction, record: Record) -> dict[str, Charge]:
        """By the parts that have ended since the job was last seen. A new attempt has dropped them from its record."""
        before, going = self._active.get(record.id), {part.key for part in record.parts if not part.over}
        found = {}
        for part in before.parts if before else ():
            if not part.over and part.key not in going:
                hours, micros = tx.row("SELECT gpu_hours, cost_micros FROM charges WHERE launch = ?", part.key)
                one = part.charge
                found[part.key] = Charge(one.tenant, one.project, one.site, one.began, hours, Decimal(micros) / 10**6)
        return found

    def tick(self) -> bool:
        """Whether there may be more to do at once."""
        finished = [(key, self._tasks.pop(key)) for key, task in list(self._tasks.items()) if task.done()]
        news = self._sync()
        for (kind, name), task in finished:
            if kind == "cluster":
                news |= self._surveyed(name, task)
            elif faults := task.result():
                logger.error("copies that must be purged are still there", extra={"copies": faults})
        self._news |= news
        # A pass that starts nothing is not repeated at once, so a flood of submissions is not slowed by them.
        if self._ready and (self._more or self._is_due(("pass", ""), self._rest if self._news else 1.0)):
            began, self._news = self._clock(), False
            self._more = self._schedule()
            self._rest = min(10 * (self._clock() - began), 1.0)
        self._start_tasks()
        if self._ready and (text := json.dumps(self._health, sort_keys=True)) != self._published:
            with self._dispatcher.lease.write() as tx:
                tx.put("clusters", text)
            self._published = text
        if self._is_due(("checkpoint", ""), 60.0):
            with self._dispatcher.steps() as steps:
                log.checkpoint(steps.tx, steps.now, steps.signer)
        return self._more

    @property
    def _ready(self) -> bool:
        """Sooner, a job would take a worse pool only because a better one has not yet answered."""
        return self._health.keys() >= self._world.backends.keys() or self._clock() >= self._patience

    def _is_due(self, key: tuple[str, str], every: float) -> bool:
        if due := not 0 <= self._clock() - self._due.get(key, -every) < every:
            self._due[key] = self._clock()
        return due

    def _start(self, key: tuple[str, str], every: float, pool: Executor, work: Callable[..., Any], *given: Any) -> None:
        if key not in self._tasks and (not every or self._is_due(key, every)):
            self._tasks[key] = pool.submit(work, *given)

    def _start_tasks(self) -> None:
        by_cluster: dict[str, dict[str, Record]] = {name: {} for name in self._world.backends}
        for record in self._active.values():
            if record.state == "staging" and not record.stopping:
                self._start(("stage", record.id), 0, self._copiers, self._dispatcher.stage, self._world.stager, record)
            for part in record.parts:
                by_cluster.setdefault(part.cluster, {})[record.id] = record
        for name, jobs in by_cluster.items():
            backend = self._world.backends.get(name, _GONE)
            self._start(
                ("cluster", name),
                self._world.poll,
                self._workers,
                self._dispatcher.tend,
                name,
                backend,
                list(jobs.values()),
            )
        self._start(("purge", ""), 30.0, self._copiers, self._dispatcher.purge, self._world.stager)

    def _surveyed(self, name: str, task: Future[tuple[Mapping[str, Sifted], set[str]]]) -> bool:
        cluster, live = self._dispatcher.table.fabric.clusters.get(name), self._scheduler.live
        pools, before = list(cluster.pools.values()) if cluster else [], self._health.get(name)
        try:
            sifted, started = task.result()
        except (Unreachable, Rejected) as error:
            if before is None or before["up"]:
                logger.warning("a cluster does not answer", extra={"cluster": name, "error": str(error)})
            self._health[name] = {"up": False, "error": str(error), "pools": {}}
            for pool in pools:
                live.rooms.pop(pool.id, None)
            return self._health[name] != before
        fresh = any(pool.id not in live.rooms for pool in pools)
        for one in sifted.values():
            live.observe(one.pool, list(one.free.values()), one.withheld, started, one.why)
        figures = {id: one.figures for id, one in sifted.items()}
        self._health[name] = {"up": True, "error": None, "pools": figures}
        return fresh or self._health[name] != before

    def _schedule(self) -> bool:
        now = datetime.fromtimestamp(self._clock(), UTC)
        outcomes = list(islice(self._scheduler.run(now), _PASS))
        waits = {
            one.ticket.id: text
            for one in outcomes
            if not one.assignments and not one.hopeless
            if (text := json.dumps(lifecycle.reasons(one))) != self._said.get(one.ticket.id)
        }
        if not (decided := [one for one in outcomes if one.assignments or one.hopeless]) and not waits:
            return False
        with self._dispatcher.steps() as steps:
            changed = [self._commit(steps, one, now) for one in decided]
            for id, text in waits.items():
                steps.tx.run("UPDATE jobs SET waiting = ? WHERE id = ? AND state = 'waiting'", text, id)
        self._said |= waits
        for record in filter(None, changed):
            self._absorb(record, {})
        return bool(decided)

    def _commit(self, steps: lifecycle.Steps, outcome: Outcome, now: datetime) -> Record | None:
        record, job = records.load(steps.tx, outcome.ticket.id), outcome.ticket.job
        if record is None or record.state != "waiting":
            for one in outcome.assignments:
                self._scheduler.live.settle(one.key)
            return None
        if outcome.hopeless:
            steps.stop(record, "failed", record.detail if record.avoid else "the policy no longer leaves it a pool")
        else:
            sites, end = [one.booking.charge.site for one in outcome.assignments], now.timestamp() + job.duration
            steps.place(record, outcome, update_routes(self._scheduler.engine, job, sites, end))
        return record


class _Gone:
    """A cluster that the spec no longer has, while jobs that were sent to it are still open."""

    def _refuse(self, *given: Any) -> Any:
        raise Unreachable("the spec no longer has it")

    survey = hold = release = stop = _refuse


_GONE: Backend = _Gone()
