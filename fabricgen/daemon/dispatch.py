"""Brings one cluster in step with the jobs that were placed on it, and stages their data. It runs in worker threads."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from fabricgen.audit import log
from fabricgen.audit.signing import Signer, canonical
from fabricgen.daemon import objections, records
from fabricgen.daemon.backends.base import ENDED, Backend, Fence, Launch, Observed, Rejected, Stager, Unreachable
from fabricgen.daemon.lease import Lease
from fabricgen.daemon.lifecycle import Steps
from fabricgen.daemon.nodes.gate import Gate, Sifted
from fabricgen.daemon.records import Move, Record, Sent
from fabricgen.daemon.table import Table
from fabricgen.network.routes import Route
from fabricgen.spec.models.tenants import Job

_BACK_OFF = 30.0


def _differs(seen: Observed, part: Sent) -> bool:
    return seen.phase != part.phase or not set(seen.nodes) <= set(part.nodes)


@dataclass(frozen=True)
class Dispatcher:
    table: Table
    lease: Lease
    signer: Signer
    clock: Callable[[], float]
    _copying: defaultdict[tuple[str, str], threading.Lock] = field(default_factory=lambda: defaultdict(threading.Lock))

    @contextmanager
    def steps(self) -> Iterator[Steps]:
        with self.lease.write() as tx:
            yield Steps(tx, self.table, self.signer, self.clock())

    def _current(self, steps: Steps, id: str, key: str) -> Iterator[tuple[Record, Sent]]:
        """The job as it is now, unless this part has ended."""
        if record := records.load(steps.tx, id):
            yield from ((record, part) for part in record.parts if part.key == key and not part.over)

    def tend(self, cluster: str, backend: Backend, jobs: Sequence[Record]) -> tuple[Mapping[str, Sifted], set[str]]:
        """Looks first and acts after. Gives its pools, and the parts that they show to have taken their nodes."""
        here = [(record, part) for record in jobs for part in record.parts if part.cluster == cluster and not part.over]
        known = {part.handle for _, part in here if part.handle}
        try:
            survey = backend.survey(sorted(known))
            pools = {id: pool for id, pool in self.table.fabric.pools.items() if pool.cluster == cluster}
            gate = Gate(self.lease, self.clock, cluster, pools, survey)
            gate.record()
            for record, part in here:
                if part.handle:
                    self._follow(backend, gate, record, part, survey.jobs[part.handle])
                elif record.state == "starting":
                    known.add(self._send(backend, gate, record, part) or "")
            if strays := [
                handle for handle, seen in survey.jobs.items() if seen.phase == "held" and handle not in known
            ]:
                self._stop_strays(cluster, backend, strays)
        except Unreachable as error:
            with self.steps() as steps:
                for old, part in here:
                    for record, _ in self._current(steps, old.id, part.key) if not part.handle else ():
                        if not record.released:
                            steps.stop(record, "retry", f"{cluster} does not answer: {error}")
            raise
        taken = {
            part.key for _, part in here if part.handle and survey.jobs[part.handle].phase not in ("held", "queued")
        }
        return gate.pools(), taken

    def _stop_strays(self, cluster: str, backend: Backend, handles: list[str]) -> None:
        """Holding the lease after the survey proves that no later leader made them."""
        with self.lease.write() as tx:
            marks = ", ".join("?" * len(records.ACTIVE))
            rows = tx.rows(f"SELECT record FROM jobs WHERE state IN ({marks})", *records.ACTIVE)
        parts = (part for row in rows for part in Record.model_validate_json(row[0]).parts if part.cluster == cluster)
        for handle in set(handles).difference(part.handle for part in parts if not part.over):
            backend.stop(handle)

    def _objection(self, steps: Steps, record: Record) -> str | None:
        return objections.before_release(steps.tx, self.table, record, steps.now)

    def _overdue(self, record: Record) -> str | None:
        return objections.after_release(self.table, record, self.clock())

    def _send(self, backend: Backend, gate: Gate, old: Record, part: Sent) -> str | None:
        nodes = gate.pools().get(part.pool)
        short = nodes and nodes.too_few(part.node_count)
        with self.steps() as steps:
            wanted = [record for record, now in self._current(steps, old.id, part.key) if not now.handle]
            if wanted and (why := self._objection(steps, wanted[0]) or (short and f"{part.pool}: {short.detail}")):
                steps.stop(wanted[0], "retry", why)
            if not wanted or wanted[0].stopping or wanted[0].attempt != old.attempt or wanted[0].state != "starting":
                return None
            launch = self._launch(steps, wanted[0], part, nodes.fence if nodes else Fence())
        try:
            handle = backend.hold(launch)
        except Rejected as error:
            with self.steps() as steps:
                for record, _ in self._current(steps, old.id, part.key):
                    record.avoid.append(part.pool)
                    steps.stop(record, "retry", f"{part.pool} refused it: {error}")
            return None
        allowed = None if launch.fence.allowed is None else sorted(launch.fence.allowed)
        go, lapse = False, gate.lapse(part.model_copy(update={"allowed": allowed}), Observed("held"))
        with self.steps() as steps:
            for record, now in self._current(steps, old.id, part.key):
                steps.held(record, now, handle, launch.manifest, allowed)
                if not record.stopping and all(one.handle for one in record.parts):
                    why = lapse or self._objection(steps, record)
                    steps.stop(record, "retry", why) if why else steps.release(record)
                    go = not why
        if go:
            self._release(backend, old, part, handle)
        return handle

    def _release(self, backend: Backend, old: Record, part: Sent, handle: str) -> None:
        try:
            backend.release(handle)
        except Rejected as error:
            with self.steps() as steps:
                for record, _ in self._current(steps, old.id, part.key):
                    steps.stop(record, "failed", f"{part.pool} refused it: {error}")

    def _launch(self, steps: Steps, record: Record, part: Sent, fence: Fence) -> Launch:
        fabric, job = self.table.fabric, Job.model_validate(part.job)
        staged = {move.dataset: move.location for move in part.moves}
        places = {name: staged.get(name) or fabric.datasets[name].at.get(part.site, "") for name in job.datasets}
        environment = {
            "FABRICGEN_JOB": record.id,
            "FABRICGEN_ATTEMPT": str(record.attempt),
            "FABRICGEN_PART": part.name,
            "FABRICGEN_RANK": str([one.key for one in record.parts].index(part.key)),
            "FABRICGEN_PARTS": str(len(record.parts)),
            "FABRICGEN_DATA": canonical(places),
            "FABRICGEN_CHECKPOINT": job.checkpoint or "",
        }
        where = (fabric.pools[part.pool], fabric.tenants[record.tenant], record.person)
        size = (part.node_count, part.units_per_node)
        return Launch(part.key, job, *where, *size, environment, steps.manifest(record, part), fence)

    def _follow(self, backend: Backend, gate: Gate, old: Record, part: Sent, seen: Observed) -> None:
        record, handle, lapse = old, part.handle or "", gate.lapse(part, seen)
        if _differs(seen, part) or (not old.stopping and (lapse or self._overdue(old))):
            with self.steps() as steps:
                for record, now in self._current(steps, old.id, part.key):
                    if _differs(seen, now):
                        steps.observe(record, now, seen)
                    if (
                        record.attempt == old.attempt
                        and not record.stopping
                        and (why := lapse or self._overdue(record))
                    ):
                        steps.stop(record, "retry", why)
        if seen.phase not in ENDED and record.attempt == old.attempt:
            if record.stopping:
                backend.stop(handle)
            elif record.released and seen.phase == "held":
                self._release(backend, old, part, handle)

    def stage(self, stager: Stager, old: Record) -> None:
        for part in old.parts:
            for index, move in enumerate(part.moves):
                if not move.done and not self._stage(stager, old.id, part, index, move):
                    return

    def _route(self, move: Move, end: float) -> Route | None:
        """None if the spec no longer permits it."""
        fabric, rule = self.table.fabric, self.table.policy.datasets.get(move.dataset)
        links = tuple(fabric.links[name] for name in move.links if name in fabric.links)
        hops = [tuple(sorted(move.sites[index : index + 2])) for index in range(len(move.links))]
        if rule is None or [link.between for link in links] != hops or not rule.era(end).allowed.issuperset(move.sites):
            return None
        return Route(tuple(move.sites), links) if not rule.encrypted or all(link.encrypted for link in links) else None

    def _stage(self, stager: Stager, id: str, part: Sent, index: int, move: Move) -> bool:
        with self.steps() as steps:
            route = self._route(move, max(part.ends, steps.now))
            wanted = [record for record, _ in self._current(steps, id, part.key)]
            if wanted and route is None:
                steps.stop(wanted[0], "retry", f"the path of {move.dataset} is no longer permitted")
            if not wanted or route is None:
                return False
            # Noted first, so that a copy that a crash leaves half made is purged too.
            for site in route.sites[1:]:
                steps.tx.run("INSERT INTO staged VALUES (?, ?, '') ON CONFLICT DO NOTHING", move.dataset, site)
        try:
            with self._copying[move.dataset, part.site]:
                staged = stager.stage(move.dataset, route)
        except (Rejected, Unreachable) as error:
            with self.steps() as steps:
                for record, _ in self._current(steps, id, part.key):
                    record.avoid += [part.pool] if isinstance(error, Rejected) else []
                    record.not_before = 0 if isinstance(error, Rejected) else steps.now + _BACK_OFF
                    steps.stop(record, "retry", f"{move.dataset} could not be brought to {part.site}: {error}")
            return False
        with self.steps() as steps:
            for site, location in staged.locations.items():
                steps.tx.run(
                    "UPDATE staged SET location = ? WHERE dataset = ? AND site = ?", location, move.dataset, site
                )
            # The data has moved, even if the job has ended meanwhile.
            latest = records.load(steps.tx, id)
            assert latest
            own = [one.moves[index] for one in latest.parts if one.key == part.key and not one.over]
            steps.moved(latest, own[0] if own else move, route, staged.locations.get(part.site, ""), staged.bytes_sent)
        return bool(own)

    def purge(self, stager: Stager) -> list[str]:
        """Deletes the staged copies that are no longer allowed where they lie. Gives what kept it from any."""
        with self.lease.write() as tx:
            rows = tx.rows("SELECT dataset, site, location FROM staged")
        faults = []
        for dataset, site, location in rows:
            rule = self.table.policy.datasets.get(dataset)
            if rule is None or site not in rule.era(self.clock()).allowed:
                try:
                    with self._copying[dataset, site]:
                        stager.purge(dataset, site, location)
                except (Rejected, Unreachable) as error:
                    faults.append(f"{dataset} at {site}: {error}")
                    continue
                with self.lease.write() as tx:
                    tx.run("DELETE FROM staged WHERE dataset = ? AND site = ?", dataset, site)
                    log.append(tx, self.clock(), "purged", {"dataset": dataset, "site": site, "location": location})
        return faults
