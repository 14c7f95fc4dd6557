"""A job as the database keeps it. A later release may add fields with defaults, and nothing else."""

from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel

from fabricgen.audit import log
from fabricgen.daemon.backends.base import ENDED, Phase
from fabricgen.database import Transaction
from fabricgen.placement.ledger import Charge
from fabricgen.placement.live import Booking
from fabricgen.placement.scheduler import Ticket
from fabricgen.spec.models.tenants import Job

State = Literal["waiting", "staging", "starting", "running", "succeeded", "failed", "cancelled"]
ACTIVE: tuple[State, ...] = ("staging", "starting", "running")
OPEN: tuple[State, ...] = ("waiting", *ACTIVE)
Stopping = Literal["cancelled", "failed", "retry"]


class Move(BaseModel):
    dataset: str
    sites: list[str]
    links: list[str]
    done: bool = False
    location: str = ""


class Sent(BaseModel):
    """One part of the present attempt."""

    key: str
    name: str
    job: dict[str, Any]
    cluster: str
    pool: str
    site: str
    country: str
    node_count: int
    units_per_node: int
    booked: float
    ends: float
    gpu_hours: float
    cost: Decimal
    """What was booked; once it has ended, what was used."""
    moves: list[Move] = []
    handle: str | None = None
    allowed: list[str] | None = None
    """Until it starts: the attested nodes that its cluster was told to choose from."""
    phase: Phase | None = None
    started: float | None = None
    ended: float | None = None
    nodes: list[str] = []
    exit_code: int | None = None
    image_digest: str | None = None
    outputs: dict[str, str] = {}

    @property
    def over(self) -> bool:
        return self.phase in ENDED

    @property
    def charge(self) -> Charge:
        return Charge(self.job["tenant"], self.job.get("project"), self.site, self.booked, self.gpu_hours, self.cost)

    @property
    def booking(self) -> Booking:
        return Booking(self.pool, self.node_count, self.units_per_node, self.ends, self.charge)


class Record(BaseModel):
    id: str
    tenant: str
    person: str
    job: dict[str, Any]
    submitted: float
    state: State = "waiting"
    detail: str = ""
    attempt: int = 1
    parts: list[Sent] = []
    passed: list[dict[str, str]] = []
    """The better pools that the present attempt did not get: `pool`, `reason`, `detail`."""
    spec: str | None = None
    """The hash of the spec that the present attempt was placed by."""
    released: float | None = None
    """When its parts were let go. It is committed first, so before then none can have run."""
    stopping: Stopping | None = None
    resumes_at: str | None = None
    avoid: list[str] = []
    not_before: float = 0.0
    ended: float | None = None

    @property
    def ticket(self) -> Ticket:
        job = Job.model_validate(self.job)
        return Ticket(
            self.id, job, self.submitted, self.attempt, self.resumes_at, frozenset(self.avoid), self.not_before
        )


def as_data(job: Job) -> dict[str, Any]:
    return job.model_dump(mode="json", exclude_defaults=True)


def load(tx: Transaction, id: str) -> Record | None:
    row = tx.row("SELECT record FROM jobs WHERE id = ?", id)
    return Record.model_validate_json(row[0]) if row else None


def save(tx: Transaction, record: Record, now: float, kind: str, data: dict[str, Any]) -> None:
    """No job changes without an audit record of it."""
    changed = log.append(tx, now, kind, data, record.id)
    sql = "UPDATE jobs SET changed = ?, state = ?, record = ?, waiting = NULL WHERE id = ?"
    tx.run(sql, changed, record.state, record.model_dump_json(), record.id)


def charge(tx: Transaction, part: Sent) -> None:
    one = part.charge
    tx.run(
        "INSERT INTO charges VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (launch) DO UPDATE SET gpu_hours = excluded.gpu_hours, cost_micros = excluded.cost_micros",
        *(part.key, one.tenant, one.project, part.pool, one.site, int(one.began), one.gpu_hours, int(one.cost * 10**6)),
    )
