"""Every step in a job's life, each within one transaction and with its audit record."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from typing import Any

from fabricgen.audit.log import timestamp
from fabricgen.audit.signing import Signer
from fabricgen.daemon import records
from fabricgen.daemon.backends.base import ENDED, Observed
from fabricgen.daemon.records import Move, Record, Sent, Stopping
from fabricgen.daemon.table import Table
from fabricgen.database import Transaction
from fabricgen.network.routes import Route
from fabricgen.placement.scheduler import Assignment, Outcome
from fabricgen.placement.tickets import MOST_ATTEMPTS
from fabricgen.spec.models.tenants import Job

_MICRO = Decimal("0.000001")


def reasons(outcome: Outcome) -> list[dict[str, str]]:
    return [{"pool": pool, **refusal._asdict()} for pool, refusal in outcome.passed]


@dataclass(frozen=True)
class Steps:
    tx: Transaction
    table: Table
    signer: Signer
    now: float

    def _save(self, record: Record, kind: str, **data: Any) -> None:
        records.save(self.tx, record, self.now, kind, data)

    def _path(self, route: Route) -> dict[str, Any]:
        countries = [self.table.fabric.sites[site].country for site in route.sites]
        return {"sites": route.sites, "countries": countries, "links": [link.name for link in route.links]}

    def place(self, record: Record, outcome: Outcome, updates: list[Route]) -> None:
        record.parts, record.passed = [self._sent(one) for one in outcome.assignments], reasons(outcome)
        record.state = "staging" if any(part.moves for part in record.parts) else "starting"
        record.spec, record.detail = self.table.digest, ""
        for part in record.parts:
            records.charge(self.tx, part)
        parts = [
            part.model_dump(mode="json", include={"key", "name", "pool", "site", "country", "cost"})
            for part in record.parts
        ]
        about = {"attempt": record.attempt, "spec": record.spec, "parts": parts, "passed": record.passed}
        self._save(record, "placed", **about, updates=[self._path(route) for route in updates])

    def _sent(self, one: Assignment) -> Sent:
        pool, booking = self.table.fabric.pools[one.offer.pool], one.booking
        return Sent(
            key=one.key,
            name=one.part.name,
            job=records.as_data(one.part.job),
            cluster=pool.cluster,
            pool=pool.id,
            site=pool.site.name,
            country=pool.site.country,
            node_count=booking.nodes,
            units_per_node=booking.each,
            booked=booking.charge.began,
            ends=booking.ends,
            gpu_hours=booking.charge.gpu_hours,
            cost=booking.charge.cost.quantize(_MICRO, ROUND_CEILING),
            moves=[
                Move(dataset=move.dataset, sites=list(move.route.sites), links=[link.name for link in move.route.links])
                for move in one.offer.transfers
            ],
        )

    def moved(self, record: Record, move: Move, route: Route, location: str, sent: int) -> None:
        move.done, move.location = True, location
        if record.state == "staging" and all(one.done for part in record.parts for one in part.moves):
            record.state = "starting"
        self._save(record, "transfer", dataset=move.dataset, bytes=sent, **self._path(route))

    def held(self, record: Record, part: Sent, handle: str, manifest: str, allowed: list[str] | None) -> None:
        part.handle, part.phase, part.allowed = handle, "held", allowed
        self._save(record, "dispatched", key=part.key, cluster=part.cluster, handle=handle, manifest=manifest)

    def release(self, record: Record) -> None:
        record.released = self.now
        self._save(record, "released", attempt=record.attempt)

    def stop(self, record: Record, how: Stopping, detail: str, **data: Any) -> None:
        """Once a part may have run, only a preemptible job is tried again. Cancelling overrules the rest."""
        if how == "retry" and record.released and not record.job.get("preemptible"):
            how = "failed"
        if record.state not in records.OPEN or record.stopping in ("cancelled", how):
            return
        if record.stopping is None or how == "cancelled":
            record.stopping, record.detail = how, detail
            self._save(record, "stopping", outcome=how, detail=detail, **data)
            for part in record.parts:
                if part.handle is None and not part.over:
                    self._end(record, part, Observed("cancelled"))
            self._conclude(record)

    def observe(self, record: Record, part: Sent, seen: Observed) -> None:
        part.started, part.nodes = seen.started or part.started, list(seen.nodes) or part.nodes
        part.image_digest = seen.image_digest or part.image_digest
        if seen.phase not in ENDED:
            part.phase = seen.phase
            if seen.phase == "running":
                part.started, part.allowed = part.started or self.now, None
            if all(one.started for one in record.parts):
                record.state = "running"
            self._save(record, "observed", key=part.key, phase=seen.phase, nodes=part.nodes)
            return
        self._end(record, part, seen)
        if seen.phase != "succeeded":
            again = seen.phase == "preempted" or not record.released
            words = {
                "missing": "its cluster no longer knows it, so it may have run",
                "cancelled": "it was cancelled at its cluster",
            }
            self.stop(
                record,
                "retry" if again else "failed",
                seen.detail or words.get(seen.phase, f"it was {seen.phase}" if again else "it failed"),
            )
        self._conclude(record)

    def _end(self, record: Record, part: Sent, seen: Observed) -> None:
        """A part that may have run, for no one knows how long, keeps its whole charge."""
        part.phase, part.ended, part.allowed = seen.phase, seen.ended or self.now, None
        part.exit_code, part.outputs = seen.exit_code, dict(seen.outputs)
        unknown = record.released and seen.phase in ("missing", "succeeded") and not (record.stopping or part.started)
        ran = part.ended - part.started if part.started else 0.0
        share = 1.0 if unknown else min(max(ran, 0) / Job.model_validate(part.job).duration, 1.0)
        egress = min(part.cost, sum((self._egress(move) for move in part.moves if move.done), Decimal(0)))
        planned = min(part.cost, sum(map(self._egress, part.moves), Decimal(0)))
        part.gpu_hours *= share
        part.cost = (egress + (part.cost - planned) * Decimal(str(share))).quantize(_MICRO)
        records.charge(self.tx, part)
        self._save(record, "observed", key=part.key, phase=seen.phase, nodes=part.nodes, detail=seen.detail)

    def _egress(self, move: Move) -> Decimal:
        fabric = self.table.fabric
        size = fabric.datasets[move.dataset].size if move.dataset in fabric.datasets else None
        prices = (fabric.links[name].egress_price or Decimal(0) for name in move.links if name in fabric.links)
        return sum(prices, Decimal(0)) * (size or 0) / 10**9

    def _conclude(self, record: Record) -> None:
        if record.state not in records.OPEN or not all(part.over for part in record.parts):
            return
        if record.state == "waiting" and record.stopping is None:
            return
        done = record.parts and all(part.phase == "succeeded" for part in record.parts)
        outcome = "succeeded" if done else record.stopping or "failed"
        if record.released:
            self._save(record, "receipt", signed=self.signer.sign("receipt", self._receipt(record, outcome)))
        if outcome == "retry" and record.attempt < MOST_ATTEMPTS:
            if record.job.get("checkpoint") and len(record.parts) == 1 and record.parts[0].started:
                record.resumes_at = record.parts[0].site
            record.state, record.attempt, record.parts = "waiting", record.attempt + 1, []
            record.released = record.stopping = None
            self._save(record, "requeued", attempt=record.attempt, detail=record.detail)
        else:
            record.state, record.ended = "failed" if outcome == "retry" else outcome, self.now
            record.detail = "" if done else record.detail
            self._save(record, "ended", state=record.state, detail=record.detail)

    def _about(self, record: Record) -> dict[str, Any]:
        who = {"person": record.person, "tenant": record.tenant, "job": record.id, "attempt": record.attempt}
        return {"format": 1, "fabric": self.table.fabric.name, "spec": record.spec, **who}

    def manifest(self, record: Record, part: Sent) -> str:
        about = {"key": part.key, "pool": part.pool, "site": part.site, "request": part.job}
        return self.signer.sign("manifest", self._about(record) | about | {"time": timestamp(part.booked)})

    def _receipt(self, record: Record, outcome: str) -> dict[str, Any]:
        parts = [
            part.model_dump(mode="json", include={"key", "name", "pool", "site", "country", "phase", "nodes"})
            | part.model_dump(mode="json", include={"exit_code", "image_digest", "outputs", "gpu_hours", "cost"})
            | {"datasets": part.job.get("datasets", []), "gpus": part.job["gpus"]}
            | {name: time and timestamp(time) for name, time in (("started", part.started), ("ended", part.ended))}
            for part in record.parts
        ]
        datasets = sorted({name for part in record.parts for name in part.job.get("datasets", ())})
        job = {"name": record.job.get("name"), "image": record.job.get("image"), "tags": record.job.get("tags", {})}
        unreal = {"simulated": True} if self.tx.get("mode") == "simulated" else {}
        return self._about(record) | job | unreal | {"datasets": datasets, "outcome": outcome, "parts": parts}
