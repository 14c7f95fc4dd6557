"""What a caller can ask of the daemon, whatever carries the request. Every method blocks, and any replica serves."""

import json
import logging
import secrets
import time
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fabricgen.audit import log
from fabricgen.audit.signing import Signer
from fabricgen.daemon import records, views
from fabricgen.daemon.callers import Caller, Denied
from fabricgen.daemon.lifecycle import Steps
from fabricgen.daemon.records import Record
from fabricgen.daemon.table import Table, parse, read
from fabricgen.database import Database, Transaction, Unavailable
from fabricgen.diagnostics import CannotRun, quoted, suggest
from fabricgen.placement.parts import split
from fabricgen.placement.scheduler import Scheduler, Ticket
from fabricgen.policy.decide import Refusal
from fabricgen.spec.models.tenants import Job

logger = logging.getLogger("fabricgen.daemon")

Data = dict[str, Any]


class Service:
    def __init__(
        self, folder: Path, database: Database, signer: Signer, simulated: bool, clock: Callable[[], float] = time.time
    ) -> None:
        self.database, self.signer, self.simulated, self.clock = database, signer, simulated, clock
        self.leading = False
        self._counted: dict[str, tuple[int, int]] = {}
        self.spec_error: str | None = None
        """Why the spec on disk is not the one in use."""
        self._folder, self._content, self._looked = folder, read(folder), clock()
        self._adopt(parse(self._content))

    def _adopt(self, new: Table) -> None:
        own = {
            "fabric": new.fabric.name,
            "key": self.signer.public_pem,
            "mode": "simulated" if self.simulated else "real",
        }
        with self.database.write() as tx:
            for name, value in own.items():
                if (known := tx.get(name)) is None:
                    tx.put(name, value)
                elif known != value:
                    what = (
                        "another signing key" if name == "key" else f"the {name} {quoted(known)}, not {quoted(value)}"
                    )
                    raise CannotRun(f"this state was made with {what}")
            if tx.get("spec") != new.digest:
                tx.put("spec", new.digest)
                log.append(
                    tx, self.clock(), "spec", {"hash": new.digest, "spec": new.spec, "simulated": self.simulated}
                )
        self._loaded = new, Scheduler(new.fabric, new.policy)

    @property
    def table(self) -> Table:
        return self._loaded[0]

    def reload(self, at_once: bool = False) -> None:
        """Takes the spec on disk if that has changed and is good. Without `at_once` it looks once a second."""
        if not at_once and 0 <= self.clock() - self._looked < 1:
            return
        self._looked, content = self.clock(), b""
        try:
            if (content := read(self._folder)) != self._content:
                self._adopt(parse(content))
                self._content, self.spec_error = content, None
                logger.info("a new spec is in use", extra={"spec": self.table.digest})
        except Unavailable:
            raise
        except CannotRun as error:
            if str(error) != self.spec_error:
                logger.error("the spec on disk is refused, and the old one stays", extra={"error": str(error)})
            self._content, self.spec_error = content, str(error)

    def submission(
        self, caller: Caller, job: Job, request_key: str | None
    ) -> Callable[[Transaction], tuple[Data, bool] | Denied]:
        """Judges the job, and gives the write that stores it. That returns the job, and whether it is new."""
        if caller.role == "auditor" or caller.tenant is None:
            raise Denied(403, "forbidden", "only a member of a tenant may submit a job")
        now, (current, idle) = self.clock(), self._loaded
        job = job.model_copy(update={"tenant": job.tenant or caller.tenant})
        record = Record(
            id=secrets.token_hex(8), tenant=caller.tenant, person=caller.person, job=records.as_data(job), submitted=now
        )
        denial, text = self._denial(caller, idle, Ticket(record.id, job, now)), record.model_dump_json()
        about = {"person": caller.person, "tenant": caller.tenant, "request": record.job, "spec": current.digest}

        def store(tx: Transaction) -> tuple[Data, bool] | Denied:
            if request_key and (first := self._repeat(tx, record, request_key)):
                return first if isinstance(first, Denied) else (views.job(first), False)
            if denied := denial or self._crowded(tx, record.tenant, current.settings.max_waiting):
                reasons = {"code": denied.code, "message": str(denied), "reasons": denied.more.get("reasons", [])}
                log.append(tx, now, "refused", about | reasons)
                return denied
            seq = log.append(tx, now, "submitted", about, record.id)
            values = (record.id, seq, seq, record.tenant, record.state, request_key, text)
            tx.run("INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", *values)
            return views.job(record), True

        return store

    def _repeat(self, tx: Transaction, record: Record, key: str) -> Record | Denied | None:
        row = tx.row("SELECT record FROM jobs WHERE tenant = ? AND request_key = ?", record.tenant, key)
        first = Record.model_validate_json(row[0]) if row else None
        if first and (first.job, first.person) != (record.job, record.person):
            return Denied(409, "conflict", "this idempotency key was used for another job")
        return first

    def _crowded(self, tx: Transaction, tenant: str, most: int) -> Denied | None:
        """It counts only when the submissions since the last count could have filled the queue."""
        head = log.head(tx)[0]
        counted_at, count = self._counted.get(tenant, (0, 0))
        if count + head - counted_at >= most:
            (count,) = tx.row("SELECT COUNT(*) FROM jobs WHERE state = 'waiting' AND tenant = ?", tenant)
            self._counted[tenant] = head, count
            if count >= most:
                return Denied(429, "queue_full", f"{quoted(tenant)} has {count:,} jobs waiting, which is the most")
        return None

    def _denial(self, caller: Caller, idle: Scheduler, ticket: Ticket) -> Denied | None:
        now, job = datetime.fromtimestamp(ticket.submitted, UTC), ticket.job
        if job.tenant != caller.tenant:
            return Denied(403, "forbidden", f"you submit as {quoted(caller.tenant)}, not {quoted(job.tenant)}")
        if idle.can_run(ticket, now):
            return None
        parts = split(idle.engine, job, now)
        judged = views.rejections(idle.engine, job, now)
        too_much = (
            "on whole nodes and for its whole duration, this job alone passes a limit, a budget or a power budget"
        )
        message = too_much if judged["allowed"] else "no pool may take this job"
        return Denied(422, "refused", parts.detail if isinstance(parts, Refusal) else message, **judged)

    def _visible(self, tx: Transaction, caller: Caller, id: str) -> tuple[Record, str | None]:
        """Another tenant's job is not told from one that does not exist."""
        row = tx.row("SELECT tenant, record, waiting FROM jobs WHERE id = ?", id) if id.isalnum() else None
        if not row or not caller.sees(row[0]):
            raise Denied(404, "not_found", f"there is no job {quoted(id)}")
        return Record.model_validate_json(row[1]), row[2]

    def job(self, caller: Caller, id: str) -> Data:
        with self.database.read() as tx:
            return views.job(*self._visible(tx, caller, id))

    def explain(self, caller: Caller, id: str) -> Data:
        """The job, its audit records, and what the present policy says of every pool."""
        with self.database.read() as tx:
            record, waiting = self._visible(tx, caller, id)
            history = [json.loads(row[0]) for row in tx.rows("SELECT line FROM audit WHERE job = ? ORDER BY seq", id)]
        engine, now = self._loaded[1].engine, datetime.fromtimestamp(self.clock(), UTC)
        judged = views.rejections(engine, record.ticket.job, now)
        return views.job(record, waiting) | judged | {"history": history}

    def jobs(
        self,
        caller: Caller,
        states: Collection[str] = (),
        tenant: str | None = None,
        before: int | None = None,
        most: int = 100,
    ) -> Data:
        """The newest first. `next` is the `before` of the following page, or None."""
        if caller.role == "user" and tenant not in (None, caller.tenant):
            raise Denied(403, "forbidden", "you see only your own tenant's jobs")
        tenant = (caller.tenant or "") if caller.role == "user" else tenant
        tests: list[tuple[str, list[Any]]] = [
            ("seq < ?", [before or 2**62]),
            ("tenant = ?", [] if tenant is None else [tenant]),
        ]
        tests.append((f"state IN ({', '.join('?' * len(states))})", list(states)))
        where, values = " AND ".join(test for test, given in tests if given), [v for _, given in tests for v in given]
        with self.database.read() as tx:
            rows = tx.rows(
                f"SELECT seq, record, waiting FROM jobs WHERE {where} ORDER BY seq DESC LIMIT ?", *values, most + 1
            )
        found = [views.job(Record.model_validate_json(record), waiting) for _, record, waiting in rows[:most]]
        return {"jobs": found, "next": rows[most - 1][0] if len(rows) > most else None}

    def cancel(self, caller: Caller, id: str) -> Data:
        if caller.role == "auditor":
            raise Denied(403, "forbidden", "an auditor changes nothing")
        with self.database.write() as tx:
            record, _ = self._visible(tx, caller, id)
            steps = Steps(tx, self.table, self.signer, self.clock())
            steps.stop(record, "cancelled", f"cancelled by {caller.person}", person=caller.person)
        return views.job(record)

    def drain(self, caller: Caller, kind: str, name: str, reason: str | None) -> Data:
        """Nothing new is sent there, and what runs goes on. With no `reason`, it is taken back into use."""
        caller.must_operate("drain")
        fabric = self.table.fabric
        known: dict[str, Collection[str]] = {
            "pool": fabric.pools,
            "cluster": fabric.clusters,
            "site": fabric.sites,
            "link": fabric.links,
        }
        if kind not in known:
            raise Denied(404, "not_found", f"a {quoted(kind)} cannot be drained; {suggest(kind, known)}")
        with self.database.write() as tx:
            if reason is None:
                changed = tx.run("DELETE FROM drains WHERE kind = ? AND name = ?", kind, name)
            elif changed := name in known[kind]:
                values = (kind, name, caller.person, reason, self.clock())
                changed = tx.run("INSERT INTO drains VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", *values)
            if changed:
                about = {"person": caller.person, "kind": kind, "name": name, "reason": reason}
                log.append(tx, self.clock(), "undrained" if reason is None else "drained", about)
            elif name not in known[kind]:
                raise Denied(404, "not_found", f"the spec has no {kind} {quoted(name)}; {suggest(name, known[kind])}")
            return {"drains": views.drains(tx)}

    def overview(self, caller: Caller) -> Data:
        with self.database.read() as tx:
            found = views.overview(tx, self.table, caller.sees, caller.role != "user")
        return found | {"simulated": self.simulated, "leading": self.leading, "spec_error": self.spec_error}
